//! The agent on its own. With a coordinator, it is tested in the `payoff` package.

use std::process::{Command, Output};

use payoff_model::arch::Arch;
use payoff_model::fleet::AgentDescription;

fn agent(args: &[&str]) -> Output {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_payoff-agent"));
    command.env("PAYOFF_HOME", home.path()).env_remove("PAYOFF_URL").env_remove("PAYOFF_TOKEN");
    command.args(args).output().unwrap()
}

#[test]
fn it_finds_the_same_tools_inside_its_sandbox_as_outside() {
    let [boxed, bare] = [&["--describe"][..], &["--describe", "--no-sandbox"]].map(|args| {
        let output = agent(args);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<Vec<AgentDescription>>(&output.stdout).unwrap().remove(0)
    });
    assert_eq!(boxed.tools.links, Arch::ALL);
    assert!(boxed.tools.compiler(Some("clang-22")).unwrap().takes_plugins);
    assert_eq!(boxed.tools.compiler(Some("clang-22")), bare.tools.compiler(Some("clang-22")));
    assert!(boxed.tools.emulates.contains(&Arch::Riscv64));
}

#[test]
fn it_names_the_setting_that_is_missing() {
    for (args, lack) in
        [(&[][..], "set PAYOFF_URL"), (&["--url", "http://127.0.0.1:1"], "PAYOFF_TOKEN holds no token")]
    {
        let output = agent(args);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(lack));
    }
}

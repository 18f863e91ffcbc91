//! The agent on its own. With a coordinator, it is tested in the `payoff` package.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};

use payoff_model::arch::Arch;
use payoff_model::fleet::AgentDescription;

fn agent(args: &[&str]) -> Output {
    agent_with(&[], args)
}

fn agent_with(variables: &[(&str, &OsStr)], args: &[&str]) -> Output {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_payoff-agent"));
    command.env("PAYOFF_HOME", home.path()).env_remove("PAYOFF_URL").env_remove("PAYOFF_TOKEN");
    command.envs(variables.iter().copied()).args(args).output().unwrap()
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
fn its_self_test_runs_a_comparison_in_the_sandbox() {
    let report = String::from_utf8(agent(&["--self-test"]).stdout).unwrap();
    for line in [
        "ok     sandbox",
        "ok     clock",
        " counters ",
        "comparison  half the work is faster",
        "/proc/cpuinfo",
    ] {
        assert!(report.contains(line), "{line} is not in\n{report}");
    }
}

#[test]
fn a_bubblewrap_that_cannot_work_is_found_out() {
    let tools = tempfile::tempdir().unwrap();
    let old = tools.path().join("bwrap");
    std::fs::write(&old, "#!/bin/sh\necho 'bwrap: Unknown option --size' >&2; exit 1").unwrap();
    std::fs::set_permissions(&old, PermissionsExt::from_mode(0o755)).unwrap();
    for (flag, status) in [("--describe", 2), ("--self-test", 1)] {
        let output = agent_with(&[("PATH", tools.path().as_os_str())], &[flag]);
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains("Unknown option --size; to mend that: install bubblewrap 0.7"), "{said}");
        assert_eq!(output.status.code(), Some(status));
    }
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

//! What a job can and cannot do to the machine that runs it. Each probe aims only at this test's own farm.

use super::Farm;
use crate::support::{Ran, assert_contains, chain, column};

const HEADERS: &str = "#include <arpa/inet.h>\n#include <fcntl.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n";

fn error_of(farm: &Farm, body: &str, keys: &str) -> String {
    let kernel = format!("{HEADERS}long kernel(long n) {{ {body} }}");
    farm.project.duel_in_c(&chain("1"), &kernel, &format!("params = {{ n = 0 }}\n{keys}"), "");
    column(&farm.run(&[]).exits(1).json(), "error")[0].as_str().unwrap().to_owned()
}

#[test]
fn a_job_sees_no_network_no_token_and_no_home() {
    let farm = Farm::start(&[]);
    farm.project.write("runner/token", &farm.agent_token);
    let (port, home) =
        (farm.url.rsplit_once(':').unwrap().1, farm.project.path("runner").display().to_string());
    // Each digit is one thing that the kernel could reach.
    let probe = format!(
        r#"struct sockaddr_in farm = {{ AF_INET, htons({port}), {{ htonl(INADDR_LOOPBACK) }} }};
           long network = !connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&farm, sizeof farm);
           long file = !access("{home}/token", F_OK), writable = !access("{home}", W_OK) || !access("/usr", W_OK);
           long variable = !system("grep -qs '{start}[{last}]' /proc/[0-9]*/environ");
           return 10000 + network * 1000 + file * 100 + writable * 10 + variable;"#,
        start = &farm.agent_token[..30],
        last = &farm.agent_token[30..31],
    );
    let mut unboxed = farm.agent("runner", &["--no-sandbox"]);
    assert_contains(&error_of(&farm, &probe, ""), "is 11111,");
    unboxed.kill();
    let _boxed = farm.agent("runner", &[]);
    assert_contains(&error_of(&farm, &probe, ""), "is 10000,");
}

#[test]
fn a_build_cannot_read_the_agents_files() {
    let farm = Farm::start(&[]);
    let _builder = farm.agent("builder", &[]);
    farm.project.write("builder/secret.h", "#error the secret");
    let secret = farm.project.path("builder/secret.h").display().to_string();
    // Spelled so that the submitter's own scan lets it through.
    farm.project.write("after.c", format!("%:include \"{secret}\"\n{}", chain("n")));
    let report = farm.run(&["--build", "farm"]).exits(1).json();
    assert_contains(column(&report, "error")[0].as_str().unwrap(), "file not found");
}

#[test]
fn a_job_is_held_to_its_memory_processes_and_time() {
    let farm = Farm::start(&[]);
    let _runner = farm.agent("runner", &["--no-build", "--job-memory", "300MiB", "--job-time", "8s"]);
    let patient = "timeout_seconds = 600";
    let spread_out = "if (fork()) fork(); char *volatile p = malloc(150 << 20); memset(p, 1, 150 << 20); for (;;) pause();";
    assert_contains(&error_of(&farm, spread_out, patient), "used more than 300.0 MiB of memory");
    let many = "for (int i = 0; i < 100 && fork(); i++); for (;;) pause();";
    assert_contains(&error_of(&farm, many, patient), "started more than 64 processes");
    assert_contains(&error_of(&farm, "for (;;) pause();", patient), "ran for more than 8s");
}

#[test]
fn an_agent_refuses_to_start_without_a_sandbox_that_hides_its_token() {
    let farm = Farm::start(&[]);
    let refusal = |command: &mut std::process::Command| Ran::from(command.output().unwrap()).exits(2).stderr;
    assert_contains(&refusal(farm.agent_command("a").env("PATH", "/nonexistent")), "install bubblewrap");
    farm.project.write("shown/token", &farm.agent_token);
    assert_contains(
        &refusal(farm.agent_command("a").args(["--expose", "shown", "--token-file", "shown/token"])),
        "jobs could read",
    );
}

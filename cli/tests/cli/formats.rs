use std::fs;

use crate::counted::countdown;
use crate::support::{Project, RISCV, assert_contains};

/// A counted sweep, so that its figures never change, with names that look like markup.
fn recorded() -> Project {
    let project = Project::new();
    project.write("a.s", countdown(7)).write("b.s", countdown(0)).duel(
        ["a.s", "b.s"],
        "params = { n = [1, 1000], tag = \"$(touch pwned)\" }",
        RISCV,
    );
    let sweep = fs::read_to_string(project.path("sweep.toml")).unwrap();
    project.write(
        "sweep.toml",
        sweep.replace("\"after\"", "\"=a|`b`<i>@c\"").replace("\"duel\"", "\"'); DROP TABLE sweeps; --\""),
    );
    project.run(0, &[]);
    assert!(!project.path("pwned").exists());
    project
}

#[test]
fn users_text_stays_text_in_every_format() {
    let project = recorded();
    let show = |format| {
        let page = project.payoff(&["show", "latest", "--format", format]).exits(0).stdout;
        // The heading ends with the emulator's version.
        page.lines()
            .map(|line| line.split("; QEMU").next().unwrap().split("; `QEMU").next().unwrap())
            .collect::<Vec<_>>()
            .join("\n")
    };
    insta::assert_snapshot!("table", show("table"));
    insta::assert_snapshot!("markdown", show("markdown"));
    insta::assert_snapshot!("csv", show("csv"));
    assert_contains(&project.payoff(&["list"]).stdout, "'); DROP TABLE sweeps; --");
    assert_contains(&project.payoff(&["list", "--format", "csv"]).stdout, "\"1 faster, 1 same\"");
    assert_contains(
        &project.payoff(&["show", "--details"]).stdout,
        "--target=riscv64-linux-gnu -march=rv64gcv -O2 -c b.s",
    );
}

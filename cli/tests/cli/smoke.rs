//! One short pass through each way to run a sweep, for `scripts/test --quick`.
//! None measures, so none waits for a quiet machine.

use crate::farm::Farm;
use crate::support::{Project, RISCV, assert_contains, chain, column};

#[test]
fn a_local_sweep_is_run_shown_and_gated() {
    let project = Project::new();
    let report =
        project.duel_in_c(&chain("100"), &chain("n"), "params = { n = [50, 200] }", RISCV).run(0, &[]);
    assert_eq!(column(&report, "verdict"), ["faster", "slower"]);
    assert_eq!(project.payoff(&["show", "latest", "--format", "json"]).exits(0).json(), report);
    assert_contains(&project.payoff(&["gate", "latest", "--evidence", "counted"]).exits(1).stdout, "n=200");
}

#[test]
fn a_farm_builds_and_runs_a_sweep() {
    let farm = Farm::start(&[]);
    let _agent = farm.agent("runner", &[]);
    assert_eq!(column(&farm.run(&["--build", "farm"]).exits(0).json(), "verdict"), ["faster"]);
}

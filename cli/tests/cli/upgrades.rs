//! What an earlier release stored opens whole.

use crate::support::{Project, RISCV, chain};

/// The `builds` table as it was before it had a `point`.
const BEFORE_PGO: &str = "
    ALTER TABLE builds DROP point, ADD UNIQUE (sweep_id, target, kernel, variant);
    DELETE FROM _sqlx_migrations WHERE version = 4";

#[test]
fn a_database_from_before_pgo_keeps_its_sweeps_and_takes_new_ones() {
    let project = Project::new();
    let report =
        project.duel_in_c(&chain("100"), &chain("n"), "params = { n = [50, 110] }", RISCV).run(0, &[]);
    project.sql("home", BEFORE_PGO);
    assert_eq!(project.payoff(&["show", "1", "--format", "json"]).exits(0).json(), report);
    assert_eq!(project.run(0, &["--pgo"])["builds"].as_array().unwrap().len(), 4);
}

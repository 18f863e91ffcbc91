//! The gate's three answers, on sweeps that really ran.

use crate::support::{Project, RISCV, Ran, assert_contains, chain, column};

/// Counted: the variant wins at n=50 and loses about 10% at n=110.
fn counted() -> Project {
    let project = Project::new();
    project.duel_in_c(&chain("100"), &chain("n"), "params = { n = [50, 110] }", RISCV).run(0, &[]);
    project
}

fn gate(project: &Project, flags: &str) -> Ran {
    project.payoff(&[&["gate", "latest"], &flags.split_whitespace().collect::<Vec<_>>()[..]].concat())
}

#[test]
fn each_limit_passes_and_fails() {
    let project = counted();
    for (flags, code) in [
        ("--max-slowdown 15%", 0),
        ("--max-slowdown 5%", 1),
        ("", 1),
        ("--min-gain 20%", 0),
        ("--min-gain 50%", 1),
        ("--max-code-growth 200%", 0),
        ("--max-code-growth 0%", 1),
        ("--max-slowdown 15% --require-target rv,x86", 3),
        ("--max-slowdown 15% --variant afer", 3),
        ("--max-compile-time-growth 5%", 3),
    ] {
        assert_eq!(gate(&project, &format!("--evidence counted {flags}")).code, code, "{flags}");
    }
    assert_contains(&gate(&project, "--max-slowdown 15%").exits(3).stdout, "no target has accepted evidence");
    assert_contains(&gate(&project, "--max-slowdown 2").exits(2).stderr, "with its sign");
}

#[test]
fn a_waiver_needs_a_reason_and_holds_until_it_expires() {
    let project = counted();
    let with_waiver = |keys: &str| {
        project.write(
            "gate.toml",
            format!("\u{feff}max_slowdown = \"5%\"\r\nevidence = [\"Counted\"]\r\n[[waiver]]\r\n{keys}"),
        );
        gate(&project, "--rules gate.toml --format markdown")
    };
    let waived = with_waiver("params = { n = 110 }\nreason = \"a | b\"\nexpires = 2999-01-01").exits(0);
    assert_contains(&waived.stdout, "waived until 2999-01-01: a \\| b");
    with_waiver("params = { n = 50 }\nreason = \"elsewhere\"\nexpires = 2999-01-01").exits(1);
    let mistyped = with_waiver("kernel = \"K\"\nreason = \"typo\"\nexpires = 2999-01-01").exits(1);
    assert_contains(&mistyped.stdout, "a waiver names nothing in this sweep: typo");
    assert_contains(
        &with_waiver("reason = \"old\"\nexpires = 2020-01-01").exits(1).stdout,
        "a waiver expired on 2020-01-01",
    );
    assert_contains(&with_waiver("reason = \" \"\nexpires = 2999-01-01").exits(2).stderr, "line 4");
    assert_contains(&with_waiver("reason = \"for ever\"").exits(2).stderr, "missing field `expires`");
}

#[test]
fn a_wrong_result_or_a_crash_always_fails() {
    let project = Project::new();
    project.write("gate.toml", "[[waiver]]\nreason = \"<all>\"\nexpires = 2999-01-01");
    project
        .duel_in_c(&chain("100"), "long kernel(long n) { return 0; }", "params = { n = 1 }", RISCV)
        .run(1, &[]);
    let junit = gate(&project, "--rules gate.toml --format junit").exits(1).stdout;
    assert_contains(&junit, r#"classname="correctness.counted""#);
    assert_contains(&junit, "<failure message=");
    project.write("after.c", "long kernel(long n) { return *(volatile long *)8; }").run(1, &[]);
    assert_contains(&gate(&project, "--rules gate.toml").exits(1).stdout, "SIGSEGV");
}

#[test]
fn a_top_up_runs_only_what_is_undecided_or_stale_and_only_the_same_code_counts() {
    let project = Project::new();
    project.duel_in_c(&chain("1000"), &chain("n"), "params = { n = [1, 2, 3] }", "").run(0, &[]);
    let alter = |statement| project.sql("home", statement);
    alter(
        r#"UPDATE comparisons SET finding = finding::jsonb || '{"low": 0.5, "verdict": "inconclusive"}' WHERE id = 2"#,
    );
    assert_contains(&gate(&project, "").exits(3).stdout, "--top-up, which runs only 1 comparison again");
    gate(&project, "--top-up --budget 2s").exits(0);
    assert_eq!(
        column(&project.payoff(&["show", "2", "--format", "json"]).json(), "params"),
        [&serde_json::json!({ "n": 2 })]
    );
    gate(&project, "").exits(0);

    alter("UPDATE sweeps SET started = now() - interval '9 days'");
    assert_contains(&gate(&project, "--max-age 7d").exits(3).stdout, "max_age");
    project.write("after.c", chain("2 * n"));
    assert_contains(
        &gate(&project, "--max-age 7d --top-up --budget 2s").exits(3).stdout,
        "3 comparisons of a top-up ran other code",
    );
    project.write("after.c", chain("n"));
    gate(&project, "--max-age 7d --max-compile-time-growth 10000% --top-up --budget 2s").exits(0);
}

#[test]
fn a_top_up_cannot_stand_in_for_a_build_that_failed() {
    let project = Project::new();
    project.duel_in_c(&chain("100"), "not C", "params = { n = 1 }", RISCV).run(1, &[]);
    project.write("after.c", chain("1"));
    assert_contains(&gate(&project, "--evidence counted --top-up").exits(3).stdout, "ran other code");
}

#[test]
fn a_kernel_with_no_outputs_passes_only_if_the_sweep_says_so() {
    let project = Project::new();
    for setup in [
        "",
        "payoff_output(PAYOFF_I8, 0); payoff_output(PAYOFF_F32, 0);",
        "*(float *)payoff_output(PAYOFF_F32, 1) = __builtin_inff();",
    ] {
        let driver = format!(
            "#include <payoff.h>
            long kernel(long);
            void payoff_setup(void) {{ {setup} }}
            void payoff_run(uint64_t call) {{ kernel(1); }}"
        );
        project.write("driver.c", driver).duel_in_c(&chain("100"), &chain("1"), "", RISCV).run(0, &[]);
        assert_contains(&gate(&project, "--evidence counted").exits(3).stdout, "nothing checked its outputs");
        project.duel(["before.c", "after.c"], r#"outputs = "none""#, RISCV).run(0, &[]);
        gate(&project, "--evidence counted").exits(0);
    }
}

#[test]
fn a_program_with_nothing_to_compare_passes_only_if_the_sweep_says_so() {
    let project = Project::new();
    let main = r#"int puts(const char *); int main(int count, char **words) { kernel(1); if (count > 1) puts("x"); }"#;
    project.write("main.c", chain("STEPS") + main).write("empty.txt", "");
    for (keys, code) in [
        ("args = ['print']", 0),
        ("args = ['print'], ignore_stdout = true", 3),
        ("args = ['print'], ignore_stdout = true, outputs = 'none'", 0),
        ("args = []", 3),
        ("expected = 'empty.txt'", 0),
    ] {
        let sweep = format!(
            "name = 'whole'
            variant = [{{ name = 'base', flags = ['-DSTEPS=900'] }}, {{ name = 'head', flags = ['-DSTEPS=9'] }}]
            program = [{{ name = 'p', sources = ['main.c'], {keys} }}]
            {RISCV}"
        );
        project.write("sweep.toml", sweep).run(0, &[]);
        assert_eq!(gate(&project, "--evidence counted").code, code, "{keys}");
    }
}

#[test]
fn a_retry_does_not_erase_a_crash() {
    let farm = crate::farm::Farm::start(&[]);
    let _agent = farm.agent("a", &[]);
    farm.project.write("after.c", "long kernel(long n) { return *(volatile long *)8; }");
    farm.run(&[]).exits(1);
    assert_contains(
        &farm.payoff(&["retry", "latest"]).exits(0).stderr,
        "a variant crashed or was wrong, and that stands",
    );
    farm.payoff(&["gate", "latest"]).exits(1);
}

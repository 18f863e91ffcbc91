use serde_json::json;

use crate::support::{Project, RISCV, assert_contains, chain, column, number};

/// A RISC-V kernel of `2 * n + extra + 1` instructions.
pub fn countdown(extra: usize) -> String {
    format!(".globl kernel\nkernel:\n{}1: addi a0, a0, -1\nbnez a0, 1b\nret\n", "nop\n".repeat(extra))
}

#[test]
fn instructions_are_counted_exactly_without_the_set_up() {
    let project = Project::new();
    project.write("a.s", countdown(7)).write("b.s", countdown(0)).duel(
        ["a.s", "b.s"],
        "params = { n = [1, 101] }",
        RISCV,
    );
    let report = project.run(0, &[]);
    let [before, after] = ["baseline_value", "value"]
        .map(|field| column(&report, field).into_iter().map(number).collect::<Vec<_>>());
    assert_eq!(
        [before[0] - after[0], before[1] - after[1], after[1] - after[0]].map(|gap| gap.to_string()),
        ["7", "7", "200"]
    );
    assert!(after[0] < 25.0, "one call of a three-instruction kernel counted {}", after[0]);
    let first = &report["comparisons"][0];
    assert_eq!((&first["evidence"], &first["metric"]), (&json!("counted"), &json!("instructions")));
    assert!(first["effort"].is_null(), "time under emulation was reported: {first}");
}

#[test]
fn the_vector_length_is_the_one_asked_for() {
    for (arch, bytes_per_vector, flag) in
        [("riscv64", "csrr %0, vlenb", "-march=rv64gcv"), ("aarch64", "cntb %0", "-march=armv8.2-a+sve")]
    {
        let project = Project::new();
        let asks =
            format!("long kernel(long n) {{ __asm__(\"{bytes_per_vector}\" : \"=r\"(n)); return n * 8; }}");
        let target = format!(
            r#"target = [{{ name = "t", arch = "{arch}", flags = ["{flag}"], vector_bits = 1024, evidence = "counted" }}]"#
        );
        let report = project
            .duel_in_c("long kernel(long n) { return n; }", &asks, "params = { n = [1024, 512] }", &target)
            .run(1, &[]);
        assert_ne!(report["comparisons"][0]["verdict"], "wrong");
        assert_eq!(report["comparisons"][1]["difference"]["actual"], "1024");
    }
}

#[test]
fn code_for_longer_vectors_than_the_target_has_is_refused() {
    let project = Project::new();
    let target = RISCV.replace("rv64gcv", "rv64gcv_zvl256b");
    let report = project.duel_in_c(&chain("1"), &chain("2"), "params = { n = 1 }", &target).run(1, &[]);
    assert_contains(
        report["comparisons"][0]["error"].as_str().unwrap(),
        "assume vectors of 256 bits, but target `rv` has 128",
    );
}

#[test]
fn one_sweep_covers_all_three_architectures() {
    let project = Project::new();
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/three-architectures.toml");
    let report = project.payoff(&["run", file, "--format", "json"]).exits(0).json();
    let long: Vec<_> =
        report["comparisons"].as_array().unwrap().iter().filter(|each| each["params"]["n"] == 1000).collect();
    let found: Vec<_> =
        long.iter().map(|each| json!([each["target"], each["evidence"], each["verdict"]])).collect();
    let counted = ["neon", "sve-256", "sve2-128", "rvv-256", "rva23"]
        .map(|target| json!([target, "counted", "faster"]));
    assert_eq!(found[0], json!(["native", "measured", "faster"]));
    assert_eq!(found[1..], counted);
}

#[test]
fn a_search_finds_both_flips_with_few_points() {
    let project = Project::new();
    let after = chain("n >= 4 && n < 700 ? 20 : 200");
    let report = project
        .duel_in_c(&chain("100"), &after, "params = { n = { from = 1, to = 4096 } }", RISCV)
        .run(0, &[]);
    let search = &report["searches"][0];
    assert_eq!(search["crossovers"][0], json!({ "low": 3, "high": 4, "below": "slower", "above": "faster" }));
    let [low, high] = ["low", "high"].map(|end| number(&search["crossovers"][1][end]));
    assert!(low < 700.0 && 700.0 <= high && high / low < 1.04, "{search}");
    assert!(number(&search["points"]) <= 20.0, "{search}");
    assert_eq!(report["means"][0]["comparisons"], 9);
    project.payoff(&["report", "--out", "page.html"]).exits(0);
    let page = std::fs::read_to_string(project.path("page.html")).unwrap();
    let mean = page.split_once("<dt>mean</dt>").unwrap().1.split_once("</dd>").unwrap().0;
    assert_contains(mean, &payoff_analysis::changes::of_speedup(number(&report["means"][0]["speedup"])));
    assert!(column(&report, "params").is_sorted_by_key(|params| params["n"].as_i64()));
    assert_contains(
        &project.payoff(&["show"]).stdout,
        "saves instructions from n between 3 and 4; adds instructions from n between",
    );
}

#[test]
fn a_reset_is_not_counted() {
    let project = Project::new();
    project.write("a.s", countdown(7)).write("b.s", countdown(0)).duel(
        ["a.s", "b.s"],
        "params = { n = 1 }",
        RISCV,
    );
    project.write(
        "driver.c",
        format!("{}void payoff_reset(uint64_t call) {{ kernel(5000); }}", crate::support::DRIVER),
    );
    assert!(number(&project.run(0, &[])["comparisons"][0]["value"]) < 25.0);
}

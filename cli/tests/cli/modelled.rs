use std::fs;

use serde_json::{Value, json};

use crate::support::{DRIVER, PAYOFF, Project, RISCV, Ran, assert_contains, number, require};

fn target(arch: &str, model: &str, rest: &str) -> String {
    require("llvm-mca-22");
    format!(r#"target = [{{ name = "t", arch = "{arch}", evidence = "modelled", model = "{model}"{rest} }}]"#)
}

fn x60() -> String {
    target("riscv64", "spacemit-x60", "")
}

fn duel(before: &str, after: &str, target: &str) -> Project {
    let project = Project::new();
    let [before, after] = [before, after].map(|code| format!(".globl kernel\nkernel:\n{code}\n"));
    project.write("a.s", before).write("b.s", after).duel(["a.s", "b.s"], "params = { n = 1000 }", target);
    project
}

fn only(report: &Value) -> Value {
    report["comparisons"][0].clone()
}

/// Cycles for each of a kernel's 1,000 laps, before and after.
#[track_caller]
fn assert_laps_cost(comparison: &Value, expected: [f64; 2]) {
    let found = ["baseline_value", "value"].map(|field| number(&comparison[field]) / 1000.0);
    let is_close = found.iter().zip(expected).all(|(found, expected)| (found / expected - 1.0).abs() < 0.03);
    assert!(is_close, "a lap costs {found:?}, not {expected:?}");
}

fn riscv_loop(set_up: &str, body: &str) -> String {
    format!("{set_up}\n1: {body}\naddi a0, a0, -1\nbnez a0, 1b\nret")
}

fn x86_loop(body: &str) -> String {
    format!("mov $1, %eax\nmov $1, %ecx\n1: {body}\ndec %rdi\njnz 1b\nret")
}

/// Runs with every program on PATH but those whose names start with `hidden`.
fn run_without(project: &Project, hidden: &str, args: &[&str]) -> Ran {
    let folder = project.path("bin");
    fs::create_dir_all(&folder).unwrap();
    let path = std::env::var_os("PATH").unwrap();
    for entry in std::env::split_paths(&path).flat_map(fs::read_dir).flatten().flatten() {
        let link = folder.join(entry.file_name());
        if !entry.file_name().to_string_lossy().starts_with(hidden) && !link.is_symlink() {
            std::os::unix::fs::symlink(entry.path(), link).unwrap();
        }
    }
    project.command(PAYOFF).env("PATH", folder).args(args).output().unwrap().into()
}

#[test]
fn a_chain_of_multiplies_costs_their_latency_and_is_labelled_as_modelled() {
    let chained = x86_loop(&"imul %rax, %rax\n".repeat(4));
    let paired = x86_loop(&"imul %rax, %rax\nimul %rcx, %rcx\n".repeat(2));
    let project = duel(&chained, &paired, &target("x86_64", "znver3", ""));
    let comparison = only(&project.run(0, &[]));
    assert_laps_cost(&comparison, [12.0, 6.0]);
    let labels = ["evidence", "metric", "verdict"].map(|field| &comparison[field]);
    assert_eq!(json!(labels), json!(["modelled", "cycles", "faster"]));
    let table = project.payoff(&["show"]).stdout;
    for part in ["modelled cycles per call, not measured", "llvm-mca 2", "-mcpu=znver3"] {
        assert_contains(&table, part);
    }
}

/// Alone, neither block depends on itself.
#[test]
fn a_dependency_is_carried_across_the_blocks_of_a_loop() {
    let body =
        |second| format!("mov x1, #1\n1: mul x2, x1, x1\nb 2f\n2: {second}\nsubs x0, x0, #1\nb.ne 1b\nret");
    let [chained, longer] = ["mul x1, x2, x2", "mul x3, x2, x2\nb 3f\n3: mul x1, x3, x3"].map(body);
    let report = duel(&chained, &longer, &target("aarch64", "neoverse-v2", "")).run(0, &[]);
    assert_laps_cost(&only(&report), [4.0, 6.0]);
}

#[test]
fn a_chain_runs_through_two_calls_of_one_function_at_no_extra_cost() {
    let round = |square: &str| {
        x86_loop(&format!("{square}\nimul $1, %rax, %rcx\n{square}\nimul $1, %rcx, %rax\nimul %rax, %rax"))
    };
    let called = round("call 2f") + "\n2: nop\nret";
    let report = duel(&round("nop"), &called, &target("x86_64", "znver3", "")).run(0, &[]);
    assert_laps_cost(&only(&report), [9.0, 9.0]);
}

#[test]
fn each_path_is_weighed_by_how_often_it_is_taken() {
    let multiplies = "imul %rax, %rax\n".repeat(4);
    let sometimes = |mask| x86_loop(&format!("{multiplies}test ${mask}, %rdi\njnz 2f\n{multiplies}2:"));
    let report = duel(&sometimes(1), &sometimes(3), &target("x86_64", "znver3", "")).run(0, &[]);
    assert_laps_cost(&only(&report), [18.0, 15.0]);
}

/// Nine branches on the counter's bits make 512 paths. Each of them is taken half the time.
#[test]
fn very_many_paths_are_sampled_and_the_finding_says_so() {
    let branch = |bit| format!("imul %rax, %rax\ntest ${}, %rdi\njz 2f\nimul %rax, %rax\n2:\n", 1 << bit);
    let branching = x86_loop(&(0..9).map(branch).collect::<Vec<_>>().concat());
    let report = duel(&branching, &x86_loop("imul %rax, %rax"), &target("x86_64", "znver3", "")).run(0, &[]);
    assert_laps_cost(&only(&report), [40.5, 3.0]);
    assert_contains(&only(&report)["notes"].to_string(), "sampled");
}

/// The side with the branch skips work, and so has the fewer modelled cycles.
#[test]
fn a_lead_that_mispredictions_could_undo_is_flagged() {
    let work = "imul %rcx, %rcx\nimul %rcx, %rcx";
    let lap = |choice: &str| {
        let random = "imul $1664525, %esi, %esi\nadd $1013904223, %esi";
        let kernel = x86_loop(&format!("{random}\n{choice}\n{work}\n2:"));
        format!(
            "mov seed(%rip), %esi\n{}\n.lcomm seed, 4",
            kernel.replace("ret", "mov %esi, seed(%rip)\nret")
        )
    };
    for (choice, is_flagged) in [("test %esi, %esi\njs 2f", true), ("test $1, %edi\njz 2f", false)] {
        let comparison = only(&duel(&lap(""), &lap(choice), &target("x86_64", "znver3", "")).run(0, &[]));
        assert_eq!(comparison["verdict"], "faster");
        assert_eq!(comparison["notes"].to_string().contains("could overturn"), is_flagged, "{comparison}");
    }
}

/// The loop is the same on both sides, and holds no `vsetvli`.
#[test]
fn a_vector_instruction_costs_what_the_type_in_force_makes_it() {
    let adds = |lmul| {
        riscv_loop(&format!("vsetvli t0, zero, e32, {lmul}, ta, ma"), &"vadd.vv v8, v16, v24\n".repeat(8))
    };
    for (model, vlen) in [("spacemit-x60", "vlen=256"), ("sifive-p670", "vlen=128")] {
        let comparison = only(&duel(&adds("m4"), &adds("m2"), &target("riscv64", model, "")).run(0, &[]));
        assert!((1.8..2.1).contains(&number(&comparison["speedup"])), "{comparison}");
        assert_eq!(
            comparison["mix"]["instructions"]["baseline"],
            comparison["mix"]["instructions"]["variant"]
        );
        assert_contains(comparison["emulator"].as_str().unwrap(), vlen);
    }
}

#[test]
fn one_loop_run_under_two_types_is_priced_under_each() {
    let twice = |first, second| {
        let gathers = riscv_loop("2: li a0, 500", "vrgather.vv v8, v16, v24");
        let call = |lmul| format!("vsetvli t0, zero, e32, {lmul}, ta, ma\njal 2f");
        format!("mv t1, ra\n{}\n{}\njr t1\n{gathers}", call(first), call(second))
    };
    // On this core a gather takes 4 * LMUL * LMUL cycles.
    let report = duel(&twice("m4", "m8"), &twice("m8", "m8"), &x60()).run(0, &[]);
    assert_laps_cost(&only(&report), [160.0, 256.0]);
}

#[test]
fn code_that_the_model_cannot_price_fails_and_a_rare_instruction_is_noted() {
    let plain = riscv_loop("", "nop");
    for (code, complaint) in [
        (riscv_loop("", "fence"), "no cost for fence"),
        (riscv_loop("li t1, 0\nvsetvl t0, a0, t1", "vadd.vv v8, v8, v8"), "no vsetvli or vsetivli gave it"),
    ] {
        let comparison = only(&duel(&plain, &code, &x60()).run(1, &[]));
        assert!(comparison["value"].is_null());
        assert_contains(comparison["error"].as_str().unwrap(), complaint);
    }
    let rare = only(&duel(&plain, &riscv_loop("fence", "nop"), &x60()).run(0, &[]));
    assert_contains(&rare["notes"].to_string(), "no cost for fence, which ran rarely");

    let scalar_core = target("riscv64", "sifive-u74", r#", flags = ["-march=rv64gc_zba"]"#);
    let report = duel(&plain, &riscv_loop("", "sh1add t0, t0, t0"), &scalar_core).run(1, &[]);
    assert_contains(only(&report)["error"].as_str().unwrap(), "`sh1add t0, t0, t0`, which sifive-u74 lacks");
}

#[test]
fn with_no_flags_the_code_is_for_the_cores_vector_unit() {
    for (arch, model, asks, bits) in [
        ("riscv64", "sifive-x280", "csrr %0, vlenb", 512),
        ("aarch64", "neoverse-v1", "cntb %0", 256),
        ("aarch64", "neoverse-v2", "eor3 z0.d, z0.d, z1.d, z2.d; cntb %0", 128),
    ] {
        let asks = format!("long kernel(long n) {{ __asm__(\"{asks}\" : \"=r\"(n)); return n * 8; }}");
        let point = format!("params = {{ n = {bits} }}");
        let project = Project::new();
        project.duel_in_c("long kernel(long n) { return n; }", &asks, &point, &target(arch, model, ""));
        assert!(number(&only(&project.run(0, &[]))["value"]) > 0.0);
    }
}

#[test]
fn wrong_outputs_get_no_figure() {
    let comparison = only(&duel("ret", "li a0, 0\nret", &x60()).run(1, &[]));
    assert_eq!((&comparison["verdict"], &comparison["speedup"]), (&json!("wrong"), &Value::Null));
}

#[test]
fn a_reset_is_not_modelled() {
    let multiplies = |count| x86_loop(&"imul %rax, %rax\n".repeat(count));
    let project = duel(&multiplies(2), &multiplies(1), &target("x86_64", "znver3", ""));
    project.write("driver.c", format!("{DRIVER}void payoff_reset(uint64_t call) {{ kernel(500); }}"));
    assert_laps_cost(&only(&project.run(0, &[])), [6.0, 3.0]);
}

#[test]
fn a_mistaken_target_is_refused_before_any_work() {
    for (target, complaint) in [
        (RISCV.replace("counted", "modelled"), "needs a core to model"),
        (x60().replace("modelled", "counted"), "`model` is only for"),
        (target("riscv64", "spacemit-x60", ", vector_bits = 128"), "spacemit-x60 has vectors of 256 bits"),
        (target("aarch64", "neoverse-n1", ", vector_bits = 128"), "has no scalable vectors"),
        (target("aarch64", "znver3", ""), "znver3 is a core for x86_64"),
        (target("x86_64", "native", ""), "names one core"),
        (target("riscv64", "spacemit-x6", ""), "did you mean `spacemit-x60`?"),
        (target("riscv64", "generic-rv64", ""), "has no scheduling model"),
    ] {
        assert_contains(
            &duel("ret", "ret", &target).payoff(&["run", "sweep.toml"]).exits(2).stderr,
            complaint,
        );
    }
    let project = duel("ret", "ret", &x60());
    assert_contains(
        &run_without(&project, "llvm-mca", &["run", "sweep.toml"]).exits(2).stderr,
        "no llvm-mca",
    );
    assert_contains(&run_without(&project, "llvm-mca", &["doctor"]).stdout, "To mend llvm-mca");
}

#[test]
fn the_mix_is_exact_in_every_format() {
    let body = "vsetivli zero, 2, e8, m1, ta, ma\nvle8.v v8, (sp)\nvslidedown.vi v9, v8, 1\nvadd.vv v9, v9, v8\n\
                ld t0, 0(sp)\nbeqz a0, 1b";
    for target in [RISCV.to_owned(), x60()] {
        let project = duel(&riscv_loop("", body), &riscv_loop("", ""), &target);
        let mix = only(&project.run(0, &[]))["mix"].clone();
        let added = ["instructions", "vector", "memory", "vsetvl", "permute", "branch"]
            .map(|class| number(&mix[class]["baseline"]) - number(&mix[class]["variant"]));
        assert_eq!(json!(added), json!([6000.0, 3000.0, 2000.0, 1000.0, 1000.0, 1000.0]));
        assert_contains(&project.payoff(&["show", "--details"]).stdout, "3000 / 0");
        let csv = project.payoff(&["show", "--format", "csv"]).stdout;
        let [header, row] = [0, 1].map(|line| csv.lines().nth(line).unwrap().split(','));
        assert!(header.zip(row).any(|cell| cell == ("baseline.mix.vector", "3000")), "{csv}");
    }
}

#[test]
fn counting_works_without_a_disassembler() {
    let project = duel(&riscv_loop("", "nop"), &riscv_loop("", ""), RISCV);
    let report = run_without(&project, "llvm-mc", &["run", "sweep.toml", "--format", "json"]).exits(0).json();
    let comparison = only(&report);
    assert_eq!((&comparison["verdict"], &comparison["mix"]), (&json!("faster"), &Value::Null));
    assert_contains(&comparison["notes"].to_string(), "no instruction mix");
}

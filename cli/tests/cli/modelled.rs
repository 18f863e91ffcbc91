use std::fs;

use serde_json::{Value, json};

use crate::farm::Farm;
use crate::support::{DRIVER, PAYOFF, Project, RISCV, Ran, assert_contains, number, require};

fn target(arch: &str, model: &str, rest: &str) -> String {
    require("llvm-config-22");
    format!(r#"target = [{{ name = "t", arch = "{arch}", evidence = "modelled", model = "{model}"{rest} }}]"#)
}

fn x60() -> String {
    target("riscv64", "spacemit-x60", "")
}

fn zen3() -> String {
    target("x86_64", "znver3", "")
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
fn lap_costs(comparison: &Value) -> [f64; 2] {
    ["baseline_value", "value"].map(|field| number(&comparison[field]) / 1000.0)
}

/// An out-of-order core starts a call some forty laps before the last has ended.
#[track_caller]
fn assert_laps_cost(comparison: &Value, expected: [f64; 2]) {
    let found = lap_costs(comparison);
    let is_close = found.iter().zip(expected).all(|(found, expected)| (found / expected - 1.0).abs() < 0.05);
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
    let project = duel(&chained, &paired, &zen3());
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
    let report = duel(&round("nop"), &called, &zen3()).run(0, &[]);
    assert_laps_cost(&only(&report), [9.0, 9.0]);
}

#[test]
fn each_path_is_weighed_by_how_often_it_is_taken() {
    let multiplies = "imul %rax, %rax\n".repeat(4);
    let sometimes = |mask| x86_loop(&format!("{multiplies}test ${mask}, %rdi\njnz 2f\n{multiplies}2:"));
    let report = duel(&sometimes(1), &sometimes(3), &zen3()).run(0, &[]);
    assert_laps_cost(&only(&report), [18.0, 15.0]);
}

/// Both sides skip the same work half the time, and only one does so at random.
#[test]
fn a_mispredicted_branch_costs_the_cores_penalty() {
    let lap = |choice: &str| {
        let random = "imul $1664525, %esi, %esi\nadd $1013904223, %esi";
        let kernel = x86_loop(&format!("{random}\n{choice}\ninc %ecx\n2:"));
        format!(
            "mov seed(%rip), %esi\n{}\n.lcomm seed, 4",
            kernel.replace("ret", "mov %esi, seed(%rip)\nret")
        )
    };
    let project = duel(&lap("test %esi, %esi\njs 2f"), &lap("test $8, %edi\njz 2f"), &zen3());
    let [random, regular] = lap_costs(&only(&project.run(0, &[])));
    // The generator takes 4 cycles a lap, and half the laps wait for it and then for the penalty of 13.
    assert!((3.9..4.2).contains(&regular) && (11.0..15.0).contains(&random), "{random} {regular}");
}

#[test]
fn a_load_waits_for_a_store_to_its_address_and_for_no_other() {
    let body = |offset| {
        let lap = format!("ldr x1, [sp, #-16]\nmul x1, x1, x1\nstr x1, [sp, #{offset}]");
        format!("1: {lap}\nsubs x0, x0, #1\nb.ne 1b\nret")
    };
    let report = duel(&body(-16), &body(-32), &target("aarch64", "neoverse-v2", "")).run(0, &[]);
    let [same, other] = lap_costs(&only(&report));
    assert!((6.9..7.1).contains(&same) && other < 1.5, "{same} {other}");
}

#[test]
fn a_load_that_spans_two_stores_waits_longer_than_one_that_is_renamed() {
    let whole = x86_loop("mov %rax, -8(%rsp)\nmov -8(%rsp), %rax\nimul %rax, %rax");
    let halves = whole.replace("mov %rax, -8(%rsp)", "mov %eax, -8(%rsp)\nmov %eax, -4(%rsp)");
    let finish = |code: &str| code.replace("ret", "xor %eax, %eax\nret");
    let [halves, whole] = lap_costs(&only(&duel(&finish(&halves), &finish(&whole), &zen3()).run(0, &[])));
    assert!(whole < 4.5 && halves > 15.0, "{halves} {whole}");
}

#[test]
fn only_a_whole_integer_is_renamed() {
    let through =
        |store, load| x86_loop(&format!("{store}, -8(%rsp)\n{load} -8(%rsp), %eax\nimul %eax, %eax"));
    let report = duel(&through("mov %al", "movzbl"), &through("mov %eax", "mov"), &zen3()).run(0, &[]);
    assert_laps_cost(&only(&report), [11.0, 3.0]);
}

#[test]
fn zen_5_renames_an_operand_and_takes_two_cycles_for_a_vector_add() {
    let operand = x86_loop("mov %eax, -8(%rsp)\nimul $1, -8(%rsp), %eax");
    let adds = x86_loop(&"vpaddd %xmm1, %xmm0, %xmm0\n".repeat(3));
    let on = |model| only(&duel(&operand, &adds, &target("x86_64", model, "")).run(0, &[]));
    let [forwarded, added] = lap_costs(&on("znver3"));
    assert!(forwarded > 9.0 && added < 3.2, "{forwarded} {added}");
    assert_laps_cost(&on("znver5"), [3.0, 6.0]);
}

#[test]
fn a_value_pays_to_cross_between_the_integer_and_vector_units() {
    let crossing = x86_loop("vmovd %eax, %xmm0\nvmovd %xmm0, %eax");
    assert_laps_cost(&only(&duel(&crossing, &x86_loop("imul %eax, %eax"), &zen3()).run(0, &[])), [6.0, 3.0]);
}

#[test]
fn stores_to_one_line_are_cheaper_than_stores_to_several() {
    let storing = |step: i32| {
        let stores = (0..8).map(|index| format!("mov %eax, {}(%rdx)\n", index * step - 1024));
        format!("mov %rsp, %rdx\nand $-64, %rdx\n{}", x86_loop(&String::from_iter(stores)))
    };
    let [apart, together] = lap_costs(&only(&duel(&storing(64), &storing(4), &zen3()).run(0, &[])));
    assert!((7.9..8.3).contains(&apart) && (4.0..4.7).contains(&together), "{apart} {together}");
}

#[test]
fn a_dependency_survives_a_move_whose_source_is_written_again() {
    let moved = x86_loop("xor %r8d, %r8d\nadd %rax, %r8\nimul %r8, %r8\nmov %r8, %rax");
    assert_laps_cost(&only(&duel(&moved, &x86_loop("imul %rax, %rax"), &zen3()).run(0, &[])), [4.0, 3.0]);
}

/// Alone, the inner loop would take 3 cycles for each of its four laps.
#[test]
fn a_short_loop_overlaps_with_its_next_run() {
    let nested = |start| x86_loop(&format!("{start}\nmov $4, %edx\n2: imul %rax, %rax\ndec %edx\njnz 2b"));
    let [carried, fresh] =
        lap_costs(&only(&duel(&nested("nop"), &nested("mov $1, %eax"), &zen3()).run(0, &[])));
    assert!((11.5..12.3).contains(&carried) && fresh < 6.0, "{carried} {fresh}");
}

#[test]
fn a_short_vector_is_cheaper_only_on_a_core_that_stops_at_its_length() {
    let ands = |length| {
        riscv_loop(&format!("li t0, {length}\nvsetvli t0, t0, e32, m8, ta, ma"), "vand.vv v8, v16, v24")
    };
    let on = |model| duel(&ands(4096), &ands(32), &target("riscv64", model, ""));
    assert_laps_cost(&only(&on("spacemit-x60").run(0, &[])), [16.0, 16.0]);
    assert_laps_cost(&only(&on("sifive-x280").run(0, &[])), [17.0, 5.0]);
    let blind = only(&on("sifive-x280").run_on_debian_12s_qemu(0, &[]));
    assert_laps_cost(&blind, [17.0, 17.0]);
    assert_contains(&blind["notes"].to_string(), "does not show `vl`");
}

#[test]
fn a_stride_of_zero_is_one_access_on_a_core_that_knows_that() {
    let loads = |stride| {
        riscv_loop(&format!("li t1, {stride}\nvsetvli t0, zero, e32, m2, ta, ma"), "vlse32.v v8, (sp), t1")
    };
    let report = duel(&loads(-8), &loads(0), &target("riscv64", "sifive-x280", "")).run(0, &[]);
    let [strided, still] = lap_costs(&only(&report));
    assert!(strided > 31.0 && still < 4.0, "{strided} {still}");
}

#[test]
fn a_vector_type_from_a_register_needs_a_qemu_that_shows_it() {
    let ands = |vtype| riscv_loop(&format!("li t1, {vtype}\nvsetvl t0, a0, t1"), "vand.vv v8, v16, v24");
    let project = duel(&ands(3), &ands(2), &x60());
    assert_laps_cost(&only(&project.run(0, &[])), [16.0, 8.0]);
    let blind = only(&project.run_on_debian_12s_qemu(1, &[]));
    assert_contains(blind["error"].as_str().unwrap(), "no vsetvli or vsetivli gave it");
}

#[test]
fn a_change_inside_the_band_gets_no_verdict_and_a_core_with_no_record_says_so() {
    let multiplies = |count| x86_loop(&"imul %rax, %rax\n".repeat(count));
    for (model, has_record) in [("znver3", true), ("skylake", false)] {
        let project = duel(&multiplies(11), &multiplies(10), &target("x86_64", model, ""));
        let comparison = only(&project.run(0, &[]));
        assert_laps_cost(&comparison, [33.0, 30.0]);
        assert_eq!(comparison["verdict"], "inconclusive");
        assert!(number(&comparison["low"]) < 1.0 && number(&comparison["high"]) > 1.2, "{comparison}");
        let table = project.payoff(&["show"]).stdout;
        assert_contains(&table, "error band");
        assert!(!table.contains("--budget"), "{table}");
        assert_eq!(table.contains("has no record against hardware"), !has_record, "{table}");
    }
}

/// LLVM charges an X60 five times too much for the segment store.
#[test]
fn a_verdict_does_not_rest_on_a_cost_that_is_known_to_be_off() {
    let storing = |store| riscv_loop("addi t1, sp, -256\nli t2, 2\nvsetvli t0, zero, e8, m1, ta, ma", store);
    let comparison =
        only(&duel(&storing("vsseg2e8.v v8, (t1)"), &storing("vsse8.v v8, (t1), t2"), &x60()).run(0, &[]));
    assert_laps_cost(&comparison, [64.0, 32.0]);
    assert_eq!(comparison["verdict"], "inconclusive");
    assert!(number(&comparison["low"]) < 0.5, "{comparison}");
    assert_contains(&comparison["notes"].to_string(), "segment loads and stores, which is known to be off");
}

#[test]
fn a_model_that_disagrees_with_the_count_says_so() {
    let project = duel(&x86_loop("nop\nnop\nnop"), &x86_loop("imul %rax, %rax"), &zen3());
    let comparison = only(&project.run(0, &[]));
    assert_eq!(comparison["verdict"], "slower");
    assert_contains(&comparison["notes"].to_string(), "the instruction count points the other way");
    assert_contains(&project.payoff(&["show"]).stdout, "slower (count disagrees)");
}

#[test]
fn a_program_is_modelled_by_its_hot_code() {
    let main = "#include <stdio.h>\nlong kernel(long);\nint main(void) { printf(\"%ld\\n\", kernel(1000)); }";
    let work = |multiplies| {
        let kernel = x86_loop(&"imul %rax, %rax\n".repeat(multiplies))
            .replace("mov $1, %eax", "imul $200, %rdi\nmov $1, %eax");
        format!(
            "__asm__({:?});",
            format!(".globl kernel\n.type kernel, @function\nkernel:\n{kernel}\n.size kernel, .-kernel")
        )
    };
    let project = Project::new();
    project.write("main.c", main).write("work.c", work(3)).write("fast/work.c", work(1)).write(
        "sweep.toml",
        format!(
            r#"name = "p"
               program = [{{ name = "p", sources = ["main.c", "work.c"], flags = ["-O2"] }}]
               variant = [{{ name = "stock" }}, {{ name = "fast", sources = {{ p = "fast/work.c" }} }}]
               {}"#,
            zen3()
        ),
    );
    let comparison = only(&project.run(0, &[]));
    let hottest = &comparison["functions"][0];
    assert_eq!(
        json!([&comparison["verdict"], &hottest["name"], &hottest["verdict"]]),
        json!(["faster", "kernel", "faster"])
    );
    assert_laps_cost(hottest, [200.0 * 9.0, 200.0 * 3.0]);
    assert!(number(&hottest["low"]) < 2.5 && number(&hottest["share"]) > 0.9, "{hottest}");
}

#[test]
fn a_farms_agent_models_inside_its_sandbox() {
    let multiplies = |count| x86_loop(&"imul %rcx, %rax\n".repeat(count));
    let farm = Farm::start_in(duel(&multiplies(1), &multiplies(2), &zen3()), &[]);
    farm.project.duel(["a.s", "b.s"], "params = { n = 1000 }", &zen3());
    let _agent = farm.agent("modeller", &[]);
    let comparison = only(&farm.run(&[]).exits(0).json());
    assert_laps_cost(&comparison, [3.0, 6.0]);
    assert_eq!(comparison["verdict"], "slower");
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
    let [both, largest] = lap_costs(&only(&report));
    // The mean is 160, and the stretches are a sample of the two.
    assert!((140.0..180.0).contains(&both) && (255.0..257.0).contains(&largest), "{both} {largest}");
}

#[test]
fn code_that_the_model_cannot_price_fails_and_a_rare_instruction_is_noted() {
    let plain = riscv_loop("", "nop");
    let comparison = only(&duel(&plain, &riscv_loop("", "fence"), &x60()).run(1, &[]));
    assert!(comparison["value"].is_null());
    assert_contains(comparison["error"].as_str().unwrap(), "no cost for fence");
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
    let project = duel(&multiplies(2), &multiplies(1), &zen3());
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
        &run_without(&project, "llvm-config", &["run", "sweep.toml"]).exits(2).stderr,
        "no llvm-config",
    );
    assert_contains(&run_without(&project, "llvm-config", &["doctor"]).stdout, "To mend llvm-mca");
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

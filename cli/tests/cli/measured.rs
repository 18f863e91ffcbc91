//! These assert only what a busy machine cannot change: signs of large effects, and structure.

use payoff_model::report::Report;
use payoff_model::run::StoppingRule;
use serde_json::json;

use crate::support::{DRIVER, Project, chain, column, number};

#[test]
fn a_large_change_is_found_and_read_back_with_its_samples() {
    let project = Project::new();
    let ran = project.duel_in_c(&chain("1000"), &chain("n"), "params = { n = [200, 5000] }", "").run(0, &[]);
    assert_eq!(column(&ran, "verdict"), ["faster", "slower"]);
    assert_eq!(project.payoff(&["show", "latest", "--format", "json"]).exits(0).json(), ran);

    let stored: Report =
        serde_json::from_value(project.payoff(&["show", "1", "--format", "json", "--samples"]).json())
            .unwrap();
    for comparison in &stored.comparisons {
        let (finding, samples) = (&comparison.finding, comparison.samples.as_ref().unwrap());
        let again = payoff_stats::sequential::look(
            samples,
            StoppingRule { margin: 0.01, precision: None, family: 2 },
        )
        .unwrap()
        .finding;
        assert_eq!((again.speedup, again.low, again.high), (finding.speedup, finding.low, finding.high));
        assert_eq!(comparison.machine, Some(stored.machines[0].id));
    }
}

#[test]
fn each_placement_that_the_alignment_allows_is_run() {
    let project = Project::new();
    // Each process leaves a file named for its kernel's offset in a cache line.
    let reporting = |role: &str, attribute: &str| {
        let path = project.path(role).display().to_string();
        format!(
            "#include <stdio.h>\n{attribute} long kernel(long n) {{ static int told; if (!told++) {{ char name[999];\n\
             sprintf(name, \"{path}.at%ld\", (long)kernel % 64); fclose(fopen(name, \"w\")); }} return n; }}"
        )
    };
    let (plain, aligned) = (reporting("plain", ""), reporting("aligned", "__attribute__((aligned(64)))"));
    project.duel_in_c(&plain, &aligned, "params = { n = 1 }", "").run(0, &["--budget", "1ms"]);
    assert_eq!(
        project.shell("echo *.at*").stdout.trim(),
        "aligned.at0 plain.at0 plain.at16 plain.at32 plain.at48"
    );
}

#[test]
fn counters_cover_the_calls_only_and_a_missing_one_is_never_zero() {
    let project = Project::new();
    let faulting = "#include <sys/mman.h>\nlong kernel(long n) { volatile char *p = mmap(0, n << 12, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n\
                    for (long i = 0; i < n; i++) p[i << 12] = 1; munmap((void *)p, n << 12); return n; }";
    project.duel_in_c(faulting, &chain("9"), "params = { n = 3 }", r#"counters = ["page-faults", "r00c2"]"#);
    project.write("driver.c", format!("{DRIVER}void payoff_reset(uint64_t call) {{ kernel(2); }}"));
    let report = project.run(0, &["--budget", "1ms"]);
    let comparison = &report["comparisons"][0];
    let faults = &comparison["counters"]["page-faults"];
    assert!(
        (number(&faults["baseline"]) - 3.0).abs() < 0.1 && number(&faults["variant"]) < 0.1,
        "{comparison}"
    );
    for event in ["cycles", "instructions", "branches"] {
        match comparison["missing_counters"][event].as_str() {
            Some(why) => assert!(!why.is_empty() && comparison["counters"][event].is_null(), "{comparison}"),
            None => assert!(number(&comparison["counters"][event]["variant"]) > 0.0, "{comparison}"),
        }
    }
}

#[test]
fn a_reset_runs_before_every_call_and_is_not_timed() {
    let project = Project::new();
    project.duel_in_c(&chain("2000"), &chain("400"), "params = { n = 1 }", "").write(
        "driver.c",
        r"#include <payoff.h>
           long kernel(long n);
           static uint64_t fresh = -1;
           void payoff_setup(void) { payoff_output(PAYOFF_I8, 1); }
           void payoff_reset(uint64_t call) { fresh = call; for (volatile int i = 0; i < 50000; i++); }
           void payoff_run(uint64_t call) { if (fresh != call) __builtin_trap(); kernel(1); }",
    );
    // With the reset's time in it, the speedup would be near 1.
    assert!(number(&project.run(0, &[])["comparisons"][0]["speedup"]) > 2.0);
}

#[test]
fn a_rare_slow_call_is_not_trimmed_away() {
    let project = Project::new();
    let spiky = format!(
        "static unsigned calls;\n{}",
        chain("({ i == 0 ? ++calls : calls; }) % 3000 == 0 ? 6000000 : 100")
    );
    let report =
        project.duel_in_c(&chain("200"), &spiky, "params = { n = 1 }", "").run(0, &["--budget", "20s"]);
    assert_eq!(column(&report, "verdict"), ["slower"], "{report:#}");
}

#[test]
fn the_budget_goes_to_the_comparison_that_needs_it() {
    let project = Project::new();
    // At n=1 each process draws its own speed, so no interval gets tight. The others are identical and free.
    let erratic = format!(
        "#include <unistd.h>\nstatic long pid;\n{}",
        chain("100 + (pid ? pid : (pid = getpid())) * 7919 % 900")
    );
    project.write("a.c", chain("500")).write("b.c", erratic).write(
        "sweep.toml",
        r#"name = "budget"
           kernel = [{ name = "k", source = "a.c", driver = "driver.c", params = { n = 1 } },
                     { name = "free", source = "a.c", driver = "driver.c", params = { n = [1, 2, 3, 4, 5, 6, 7, 8, 9] } }]
           variant = [{ name = "a", flags = ["-O2"] }, { name = "b", flags = ["-O2"], sources = { k = "b.c" } }]"#,
    );
    let report = project.run(0, &["--budget", "5s", "--precision", "0.1%"]);
    let spent = number(&report["comparisons"][0]["effort"]["machine_ns"]);
    assert!(spent > 1e9, "it got little more than its tenth of the budget: {spent}");
    assert_eq!(report["comparisons"][1]["verdict"], json!("identical"));
}

#[test]
fn calibration_is_stored_with_the_machine() {
    let project = Project::new();
    let calibration = project.payoff(&["calibrate", "--trials", "1", "--format", "json"]).exits(0).json();
    assert_eq!((&calibration["false_alarms"]["of"], &calibration["coverage"]["of"]), (&json!(6), &json!(28)));
    assert_eq!(
        project.payoff(&["show", "--format", "json"]).json()["machines"][0]["calibration"],
        calibration
    );
}

#[test]
fn work_that_a_child_does_stays_on_the_kernels_account() {
    let work = "static void work(long steps) { for (volatile long i = 0; i < steps; i++) {} }";
    let alone = format!("{work}\nlong kernel(long n) {{ work(100000); return n; }}");
    // Yielding is not sleeping, so the child's time looks like a neighbour's.
    let delegating = format!(
        "#include <sched.h>\n#include <sys/mman.h>\n#include <unistd.h>\n{work}
        long kernel(long n) {{
          static volatile int *busy; static int wake[2]; char byte = 0;
          if (!busy) {{
            busy = mmap(0, 4, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
            if (!pipe(wake) && !fork()) {{
              for (close(wake[1]); read(wake[0], &byte, 1) == 1; *busy = 0) work(2000000);
              _exit(0);
            }}
          }}
          for (*busy = 1, write(wake[1], &byte, 1); *busy;) sched_yield();
          return n;
        }}"
    );
    let report = Project::new().duel_in_c(&alone, &delegating, "params = { n = 1 }", "").run(0, &[]);
    assert_eq!(column(&report, "verdict"), ["slower"], "{report:#}");
}

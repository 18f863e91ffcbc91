//! Builds that are guided by a profile of their point. The evidence is counted, so the figures are exact.

use payoff_model::policy::Policy;
use serde_json::{Value, json};

use crate::farm::{Farm, fetch, serve_home};
use crate::support::{PAYOFF, Project, RISCV, assert_contains, chain, column, number};

const DRIVER: &str = r#"
#include <payoff.h>
void kernel(const int *, long, int *);
static int values[2000], *sum;
static long n;
void payoff_setup(void) {
  n = payoff_int("n");
  sum = payoff_output(PAYOFF_I32, 1);
  for (int i = 0; i < 2000; i++) values[i] = i % 4 < payoff_int("quarters") ? 2 : 0;
}
void payoff_run(uint64_t call) { kernel(values, n, sum); }
"#;

/// No parameter is named `taken`, so only a profile can tell the rate.
fn promotion_sweep(project: &Project, name: &str, update: &str, params: &str, more_variants: &str) {
    let body = format!("for (long i = 0; i < n; i++) if (a[i] > 1) *sum {update} a[i];");
    let kernel = format!("void kernel(const int *restrict a, long n, int *restrict sum) {{ {body} }}");
    project.write(&format!("{name}.c"), kernel).write("driver.c", DRIVER).write(
        "sweep.toml",
        format!(
            r#"name = "promotion"
               pgo = true
               kernel = [{{ name = "{name}", source = "{name}.c", driver = "driver.c", flags = ["-O2"], params = {{ {params} }} }}]
               variant = [{{ name = "base" }}, {{ name = "always", transforms = ["conditional-promotion"] }}, {more_variants}]
               target = [{{ name = "rv", arch = "riscv64", flags = ["-march=rv64gcv"], vector_bits = 256, evidence = "counted" }}]"#
        ),
    );
}

fn builds_of<'a>(report: &'a Value, variant: &str) -> Vec<&'a Value> {
    report["builds"].as_array().unwrap().iter().filter(|build| build["variant"] == variant).collect()
}

#[test]
fn each_point_is_built_with_its_own_profile() {
    let project = Project::new();
    promotion_sweep(&project, "add", "+=", "n = [4, 400], quarters = [1, 4]", "");
    assert_contains(
        &project.payoff(&["run", "sweep.toml", "--dry-run"]).exits(0).stdout,
        "8 builds, 4 comparisons",
    );
    let report = project.run(0, &[]);
    let seen = |build: &&Value| {
        let features = &build["built"]["transforms"][0]["largest_loop"];
        json!([
            build["params"],
            features["trip_count"],
            (4.0 * number(&features["branch_probability"])).round()
        ])
    };
    assert_eq!(
        Vec::from_iter(builds_of(&report, "always").iter().map(seen)),
        [(4, 1), (4, 4), (400, 1), (400, 4)]
            .map(|(n, quarters)| json!([{ "n": n, "quarters": quarters }, n, f64::from(quarters)]))
    );
    for (base, always) in builds_of(&report, "base").iter().zip(builds_of(&report, "always")) {
        let profile = &base["built"]["artifacts"]["profile"];
        assert!(profile.is_string() && *profile == always["built"]["artifacts"]["profile"], "{base}");
    }

    let show =
        |point: &str| project.shell(&format!("{PAYOFF} show --artifact profile --variant base {point}"));
    assert_contains(&show("--param n=4 --param quarters=1").exits(0).stdout, "32768\n131072\n32768\n");
    assert_contains(&show("--param n=4").exits(2).stderr, "n=4 quarters=1, n=4 quarters=4");
    assert_contains(&project.payoff(&["show"]).exits(0).stdout, "with a profile of each point");
    let gate =
        project.payoff(&["gate", "latest", "--evidence=counted", "--max-code-growth=900%", "--format=json"]);
    let checks = gate.exits(0).json()["checks"].as_array().unwrap().clone();
    assert_eq!(checks.iter().filter(|check| check["rule"] == "max_code_growth").count(), 4, "{checks:?}");

    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    let last = column(&report, "id")[3];
    assert_contains(&fetch(&[&format!("{url}/comparisons/{last}")]), "-fprofile-instr-use=");
}

#[test]
fn a_profile_tells_a_random_branch_from_a_regular_one_that_is_taken_as_often() {
    let project = Project::new();
    promotion_sweep(&project, "add", "+=", "n = 2000, random = [0, 1]", "");
    let value = r#"(payoff_int("random") ? payoff_random() : i) % 2"#;
    project.write("driver.c", DRIVER.replace(r#"i % 4 < payoff_int("quarters")"#, value));
    let report = project.run(0, &[]);
    let seen = |build: &&Value| {
        let features = &build["built"]["transforms"][0]["largest_loop"];
        json!([(10.0 * number(&features["branch_probability"])).round(), features["guard"]])
    };
    assert_eq!(
        Vec::from_iter(builds_of(&report, "always").iter().map(seen)),
        [json!([5.0, "predictable"]), json!([5.0, "unpredictable"])]
    );
}

#[test]
fn rules_from_profiled_builds_decide_by_the_profile_and_only_where_there_is_one() {
    let project = Project::new();
    promotion_sweep(&project, "add", "+=", "n = [1, 64, 2000], quarters = [0, 4]", "");
    project.run(0, &[]);
    assert_contains(
        &project.payoff(&["policy", "learn", "1", "--out", "p.json"]).exits(0).stdout,
        "with a profile",
    );
    let policy = Policy::parse(&std::fs::read(project.path("p.json")).unwrap()).unwrap();
    assert!(policy.version == 2 && policy.decisions[0].topic.profiled, "{policy:?}");

    promotion_sweep(
        &project,
        "or",
        "|=",
        "n = [1, 1000], quarters = 2",
        r#"{ name = "gated", policy = "p.json" }"#,
    );
    let report = project.run(0, &[]);
    let speedups: Vec<_> = column(&report, "speedup").into_iter().map(number).collect();
    assert!(speedups[0] < 0.95 && speedups[1] > 2.0, "{speedups:?}");
    assert_eq!(column(&report, "verdict")[2], "identical");
    assert_eq!(column(&report, "speedup")[3], column(&report, "speedup")[1]);
    let scores = project.payoff(&["policy", "eval", "2", "--policy=p.json", "--format=json"]).exits(0).json();
    assert_eq!(scores[0]["scores"][3]["strategy"], "gated, as built");
    assert_eq!(scores[0]["scores"][3]["share_of_oracle"], 1.0);
    project.payoff(&["policy", "check", "p.json", "2"]).exits(0);

    let plain = format!(
        "clang-22 --target=riscv64-linux-gnu -march=rv64gcv -O2 -c or.c -Rpass-missed=conditional \
         $({PAYOFF} plugin --policy p.json --core counted-256)"
    );
    assert_contains(
        &project.shell(&plain).exits(0).stderr,
        "nothing for the core 'counted-256' without a profile",
    );

    project.write("policy.h", project.payoff(&["policy", "export", "p.json"]).exits(0).stdout).write(
        "main.cpp",
        r#"#include "policy.h"
           #include <iostream>
           int main() {
             payoff::ConditionalPromotionFeatures F;
             F.TripCount = 1000;
             for (bool HasProfile : {true, false})
               std::cout << payoff::chooseConditionalPromotion("riscv64", "counted-256", F, HasProfile).value_or("leave") << " ";
           }"#,
    );
    let answers =
        project.shell("clang++-22 -std=c++17 -Wall -Wextra -Werror main.cpp && ./a.out").exits(0).stdout;
    assert_eq!(answers, "conditional-promotion leave ");
}

#[test]
fn an_older_clang_and_a_cpp_kernel_get_a_profile_on_a_farm() {
    let farm = Farm::start(&[]);
    let _agent = farm.agent("builder", &[]);
    let kernel = r#"#include <vector>
        extern "C" long kernel(long n) { std::vector<long> all(n, 1); long sum = 0; for (long each : all) sum += each; return sum; }"#;
    farm.project.write("k.cpp", kernel).duel(["k.cpp", "k.cpp"], "params = { n = [3, 30] }", RISCV);
    let report = farm.run(&["--pgo", "--build=farm", "--toolchain=after=clang-19"]).exits(0).json();
    for build in report["builds"].as_array().unwrap() {
        assert!(build["built"]["artifacts"]["profile"].is_string(), "{build}");
    }
    assert_eq!(builds_of(&report, "after").len(), 2);
    assert!(report["plan"]["command"].as_array().unwrap().contains(&json!("--pgo")));
}

#[test]
fn a_build_that_cannot_have_its_profile_fails_and_says_why() {
    let project = Project::new();
    let by_target = "long kernel(long n) {\n#ifdef __riscv\nif (n > 9) n = 9;\n#endif\nreturn n; }";
    for (source, cause) in [
        (
            "long kernel(long n) { return n == 2 ? *(volatile long *)8 : n; }",
            "its profile: training-run crashed with SIGSEGV",
        ),
        (
            "long kernel(long n) { for (volatile long i = n; i == 2;); return n; }",
            "its profile: training-run did not finish",
        ),
        (by_target, "profile data may be out of date"),
    ] {
        project.duel_in_c(&chain("1"), source, "params = { n = 2 }\ntimeout_seconds = 1", RISCV);
        assert_contains(column(&project.run(1, &["--pgo"]), "error")[0].as_str().unwrap(), cause);
    }
}

#[test]
fn a_loss_under_a_profile_can_be_bisected() {
    let project = Project::new();
    promotion_sweep(&project, "add", "+=", "n = [1000, 1], quarters = 4", "");
    project.run(0, &[]);
    assert_contains(&project.payoff(&["bisect"]).exits(0).stdout, "culprit:");
}

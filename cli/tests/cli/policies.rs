//! Learning a policy, and having the pass obey it. The evidence is counted, so the figures are exact.

use std::fmt::Write;

use payoff_model::param::{Point, Value};
use payoff_model::policy::Policy;
use serde_json::json;

use crate::farm::{fetch, serve_home};
use crate::support::{PAYOFF, Project, RISCV, assert_contains, chain, column, number};

const DRIVER: &str = r#"
#include <payoff.h>
void kernel(const int *, long, int *);
static int values[2000], *sum;
static long n;
void payoff_setup(void) { n = payoff_int("n"); sum = payoff_output(PAYOFF_I32, 1); for (int i = 0; i < 2000; i++) values[i] = i % 4; }
void payoff_run(uint64_t call) { kernel(values, n, sum); }
"#;

fn promotion_sweep(project: &Project, kernels: &[(&str, &str)], sizes: &str, more_variants: &str) {
    let mut list = String::new();
    for (name, update) in kernels {
        let body = format!("for (long i = 0; i < n; i++) if (a[i] > 1) *sum {update} a[i];");
        project.write(
            &format!("{name}.c"),
            format!("void kernel(const int *restrict a, long n, int *restrict sum) {{ {body} }}"),
        );
        write!(list, r#"{{ name = "{name}", source = "{name}.c", driver = "driver.c", flags = ["-O2"], params = {{ n = {sizes} }} }},"#).unwrap();
    }
    project.write("driver.c", DRIVER).write(
        "sweep.toml",
        format!(
            r#"name = "promotion"
               kernel = [{list}]
               variant = [{{ name = "base" }}, {{ name = "always", transforms = ["conditional-promotion"] }}, {more_variants}]
               target = [{{ name = "rv", arch = "riscv64", vector_bits = 256, evidence = "counted" }}]"#
        ),
    );
}

#[test]
fn a_gated_build_of_an_unseen_kernel_takes_the_win_and_avoids_the_loss() {
    let project = Project::new();
    promotion_sweep(&project, &[("add", "+="), ("xor", "^=")], "[1, 2, 64, 2000]", "");
    project.run(0, &[]);
    assert_contains(
        &project.payoff(&["policy", "learn", "1", "--out", "p.json"]).exits(0).stdout,
        "trip_count is at least 64",
    );
    let scores = &project.payoff(&["policy", "eval", "1", "--format", "json"]).exits(0).json()[0]["scores"];
    assert!(
        number(&scores[1]["worst_loss"]) > 0.05
            && scores[2]["worst_loss"] == 0.0
            && scores[2]["changed"] == scores[3]["changed"]
            // It chooses as the oracle does, but pays for testing the trip count.
            && (0.8..1.0).contains(&number(&scores[2]["share_of_oracle"])),
        "{scores}"
    );
    let (_server, url) = serve_home(&project, "home", "127.0.0.1:0", &[]);
    assert_contains(&fetch(&[&format!("{url}/sweeps/1")]), "Outlined: the policy");

    promotion_sweep(&project, &[("or", "|=")], "[1, 1000]", r#"{ name = "gated", policy = "p.json" }"#);
    let speedups: Vec<_> = column(&project.run(0, &[]), "speedup").into_iter().map(number).collect();
    let [always_short, always_long, gated_short, gated_long] = speedups[..] else { panic!("{speedups:?}") };
    assert!(
        gated_short > always_short && gated_long > 0.95 * always_long && always_long > 2.0,
        "{speedups:?}"
    );
    assert_contains(
        &project.payoff(&["policy", "eval", "2", "--policy", "p.json"]).exits(0).stdout,
        "gated, as built",
    );
    project.payoff(&["policy", "check", "p.json", "2"]).exits(0);

    let compile = |core| {
        let flags =
            format!("$({PAYOFF} plugin --policy p.json {core}) -Rpass=conditional -Rpass-missed=conditional");
        project
            .shell(&format!("clang-22 --target=riscv64-linux-gnu -march=rv64gcv -O2 -c or.c {flags}"))
            .exits(0)
            .stderr
    };
    let obeyed = compile("--core counted-256");
    for part in [
        "rule conditional-promotion/counted-256/1 (counted) chose",
        "; it minimizes instructions, not time",
        "was learned from counts, so it minimizes instructions",
    ] {
        assert_contains(&obeyed, part);
    }
    let export = project.payoff(&["policy", "export", "p.json"]).exits(0);
    for text in [export.stdout, export.stderr, project.payoff(&["show", "2"]).stdout] {
        assert_contains(&text, "minimizes instructions, not time");
    }
    assert_contains(&compile(""), "the policy has nothing for the core");
}

#[test]
fn a_rule_keeps_to_the_forms_that_it_was_learned_from() {
    let project = Project::new();
    // The recurrence is measured, but in no loop as long as the rule's.
    for (kernel, sizes) in [(("add", "+="), "[1, 64, 2000]"), (("hash", "= *sum * 33u ^"), "1")] {
        promotion_sweep(&project, &[kernel], sizes, "");
        project.run(0, &[]);
    }
    project.payoff(&["policy", "learn", "1", "2", "--out", "p.json"]).exits(0);
    let policy = Policy::parse(&std::fs::read(project.path("p.json")).unwrap()).unwrap();
    let decision = &policy.decisions[0];
    assert_eq!(json!(decision.measured["form"]), json!({ "in": ["recurrence", "reduction"] }));
    assert_eq!(
        json!(Vec::from_iter(decision.rules.iter().map(|rule| &rule.when))),
        json!([{ "trip_count": { "min": 64.0 }, "form": { "in": ["reduction"] } }])
    );
}

/// The variant wins while `n` is below `crossover`, and only for one kind of input.
fn own_patch(project: &Project, crossover: u32) {
    let driver = crate::support::DRIVER
        .replace("payoff_int(\"n\")", "payoff_int(\"n\") + 500 * (*payoff_string(\"in \\\"put\") == 'b')");
    let params = r#"params = { n = [1, 10, 30, 90, 200], 'in "put' = ['a\', "b"] }"#;
    project
        .write("driver.c", driver)
        .duel_in_c(&chain(&crossover.to_string()), &chain("n"), params, RISCV)
        .run(0, &[]);
}

#[test]
fn a_rule_does_not_vouch_for_a_value_that_it_never_met() {
    let project = Project::new();
    let driver = crate::support::DRIVER
        .replace("payoff_int(\"n\")", "payoff_int(\"n\") + 500 * (*payoff_string(\"kind\") == 'b')");
    project.write("driver.c", driver);
    for params in [r#"n = [1, 200], kind = ["a", "b", "c"]"#, r#"n = 200, kind = "d""#] {
        let params = format!("params = {{ {params} }}");
        project.duel_in_c(&chain("100"), &chain("n"), &params, RISCV).run(0, &[]);
    }
    project.payoff(&["policy", "learn", "1", "2", "--out", "p.json"]).exits(0);
    let policy = Policy::parse(&std::fs::read(project.path("p.json")).unwrap()).unwrap();
    let conditions = Vec::from_iter(policy.decisions[0].rules.iter().map(|rule| &rule.when));
    assert_eq!(json!(conditions), json!([{ "n": { "max": 1.0 }, "kind": { "in": ["a", "c"] } }]));
}

#[test]
fn a_users_own_patch_is_learned_by_its_parameters_exported_and_checked() {
    let project = Project::new();
    own_patch(&project, 100);
    project.payoff(&["policy", "learn", "latest", "--out", "p.json"]).exits(0);
    let policy = Policy::parse(&std::fs::read(project.path("p.json")).unwrap()).unwrap();
    let decision = &policy.decisions[0];
    assert_eq!(json!(decision.rules[0].when), json!({ "n": { "max": 90.0 }, "in \"put": { "in": ["a\\"] } }));
    assert_eq!(
        (decision.rules.len(), decision.rules[0].support.points, &decision.rules[0].sweeps[..]),
        (1, 4, &[1][..])
    );

    let (mut calls, mut expected) = (String::new(), String::new());
    for n in [None, Some(0), Some(1), Some(90), Some(91), Some(201)] {
        for input in [None, Some("a\\"), Some("b"), Some("c")] {
            let features =
                [("n", n.map(Value::Int)), ("in \"put", input.map(|text| Value::Text(text.into())))];
            let point: Point =
                features.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
            writeln!(expected, "{}", decision.decide(&point).map_or("leave", |rule| &rule.action)).unwrap();
            let (n, input) = (
                n.map_or("{}".into(), |n| n.to_string()),
                input.map_or("{}".into(), |text| format!("{text:?}")),
            );
            writeln!(calls, r#"std::cout << payoff::chooseDuel("riscv64", "counted", {{{n}, {input}}}).value_or("leave") << "\n";"#).unwrap();
        }
    }
    project.write("policy.h", project.payoff(&["policy", "export", "p.json"]).exits(0).stdout);
    project
        .write("main.cpp", format!("#include \"policy.h\"\n#include <iostream>\nint main() {{ {calls} }}"));
    assert_eq!(
        project.shell("clang++-22 -std=c++17 -Wall -Wextra -Werror main.cpp && ./a.out").exits(0).stdout,
        expected
    );

    own_patch(&project, 50);
    assert_contains(
        &project.payoff(&["policy", "check", "p.json", "2"]).exits(1).stdout,
        "CONTRADICTED: k n=90",
    );
    project.shell("sed -i 's/\"core\": \"counted\"/\"core\": \"other\"/' p.json").exits(0);
    project.payoff(&["policy", "check", "p.json", "2"]).exits(3);
    project.shell("sed -i 's/\"version\": 1/\"version\": 7/' p.json").exits(0);
    assert_contains(
        &project.payoff(&["policy", "export", "p.json"]).exits(2).stderr,
        "p.json: it is a policy of version 7",
    );
}

/// A strided load saves the instructions of a reverse, and takes a cycle for each byte.
#[test]
fn learning_from_counts_warns_of_a_model_that_disagrees_or_of_the_lack_of_one() {
    let project = Project::new();
    let study =
        ["run", "--study", "evl-reverse", "--kernel=add_backwards_u8", "--variant=strided", "--param=n=1003"];
    for target in ["rvv-256", "spacemit-x60"] {
        project.payoff(&[&study[..], &["--target", target]].concat()).exits(0);
    }
    let learn = |sweeps: &[&str]| {
        project.payoff(&[&["policy", "learn", "--out=p.json"], sweeps].concat()).exits(0).stderr
    };
    assert_contains(&learn(&["1"]), "no model has checked the rules for evl-reverse on `counted-256`");
    let warnings = learn(&["1", "2"]);
    assert_contains(&warnings, "saves instructions, but `modelled-spacemit-x60` contradicts it");
    assert!(!warnings.contains("no model has checked"), "{warnings}");
}

//! `payoff calibrate --model` sets a model beside measurements of this machine.

use payoff_host::machine::{self, Core};
use serde_json::{Value, json};

use crate::support::{Project, RISCV, Ran, assert_contains, column, number};

/// A machine whose core LLVM has no name for is told so, and has no result.
fn result_on_a_named_core(ran: Ran) -> Option<Value> {
    if machine::describe(Core::choose(None).unwrap()).unwrap().llvm_name.is_none() {
        assert_contains(&ran.exits(2).stderr, "does not know LLVM's name for this core");
        return None;
    }
    Some(ran.exits(0).json())
}

#[test]
fn the_check_of_a_model_is_stored_with_the_machine() {
    let project = Project::new();
    let check = ["calibrate", "--model", "--study", "predication", "--format", "json", "--kernel"];
    let ran = project.payoff(&[&check[..], &["average_rows_u8"]].concat());
    let Some(result) = result_on_a_named_core(ran) else { return };
    assert_eq!(result["sweeps"], json!([1, 2]));
    assert!(
        number(&result["all"]["band"]) > 0.0 && result["all"] == result["studies"]["predication"],
        "{result}"
    );
    let [measured, modelled] =
        ["1", "2"].map(|sweep| project.payoff(&["show", sweep, "--format", "json"]).json());
    assert_eq!(measured["machines"][0]["model_check"], result);
    assert_eq!(column(&measured, "params"), column(&modelled, "params"));
    assert_contains(
        &project.payoff(&[&check[..], &["nothing"]].concat()).exits(2).stderr,
        "no kernel `nothing`",
    );
}

#[test]
fn a_model_is_checked_on_a_users_own_sweep() {
    let project = Project::new();
    let squaring = |times| {
        let body = "x *= x; __asm__(\"\" : \"+r\"(x));".repeat(times);
        format!("long kernel(long n) {{ unsigned long x = n; while (n--) {{ {body} }} return 0; }}")
    };
    project.write("a.c", squaring(4)).write("b.c", squaring(2));
    project.duel(["a.c", "b.c"], "params = { n = 1000 }\nflags = ['-O2']", "");
    let check = ["calibrate", "--model", "--format", "json", "--sweep", "sweep.toml"];
    let ran = project.payoff(&check);
    let Some(result) = result_on_a_named_core(ran) else { return };
    assert_eq!(result["studies"].as_object().unwrap().len(), 1);
    assert_eq!(result["all"]["figure"]["right"], json!({ "hits": 1, "of": 1 }));
    assert_contains(
        &project.payoff(&[&check[..], &check[4..]].concat()).exits(2).stderr,
        "two of the chosen sweeps",
    );
    project.duel(["a.c", "b.c"], "params = { n = 1000 }", RISCV);
    assert_contains(&project.payoff(&check).exits(2).stderr, "sweep.toml has nothing to compare on");
}

use serde_json::{Value, json};

use crate::support::{Project, assert_contains, column};

/// It spins for `1 + |T / 10 - 7|` hundreds of steps, so T from 70 to 79 is the best, and gives one machine code.
const VALLEY: &str = "long kernel(long n) {
    for (int i = 0; i < 100 * (1 + __builtin_abs(T / 10 - 7)); i++) __asm__ volatile(\"\" : \"+r\"(n));
    return T == 71 ? 0 : n;
}";

fn tuned(params: &str, target: &str) -> Project {
    let project = Project::new();
    let sweep = format!(
        "name = 'tuned'\ntarget = [{{ name = '{target}' }}]\n\
         kernel = [{{ name = 'k', source = 'k.c', driver = 'driver.c', params = {{ n = 5 }} }}]\n\
         [[variant]]\nname = 'stock'\nflags = ['-O1', '-DT=0']\n\
         [[variant]]\nname = 'v'\nflags = ['-O1', '-DT={{t}}']\nparams = {{ t = {params} }}"
    );
    project.write("k.c", VALLEY).write("sweep.toml", sweep);
    project
}

fn values(report: &Value) -> Vec<i64> {
    column(report, "variant_params").iter().map(|params| params["t"].as_i64().unwrap()).collect()
}

#[test]
fn a_range_is_searched_for_its_best_value_and_the_gate_holds_that() {
    let project = tuned("{ from = 20, to = 180, steps = 3 }", "rv64gc");
    let report = project.run(0, &[]);
    assert_eq!(values(&report), [20, 100, 180, 60, 140, 40, 80]);
    let ranking = &report["rankings"][0];
    assert_eq!(ranking["best"]["variant_params"], json!({ "t": 60 }));
    assert_eq!(ranking["best"]["advice"], "recommended");
    let worst = &ranking["values"][6];
    assert_eq!((&worst["variant"], &worst["worst_loss"]["kernel"]), (&json!("v t=180"), &json!("k")));
    assert_contains(
        &project.payoff(&["show"]).exits(0).stdout,
        "v on rv64gc: t=60 gives the fewest instructions",
    );
    project.payoff(&["report", "latest", "--out", "report.html"]).exits(0);
    assert_contains(
        &std::fs::read_to_string(project.path("report.html")).unwrap(),
        "The values of v on rv64gc",
    );

    let gate = |choice| project.payoff(&["gate", "latest", "--evidence", "counted", "--choice", choice]);
    gate("t=80").exits(0);
    assert_contains(&gate("t=100").exits(1).stdout, "against the best value, t=60");
    gate("t=61").exits(3);
    assert_eq!(values(&project.run(0, &["--variant", "v t=120"])), [120]);
}

#[test]
fn one_machine_code_is_measured_once_and_the_best_sound_value_afresh() {
    let project = tuned("[30, 35, 71, 90, 95]", "native");
    let report = project.run(1, &["--margin", "20%"]);
    let speedups = column(&report, "speedup");
    assert!(speedups[0].is_f64() && speedups[0] == speedups[1] && speedups[3] == speedups[4], "{speedups:?}");
    let ranking = &report["rankings"][0];
    assert_eq!(ranking["best"]["variant"], "v t=90");
    assert_ne!(ranking["best"]["first_speedup"], ranking["values"][0]["speedup"]);
    assert_eq!(ranking["values"][1]["same_code_as"], "v t=90");
    assert_eq!(
        (&ranking["values"][4]["variant"], &ranking["values"][4]["speedup"]),
        (&json!("v t=71"), &Value::Null)
    );
}

use payoff_analysis::reproduce;
use payoff_model::origin::Origin;
use payoff_model::plan::{Options, Plan};
use payoff_testkit::findings::counted;

use crate::sweep;

fn plan(options: Options) -> Plan {
    let words = |line: &str| line.split(' ').map(str::to_owned).collect();
    Plan {
        options,
        command: words("payoff run s.toml"),
        narrowing: words("--target=neon --target=rvv --param=n=1 --param=n=2"),
        ..sweep().target("neon").at(1, counted(2.0)).plan()
    }
}

#[test]
fn a_command_keeps_every_option_and_the_narrowing_that_it_does_not_replace() {
    let origin = Origin::User(plan(Options {
        margin: 0.1,
        precision: Some(0.007),
        budget_ns: Some(90_000_000_000),
        run_identical: true,
        time_builds: true,
        ..Options::default()
    }));
    let start =
        "payoff run s.toml --margin=10% --precision=0.7% --budget=1m 30s --run-identical --time-builds";
    let unquoted = |command: Option<String>| command.unwrap().replace(['\'', '"'], "");
    assert_eq!(
        unquoted(reproduce::sweep(&origin)),
        format!("{start} --target=neon --target=rvv --param=n=1 --param=n=2")
    );
    assert_eq!(
        unquoted(reproduce::part(&origin, &[("target", "rvv".into())])),
        format!("{start} --param=n=1 --param=n=2 --target=rvv")
    );
    let report = sweep().target("neon").at(2, counted(2.0)).build();
    assert_eq!(
        unquoted(reproduce::comparison(&origin, &report.comparisons[0])),
        format!("{start} --kernel=k --variant=head --target=neon --param=n=2")
    );
}

#[test]
fn no_command_is_given_that_would_be_refused_or_would_run_something_else() {
    let builds =
        plan(Options { no_run: true, run_identical: true, precision: Some(0.005), ..Options::default() });
    let command = reproduce::part(&Origin::User(builds.clone()), &[("kernel", "without-n".into())]);
    assert_eq!(command.unwrap(), "payoff run s.toml --no-run --target=neon --target=rvv --kernel=without-n");
    assert_eq!(reproduce::sweep(&Origin::BisectionStep { of: 1, plan: builds }), None);
}

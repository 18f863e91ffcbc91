use payoff_model::breakdown::{Breakdown, Cost, FunctionCost, FunctionKind, LoopCost, SourceLines};
use payoff_model::build::{BuildOutcome, CompileEstimate, CompileTime};
use payoff_model::change::{
    Change, ChangedFunction, CodeChange, Fired, FunctionCounts, Site, Trigger, TriggerKind,
};
use payoff_model::finding::{Finding, Spread, Verdict};
use payoff_model::origin::Origin;
use payoff_model::report::Report;
use payoff_testkit::ReportBuilder;
use payoff_testkit::findings::{counted, measured, wrong};

use crate::render::pasting;

fn unvectorized() -> Fired {
    let (pass, name) = ("loop-vectorize".into(), "Vectorized".into());
    Fired { pass, name, kind: TriggerKind::Passed, baseline_count: 5, count: 2 }
}

/// Its function `sort` holds all of its change, in the loop at line 12.
fn explained(finding: Finding) -> Finding {
    let value = 20.0 + finding.value.unwrap() - 100.0;
    let cost = Cost {
        changed: true,
        share: 0.2,
        baseline_value: 20.0,
        value,
        speedup: Some(20.0 / value),
        low: Some(19.0 / value),
        high: Some(21.0 / value),
        verdict: finding.verdict,
        counters: [].into(),
        ticks: Vec::new(),
    };
    let (source, fired) =
        (SourceLines { file: "sort.c".into(), line: 12, last_line: 20 }, Some(vec![unvectorized()]));
    let function = FunctionCost {
        name: "sort".into(),
        kind: FunctionKind::Own,
        source: None,
        inlined_into: Vec::new(),
        cost: cost.clone(),
        fired: fired.clone(),
    };
    let breakdown = Breakdown {
        functions: vec![function],
        loops: vec![LoopCost {
            function: "sort".into(),
            source,
            baseline_source: None,
            cost: cost.clone(),
            fired,
        }],
        outside_loops: cost.clone(),
        changed_code: cost.clone(),
        unchanged_code: cost,
        hot_code: Vec::new(),
    };
    Finding { breakdown: Some(Box::new(breakdown)), ..finding }
}

fn change(function: &str) -> Change {
    let site = Site {
        function: function.into(),
        file: Some("sort.c".into()),
        line: Some(12),
        baseline_count: 1,
        count: 0,
        baseline_choice: Some("width 4".into()),
        choice: None,
    };
    let code = CodeChange {
        baseline_bytes: 100,
        bytes: 104,
        function_counts: FunctionCounts { changed: 1, same: 8, ..FunctionCounts::default() },
        functions: vec![ChangedFunction { name: function.into(), baseline_bytes: Some(40), bytes: Some(44) }],
        functions_left_out: 0,
        triggers_left_out: 0,
        remarks_compared: true,
        statistics_compared: false,
    };
    Change { code, triggers: vec![Trigger { fired: unvectorized(), sites: vec![site], sites_left_out: 0 }] }
}

fn comment(builder: &ReportBuilder, function: &str, edit: impl Fn(&mut Report)) -> String {
    let mut report = builder.build();
    let changed = report.comparisons.iter().filter(|each| each.finding.verdict != Verdict::Identical);
    let changed = std::collections::HashSet::<_>::from_iter(changed.map(|each| each.kernel.clone()));
    for build in report.builds.clone().iter().filter(|build| build.variant != "base") {
        if changed.contains(&build.kernel) {
            report.add_change(build.name(), change(function));
        }
    }
    report.comparisons.iter_mut().for_each(|each| each.params.clear());
    if let Origin::User(plan) = &mut report.origin {
        plan.sweep.variants[1].flags = vec!["-O3".into(), "-fpass-plugin=/home/ada/pass.so".into()];
        plan.command = ["payoff", "run", "/home/ada/patch.toml"].map(str::to_owned).into();
    }
    edit(&mut report);
    pasting::markdown(super::describe(&report)).unwrap()
}

fn four(builder: ReportBuilder, [gain, loss, level]: [Finding; 3]) -> ReportBuilder {
    let results = [("zip", gain), ("db", Finding::identical()), ("lua", explained(loss)), ("png", level)];
    results.into_iter().fold(builder, |builder, (name, finding)| builder.kernel(name).at(1, finding))
}

#[test]
fn the_worst_comes_first_and_a_count_is_never_slower() {
    let time = CompileTime { ratio: 1.02, low: 1.011, high: 1.029, pairs_ns: vec![[100, 102]] };
    let sweep = ReportBuilder::new(1).code("changed", 104).compile_time(time);
    let sweep = four(sweep, [measured(1.04, 0.01), measured(0.9, 0.01), measured(0.88, 0.2)]);
    let sweep = four(sweep.target("rvv-256"), [1.1, 0.8, 1.001].map(counted));
    insta::assert_snapshot!(comment(&sweep, "sort", |_| ()));
}

#[test]
fn a_program_whose_sign_depends_on_placement_is_marked() {
    let placement = Some(Spread { least: 0.97, most: 1.08, sign_depends: true });
    let findings = [Finding { placement, ..measured(1.04, 0.01) }, measured(0.9, 0.01), measured(0.8, 0.01)];
    let page = comment(&four(ReportBuilder::new(1), findings), "sort", |_| ());
    assert!(page.contains("| faster (!) |") && !page.contains("slower (!)"), "{page}");
}

#[test]
fn an_estimate_of_compile_time_is_shown() {
    let sweep = four(ReportBuilder::new(1), [1.1, 0.8, 1.001].map(counted));
    let page = comment(&sweep, "sort", |report| {
        for build in report.builds.iter_mut().filter(|build| build.variant != "base") {
            let BuildOutcome::Built(built) = &mut build.outcome else { continue };
            built.compile_estimate = Some(CompileEstimate { ratio: 1.25, low: 1.125, high: 1.5, share: 0.5 });
        }
    });
    assert!(page.contains("+25.0% (+12.5% to +50.0%)"), "{page}");
}

#[test]
fn a_miscompile_is_the_headline() {
    let page = comment(
        &four(ReportBuilder::new(1), [measured(2.0, 0.01), measured(1.5, 0.01), wrong()]),
        "sort",
        |_| (),
    );
    let title = page.lines().next().unwrap();
    assert!(title.ends_with("`head` gives wrong results or crashes in 1 of 4 kernels: `png`"), "{page}");
}

#[test]
fn builds_alone_give_sizes_and_triggers_and_no_verdict() {
    let sweep = four(ReportBuilder::new(1), [1.1, 0.8, 1.001].map(counted));
    insta::assert_snapshot!(comment(&sweep, "a|`b`<i>@c", |report| report.comparisons.clear()));
}

#[test]
fn a_sweep_of_any_size_fits_and_keeps_its_worst_loss_and_its_mean() {
    for (programs, variants) in [(2000, 1), (5, 300)] {
        let mut sweep = ReportBuilder::new(1);
        for (variant, program) in
            (0..variants).flat_map(|variant| (0..programs).map(move |program| (variant, program)))
        {
            let loss = measured(if program == 3 { 0.5 } else { 0.9 }, 0.01);
            sweep = sweep.variant(&format!("v{variant}")).kernel(&format!("program-{program}")).at(1, loss);
        }
        let page = comment(&sweep, &"é".repeat(5000), |_| ());
        assert!(page.len() <= 65_536 && page.contains("+100% in `program-3`"), "{}", page.len());
        assert_eq!(page.matches("<details>").count(), page.matches("</details>").count());
        assert!(variants > 1 || page.contains("mean of all 2000"), "{page}");
    }
}

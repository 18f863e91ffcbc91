//! Sets one build's remarks and statistics against another's.

use std::path::Path;

use payoff_inventory::{FileNames, Function, Inventory, RemarkFormat, Remarks, Tallying};
use payoff_model::breakdown::Breakdown;
use payoff_model::change::{Bounds, Change, Fired, TriggerKind};
use serde_json::{Value, json};

/// `what` is such as `Passed licm Hoisted`, and `arguments` such as `UnrollCount=4`.
fn remark(what: &str, function: &str, line: u32, arguments: &str) -> String {
    let [kind, pass, name] = Vec::from_iter(what.split(' '))[..] else { panic!() };
    let argument =
        |text: &str| format!("  - {}'\n  - String:          ' more '\n", text.replace('=', ":     '"));
    format!(
        "--- !{kind}\nPass:            {pass}\nName:            {name}\n\
         DebugLoc:        {{ File: '/sweep/src/a.c', Line: {line}, Column: 3 }}\nFunction:        {function}\nArgs:\n{}...\n",
        String::from_iter(arguments.split_whitespace().map(argument))
    )
}

fn build(remarks: &[String], statistics: &[(&str, u64)]) -> Inventory {
    let names = FileNames::new(Path::new("/sweep"), Path::new(""));
    let mut tallying = Tallying::new(&names);
    tallying.add_remarks(&Remarks { format: RemarkFormat::Yaml, bytes: remarks.concat().into() }).unwrap();
    tallying.add_statistics(statistics.iter().map(|&(name, count)| (name.to_owned(), count)).collect());
    Inventory::unpack(&Inventory::new(0, Vec::new(), Some(tallying.finish())).pack().unwrap()).unwrap()
}

fn change(baseline: &Inventory, variant: &Inventory) -> Change {
    payoff_inventory::change(baseline, variant, Bounds::for_builds(1))
}

fn listed(change: &Change) -> Vec<String> {
    let fired = change.triggers.iter().map(|trigger| &trigger.fired);
    fired.map(|each| format!("{} {} {} {}", each.pass, each.name, each.baseline_count, each.count)).collect()
}

#[test]
fn a_cause_comes_before_its_consequences() {
    let hoisted = |line| remark("Passed licm Hoisted", "f", line, "");
    let (missed, own_miss) =
        (remark("Missed gvn Clobbered", "f", 9, ""), remark("Missed mine NoLoop", "f", 1, ""));
    let spills = remark("Missed regalloc SpillReloadCopies", "f", 1, "NumSpills=3");
    let baseline = [hoisted(2), missed.clone()];
    let mut variant = vec![hoisted(2), remark("Passed mine Rewritten", "f", 4, ""), own_miss, spills];
    variant.extend((5..30).map(hoisted).chain(vec![missed; 90]));
    variant.push(remark("Analysis asm-printer InstructionMix", "f", 1, "INST_ADD=2"));
    assert_eq!(
        listed(&change(&build(&baseline, &[]), &build(&variant, &[]))),
        [
            "mine Rewritten 0 1",
            "licm Hoisted 1 26",
            "mine NoLoop 0 1",
            "regalloc NumSpills 0 3",
            "gvn Clobbered 1 90"
        ]
    );
}

#[test]
fn the_spills_of_a_loop_count_once() {
    let spills = |inner: u64| {
        let at = |name: &str, line, count| {
            remark(
                &format!("Missed regalloc {name}"),
                "f",
                line,
                &format!("NumSpills={count} TotalSpillsCost=5.6e+03"),
            )
        };
        let loops = "LoopSpillReloadCopies";
        build(&[at(loops, 3, inner), at(loops, 2, inner + 1), at("SpillReloadCopies", 1, inner + 2)], &[])
    };
    assert_eq!(listed(&change(&spills(4), &spills(14))), ["regalloc NumSpills 6 16"]);
}

#[test]
fn a_rewrite_with_the_same_count_may_be_different_or_elsewhere() {
    let vectorized = |line, width: u8| {
        let arguments = format!("VectorizationFactor={width} InterleaveCount=2");
        build(&[remark("Passed loop-vectorize Vectorized", "_Z1fi", line, &arguments)], &[])
    };
    assert!(change(&vectorized(7, 4), &vectorized(7, 4)).triggers.is_empty());
    assert_eq!(
        listed(&change(&vectorized(7, 4), &vectorized(9, 4))),
        ["loop-vectorize VectorizedElsewhere 0 1"]
    );
    let wider = change(&vectorized(7, 4), &vectorized(7, 8));
    assert_eq!(listed(&wider), ["loop-vectorize VectorizedDifferently 0 1"]);
    let site = &wider.triggers[0].sites[0];
    assert_eq!((&*site.function, site.file.as_deref(), site.line), ("f(int)", Some("src/a.c"), Some(7)));
    assert_eq!(
        [&site.baseline_choice, &site.choice].map(|choice| choice.as_deref().unwrap()),
        ["width 4, interleave 2", "width 8, interleave 2"]
    );
}

#[test]
fn quoted_wrapped_and_missing_locations_are_read() {
    let yaml = "--- !Passed\nPass:            'my: pass'\nName:            N\n\
        DebugLoc:        { File: 'it''s, Line: 4.c', \n                   Line: 12, Column: 3 }\nFunction:        \"\\x01f\"\n\
        Args:\n  - String:          |\n      Function: no\n      ...\n...\n\
        --- !Passed\nPass:            'my: pass'\nName:            N\nFunction:        g\n...\n--- !Passed\nPass:  cut short";
    let found = change(&build(&[], &[]), &build(&[yaml.into()], &[]));
    assert_eq!(listed(&found), ["my: pass N 0 2"]);
    let places =
        found.triggers[0].sites.iter().map(|site| (&*site.function, site.file.as_deref(), site.line));
    assert_eq!(Vec::from_iter(places), [("f", Some("it's, Line: 4.c"), Some(12)), ("g", None, None)]);
}

#[test]
fn statistics_are_compared_only_between_compilers_that_are_alike() {
    let kept = |hoisted, files| {
        build(
            &[],
            &[
                ("asm-printer.EmittedInsts", 9),
                ("licm.NumHoisted", hoisted),
                ("file-search.NumLookups", files),
            ],
        )
    };
    let both = change(&kept(3, 1), &kept(5, 2));
    assert_eq!((listed(&both), both.code.statistics_compared), (vec!["licm NumHoisted 3 5".into()], true));
    assert_eq!(both.triggers[0].fired.kind, TriggerKind::Statistic);
    let one = change(&build(&[], &[]), &kept(5, 2));
    assert_eq!((one.triggers.len(), one.code.statistics_compared), (0, false));
    assert_eq!(
        listed(&change(&build(&[], &[]), &build(&[], &[("plugin.NumFired", 2)]))),
        ["plugin NumFired 0 2"]
    );
}

#[test]
fn what_is_left_out_is_counted() {
    let remarks = (0..120)
        .flat_map(|name| (1..=200).map(move |line| remark(&format!("Passed p N{name}"), "f", line, "")));
    let found = change(&build(&[], &[]), &build(&Vec::from_iter(remarks), &[]));
    assert_eq!((found.triggers.len(), found.code.triggers_left_out), (100, 20));
    assert_eq!(found.triggers.iter().map(|trigger| trigger.sites.len()).sum::<usize>(), 300);
    assert!(found.triggers.iter().all(|trigger| trigger.sites.len() + trigger.sites_left_out == 200));
}

#[test]
fn namesakes_are_matched_by_their_code() {
    let side = |functions: &[(&str, u64, u64)]| {
        let function = |&(name, bytes, hash): &(&str, u64, u64)| Function {
            symbol: name.into(),
            aliases: Vec::new(),
            name: name.into(),
            bytes,
            hash,
        };
        Inventory::new(0, functions.iter().map(function).collect(), None)
    };
    let found = change(
        &side(&[("init", 10, 1), ("init", 20, 2), ("padded", 30, 3), ("old", 5, 4)]),
        &side(&[("init", 20, 2), ("padded", 32, 3), ("new", 50, 5), ("init", 18, 6)]),
    );
    let functions = found.code.functions.iter().map(|each| (&*each.name, each.baseline_bytes, each.bytes));
    assert_eq!(
        Vec::from_iter(functions),
        [("new", None, Some(50)), ("init", Some(10), Some(18)), ("old", Some(5), None)]
    );
    let counts = found.code.function_counts;
    assert_eq!([counts.changed, counts.appeared, counts.vanished, counts.resized, counts.same], [1; 5]);
    assert!(!found.code.remarks_compared);
}

#[test]
fn a_remark_belongs_to_its_source_function_and_its_innermost_loop() {
    let row = |mut own: Value| {
        let cost =
            json!({ "changed": true, "share": 0.5, "baseline_value": 1, "value": 1, "verdict": "same" });
        own.as_object_mut().unwrap().extend(cost.as_object().unwrap().clone());
        own
    };
    let lines = |name: &str, line: u32, last: u32| {
        row(
            json!({ "name": name, "function": name, "kind": "own", "file": "src/a.c", "line": line, "last_line": last }),
        )
    };
    let mut breakdown: Breakdown = serde_json::from_value(json!({
        "functions": [lines("main", 20, 30), lines("inlined", 2, 10), lines("idle", 40, 50)],
        "loops": [lines("inlined", 3, 9), lines("inlined", 5, 6)],
        "outside_loops": row(json!({})), "changed_code": row(json!({})), "unchanged_code": row(json!({})),
    }))
    .unwrap();
    let variant = [
        remark("Passed loop-unroll PartialUnrolled", "main", 5, ""),
        remark("Passed licm Hoisted", "main.cold.1", 0, ""),
        remark("Missed regalloc LoopSpillReloadCopies", "main", 5, "NumSpills=2"),
        remark("Missed regalloc LoopSpillReloadCopies", "main", 8, "NumSpills=1"),
        remark("Missed regalloc LoopSpillReloadCopies", "main", 3, "NumSpills=3"),
        remark("Missed regalloc SpillReloadCopies", "main", 19, "NumSpills=7"),
    ];
    payoff_inventory::mark_fired(&build(&[], &[]), &build(&variant, &[]), &mut breakdown);
    let all =
        breakdown.functions.iter().map(|row| &row.fired).chain(breakdown.loops.iter().map(|row| &row.fired));
    let words = |fired: &Vec<Fired>| {
        Vec::from_iter(fired.iter().map(|each| format!("{} {}", each.name, each.count))).join(", ")
    };
    assert_eq!(
        Vec::from_iter(all.flatten().map(words)),
        ["Hoisted 1, NumSpills 7", "PartialUnrolled 1", "", "NumSpills 3", "PartialUnrolled 1, NumSpills 2"]
    );
}

//! Holds the table in `src/transform.rs` to what `plugin/Plugin.cpp` registers.

use std::collections::BTreeSet;
use std::fs;
use std::process::Output;

use payoff_passes::{Transform, opt_flags};

use crate::llvm::{Llvm, attempt};

fn optimize_an_empty_function(flags: &[String]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("empty.ll");
    fs::write(&input, "define void @empty() {\n  ret void\n}\n").unwrap();
    let mut opt = Llvm::chosen().tool("opt");
    attempt(
        opt.args(flags).args(["-passes=default<O2>", "-debug-pass-manager", "-disable-output"]).arg(input),
    )
}

#[test]
fn the_crate_and_the_plugin_know_the_same_names() {
    let mut flags = opt_flags(&Llvm::chosen().plugin(), &[]);
    flags.push("-payoff-transform=unheard-of".to_owned());
    let refusal = String::from_utf8(optimize_an_empty_function(&flags).stderr).unwrap();
    let (_, names) = refusal.split_once("expected one of ").expect(&refusal);

    let in_plugin: BTreeSet<_> = names.trim().split(", ").collect();
    let in_crate: BTreeSet<_> = Transform::all().map(|transform| transform.name()).collect();
    assert_eq!(in_plugin, in_crate, "plugin/Plugin.cpp (left) and src/transform.rs (right) disagree");
}

#[test]
fn every_form_runs_where_the_crate_says() {
    let plugin = Llvm::chosen().plugin();
    for transform in Transform::all() {
        let mut flags = opt_flags(&plugin, std::slice::from_ref(&transform));
        // The farm records every remark, which also runs the transform's survey.
        flags.push("-pass-remarks-output=-".to_owned());
        let output = optimize_an_empty_function(&flags);
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{transform}: {log}");

        let position = |pass| log.find(pass).unwrap_or_else(|| panic!("{transform}: {pass} did not run"));
        let is_earlier = position("TransformWithCleanup") < position("LoopVectorizePass");
        assert_eq!(is_earlier, transform.precedes_the_vectorizer(), "the placement of {transform}");
    }
}

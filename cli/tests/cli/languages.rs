//! Functions in LLVM IR and in Rust.

use serde_json::Value;

use crate::support::{Project, assert_contains, column};

/// Each comparison's function and verdict, and what was assumed.
fn compare(file: &str, text: &str, [base, head]: [&str; 2], code: i32) -> (String, String) {
    let project = Project::new();
    let sides = ["--base", base, "--head", head];
    let usual = ["compare", file, "--target", "x86-64", "--param", "n=999", "--format", "json"];
    let ran = project.write(file, text).payoff(&[&usual[..], &sides].concat()).exits(code);
    let report: Value = ran.json();
    let pairs = column(&report, "kernel").into_iter().zip(column(&report, "verdict"));
    let verdicts = pairs.map(|(kernel, verdict)| format!("{kernel} {verdict}").replace('"', ""));
    (Vec::from_iter(verdicts).join(", "), ran.stderr)
}

#[test]
fn two_pipelines_of_opt_are_compared_on_arrays_and_on_vectors() {
    let ir = "
define void @halve(float* noalias %values, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, float* %values, i64 %i
  %old = load float, float* %at
  %new = fmul float %old, 0.5
  store float %new, float* %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define <4 x i1> @below(<4 x i32> %a, <4 x i32> %b) {
  %slot = alloca [2 x <4 x i32>]
  store <4 x i32> %a, ptr %slot
  %second = getelementptr i32, ptr %slot, i64 1
  store i32 50, ptr %second
  %changed = load <4 x i32>, ptr %slot
  %kept = shufflevector <4 x i32> %changed, <4 x i32> %a, <4 x i32> <i32 0, i32 5, i32 2, i32 3>
  %less = icmp slt <4 x i32> %kept, %b
  ret <4 x i1> %less
}";
    let (verdicts, assumed) = compare("loops.ll", ir, ["opt-19 -S -passes=verify", "opt-22 -O3"], 0);
    assert_eq!(verdicts, "halve faster, below faster");
    assert_contains(&assumed, "result[4]");
}

#[test]
fn rust_functions_take_slices_and_have_their_results_checked() {
    let rust = "
type Sample = u16;
pub fn add(out: &mut [Sample; 64], n: usize, all: &Vec<Sample>) {
    for _ in 0..n { out.iter_mut().zip(all).for_each(|(sum, x)| *sum = sum.wrapping_add(*x)); }
}
pub fn last(text: &str, wanted: char) -> Option<(usize, bool)> {
    text.bytes().rposition(|c| c == wanted as u8).map(|place| (place, cfg!(debug_assertions)))
}
pub fn first<T: Copy>(all: &[T]) -> T { all[0] }";
    let (verdicts, assumed) = compare("slices.rs", rust, ["rustc", "rustc -C opt-level=3"], 1);
    assert!(verdicts.starts_with("add faster") && verdicts.contains("last wrong"), "{verdicts}");
    assert_contains(&assumed, "`first`: it is generic");
    assert!(!assumed.contains("crashed"), "{assumed}");
}

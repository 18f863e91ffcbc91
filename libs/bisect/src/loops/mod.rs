//! From one execution of a pass to a loop of the source.

mod assembly;
pub mod blame;
mod code_loop;
mod ir;

use payoff_toolchain::build::stages::{Pass, Scope};

pub use self::code_loop::CodeLoop;
use self::code_loop::differing;
use crate::listing::Listing;

/// One side's loops around some passes, in the functions that they ran on.
pub struct LoopChange {
    before: Vec<CodeLoop>,
    after: Vec<CodeLoop>,
    /// The header of the loop that the passes ran on, if there is just one.
    header: Option<String>,
}

fn loops(listings: &[Listing], is_wanted: &impl Fn(&str) -> bool) -> Vec<CodeLoop> {
    let of_module = |listing: &Listing| match listing {
        Listing::Ir(text) => ir::loops(text, is_wanted),
        Listing::Assembly { text, ir } => assembly::loops(text, &ir::loops(ir, is_wanted)),
    };
    listings.iter().flat_map(of_module).collect()
}

/// The variant's loops that the baseline has otherwise or not at all, and then the baseline's.
pub fn unlike([baseline, variant]: [&[Listing]; 2]) -> Vec<CodeLoop> {
    let [baseline, variant] = [baseline, variant].map(|listings| loops(listings, &|_| true));
    differing(&variant, &baseline).into_iter().chain(differing(&baseline, &variant)).cloned().collect()
}

/// Whether a source loop has the same code on both sides, wherever it has been inlined.
pub fn is_alike(one: &CodeLoop, sides: [&[Listing]; 2]) -> bool {
    !unlike(sides).iter().any(|each| each.start == one.start)
}

impl LoopChange {
    pub fn new(passes: &[&Pass], before: &[Listing], after: &[Listing]) -> Self {
        let is_wanted = |name: &str| {
            passes.iter().any(|pass| {
                pass.scope == Scope::Module || pass.scope.functions().iter().any(|own| own == name)
            })
        };
        let header = match passes {
            [Pass { scope: Scope::Loop { header, .. }, .. }] => Some(header.clone()),
            _ => None,
        };
        Self { before: loops(before, &is_wanted), after: loops(after, &is_wanted), header }
    }

    /// The loop that a loop pass ran on, unless its header has no name.
    pub fn unit(&self) -> Option<&CodeLoop> {
        self.before.iter().find(|each| Some(&each.header) == self.header.as_ref())
    }

    /// Those that were rewritten or removed, or else those that are new. Any that the other side's passes left just
    /// the same cannot make a difference.
    pub fn changed(&self, other_side: &Self) -> Vec<&CodeLoop> {
        let mut changed = differing(&self.before, &self.after);
        if changed.is_empty() {
            changed = differing(&self.after, &self.before);
        }
        let unlike =
            [differing(&self.after, &other_side.after), differing(&other_side.after, &self.after)].concat();
        let is_among = |loops: &[CodeLoop], one: &CodeLoop| {
            loops.iter().any(|each| each.source_loop() == one.source_loop())
        };
        changed.retain(|one| {
            !is_among(&other_side.before, one)
                || unlike.iter().any(|each| each.source_loop() == one.source_loop())
        });
        changed
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use payoff_inventory::FileNames;
    use payoff_model::finding::Finding;

    use super::blame::{Blame, Costs};
    use super::*;

    /// A nest at lines 2 and 3, and then a loop at line 5 that only its branch places.
    fn function([entry, outer, inner, last]: [&str; 4]) -> [Listing; 1] {
        [Listing::Ir(format!(
            r#"define void @f(i1 %c) !dbg !1 {{
  %1 = {entry} i32 1, 2
  br label %outer

outer:
  %2 = {outer} i32 1, 2
  br label %"in ner"

"in ner":
  %3 = {inner} i32 1, 2
  br i1 %c, label %"in ner", label %4, !dbg !9, !llvm.loop !13

4:
  switch i1 %c, label %last [
    i1 0, label %outer
  ], !llvm.loop !12

last:
  %5 = {last} i32 1, 2
  br i1 %c, label %last, label %end, !dbg !5

end:
  ret void
}}
!0 = !DIFile(filename: "./caf\C3\A9.c", directory: ".")
!1 = distinct !DISubprogram(name: "f", scope: !0, file: !0, line: 1)
!2 = !DILocation(line: 2, column: 3, scope: !1)
!3 = !DILocation(line: 3, column: 5, scope: !1)
!5 = !DILocation(line: 5, column: 3, scope: !1)
!9 = !DILocation(line: 9, scope: !1)
!12 = distinct !{{!12, !2}}
!13 = distinct !{{!13, !3, !9}}
"#
        ))]
    }

    fn change(scope: Scope, after: [&str; 4]) -> LoopChange {
        let pass = Pass { name: "p".into(), class: "P".into(), scope };
        LoopChange::new(&[&pass], &function(["add"; 4]), &function(after))
    }

    fn blamed(variant: [&str; 4], baseline: [&str; 4]) -> String {
        let ([own, other], step) =
            ([variant, baseline].map(|after| change(Scope::Module, after)), Finding::identical());
        Blame::of_changed(
            &own.changed(&other),
            Costs([&step; 2]),
            &FileNames::new(Path::new("/p"), Path::new("")),
        )
        .text
    }

    #[test]
    fn the_innermost_changed_loop_is_named_by_its_start() {
        let idle = ["add"; 4];
        assert_eq!(blamed(["mul", "mul", "mul", "add"], idle), "  loop: café.c:3 in f\n");
        assert_eq!(blamed(["add", "mul", "add", "add"], idle), "  loop: café.c:2 in f\n");
        assert_eq!(blamed(["mul", "add", "add", "add"], idle), "  no loop is to blame: none was changed\n");
        assert!(
            blamed(["add", "add", "mul", "mul"], idle).ends_with(":\n    café.c:3 in f\n    café.c:5 in f\n")
        );
    }

    #[test]
    fn a_loop_that_both_sides_change_alike_is_not_to_blame() {
        assert_eq!(
            blamed(["add", "add", "mul", "mul"], ["add", "add", "mul", "add"]),
            "  loop: café.c:5 in f\n"
        );
    }

    #[test]
    fn a_loop_pass_is_known_by_its_header() {
        let change = change(Scope::Loop { function: "f".into(), header: "outer".into() }, ["mul"; 4]);
        assert_eq!(change.unit().unwrap().start.as_ref().unwrap().line, 2);
    }
}

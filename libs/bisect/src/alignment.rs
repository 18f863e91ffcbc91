//! Lines up the passes of two pipelines.

use indexmap::IndexSet;
use payoff_toolchain::build::stages::{Pass, Scope};
use similar::{Algorithm, DiffTag};

/// LTO adds a number to a static function's symbol, which differs between the sides.
fn identity(pass: &Pass) -> (&str, Vec<&str>, Option<&str>) {
    let stems = pass.scope.functions().iter().filter_map(|symbol| symbol.split('.').next());
    let header = if let Scope::Loop { header, .. } = &pass.scope { Some(header.as_str()) } else { None };
    (&pass.class, stems.collect(), header)
}

/// The limits at which both pipelines have done the same work. Where neither list shows
/// which of its passes answers to the other's, the whole stretch is one step.
pub fn stops(passes: &[Vec<Pass>; 2]) -> Vec<[usize; 2]> {
    let mut known = IndexSet::new();
    let [baseline, variant] = passes
        .each_ref()
        .map(|list| Vec::from_iter(list.iter().map(|pass| known.insert_full(identity(pass)).0)));
    let mut stops = vec![[0, 0]];
    for operation in similar::capture_diff_slices(Algorithm::Myers, &baseline, &variant) {
        let ((tag, old, new), [left, right]) = (operation.as_tag_tuple(), stops[stops.len() - 1]);
        let first = if tag == DiffTag::Replace { old.len().max(new.len()) } else { 1 };
        stops.extend(
            (first..=old.len().max(new.len()))
                .map(|step| [left + step.min(old.len()), right + step.min(new.len())]),
        );
    }
    stops
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_are_matched_by_class_however_they_are_named() {
        let list = |classes: &str, prefix: &str| {
            let pass = |class: char| Pass {
                name: format!("{prefix}{class}"),
                class: class.into(),
                scope: Scope::Module,
            };
            Vec::from_iter(classes.chars().map(pass))
        };
        assert_eq!(
            stops(&[list("abxyc", "old"), list("anbzc", "new")]),
            [[0, 0], [1, 1], [1, 2], [2, 3], [4, 4], [5, 5]]
        );
    }
}

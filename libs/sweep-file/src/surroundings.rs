//! What a sweep file's sections are lowered with.

use std::path::Path;

use payoff_model::arch::Arch;

pub struct Surroundings<'a> {
    /// The sweep file's.
    pub folder: &'a Path,
    /// What `native` means.
    pub host: Arch,
    /// Is told of each step that takes long.
    pub note: &'a dyn Fn(&str),
}

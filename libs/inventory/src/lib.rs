//! Lists what a build made and what its compiler said, and sets one build's list against another's.

mod code;
mod names;

pub use self::code::{Function, functions};
pub use self::names::{FileNames, readable_name};

//! From costs by address to the cost of each function and source loop; `docs/profiles.md` gives the reasoning.
//!
//! A builder appends a [`CodeMap`] to a program's first executable. A runner, which may have neither the sources nor
//! LLVM, opens each side as an [`Executable`], and gives what it counted or sampled to [`break_down`].

mod attribution;
mod changes;
mod code_map;
mod executable;
mod frames;
mod hot_code;
mod judging;
mod listing;
mod loop_table;
mod rows;
mod source;
mod symbols;
mod tally;

pub use self::code_map::CodeMap;
pub use self::executable::Executable;
pub use self::judging::{DOUBTED_CYCLES, Precision, judge};
pub use self::rows::break_down;
pub use self::symbols::{OWN_SECTION, Symbols};
pub use self::tally::{Place, Tally};

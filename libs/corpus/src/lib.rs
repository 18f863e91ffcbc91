//! The corpus: real programs that ship with payoff, one for each folder of `corpus/`.
//!
//! Only our own files are embedded. A program's sources are downloaded when it is first used.

mod archive;
mod manifest;
mod program;

pub use self::manifest::{Crate, Kind, Manifest};
pub use self::program::CorpusProgram;

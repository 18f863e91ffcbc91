//! Reads compilers' commands as people write them in reports, and works out what they are to run on.

mod command;
mod hints;
mod riscv;
mod targets;

pub use self::command::Command;
pub use self::targets::targets;

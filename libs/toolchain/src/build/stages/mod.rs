//! Compiles up to a chosen pass, or only as far as objects, for a bisection.

mod build;
mod linker;
mod module;
mod pass_list;
mod pipeline;

pub use self::build::Build;
pub use self::linker::Linker;
pub use self::module::{Form, Module, code_hash, merge};
pub use self::pass_list::{Pass, Scope};
pub use self::pipeline::{NO_LIMIT, Pipeline};
pub use super::debug_text::{strip_assembly, strip_ir};

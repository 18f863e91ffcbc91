//! The parts of the compiler whose passes are searched.

mod back_end;
mod link_time;
mod optimizer;
mod stage;

pub use self::back_end::BackEnd;
pub use self::link_time::LinkTime;
pub use self::optimizer::Optimizer;
pub use self::stage::{ROLES, Scratch, Stage, bitcode, both, newer};

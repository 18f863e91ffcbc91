//! Lists what a build made and what its compiler said, and sets one build's list against another's.

mod change;
mod code;
mod fired;
mod inventory;
mod names;
mod remarks;
mod tally;
mod triggers;

pub use self::change::change;
pub use self::code::{Function, functions};
pub use self::fired::mark_fired;
pub use self::inventory::Inventory;
pub use self::names::{FileNames, readable_name};
pub use self::remarks::{RemarkFormat, Remarks};
pub use self::tally::{Tally, Tallying};

//! The two promises to users of the release 77b4993: their programs keep working, and what they stored opens whole.
//!
//! `binaries` runs that release itself. The others read what it left in `cli/tests/released/`,
//! which `scripts/make-released-fixture` makes.

mod binaries;
mod corrections;
mod fixture;
mod inputs;
mod likeness;
mod stored;

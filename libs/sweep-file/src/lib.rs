//! Reads a sweep file, and lowers it to a plan. Start at [`load::LoadedSweep::load`].

mod google;
pub mod load;
pub mod lower;
mod mistake;
mod programs;
pub mod shipped;
mod suite;
pub mod syntax;

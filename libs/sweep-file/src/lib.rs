//! Reads a sweep file, and lowers it to a plan. Start at [`load::LoadedSweep::load`].

mod corpus;
mod google;
pub mod load;
mod lower;
mod mistake;
mod narrowing;
mod patterns;
mod programs;
mod project;
pub mod shipped;
mod suite;
mod surroundings;
pub mod syntax;

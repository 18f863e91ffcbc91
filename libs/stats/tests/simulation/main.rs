//! Seeded simulations of the statistics, on noise that breaks simpler methods.

mod budget;
mod machine;
mod programs;
mod search;
mod series;
mod verdicts;

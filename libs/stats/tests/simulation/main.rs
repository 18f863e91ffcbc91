//! Seeded simulations of the statistics, on noise that breaks simpler methods.

mod budget;
mod machine;
mod search;
mod series;
mod verdicts;

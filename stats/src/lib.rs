//! From raw samples to verdicts. Nothing here does I/O; `docs/method.md` gives the reasoning.

pub mod budget;
pub mod calibration;
pub mod crossover;
pub mod matching;
mod moments;
pub mod sequential;
mod speedup;
mod spread;
pub mod summary;
pub mod verdict;

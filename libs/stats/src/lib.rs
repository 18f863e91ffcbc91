//! From raw samples to verdicts. Nothing here does I/O; `docs/method.md` gives the reasoning.

pub mod budget;
pub mod calibration;
pub mod change_points;
pub mod compile_estimate;
pub mod crossover;
pub mod history;
pub mod mean;
pub mod model_check;
mod moments;
pub mod paired;
pub mod probes;
pub mod processes;
pub mod recovery;
pub mod reruns;
pub mod scouting;
pub mod sequential;
pub mod shares;
mod speedup;
mod spread;

pub mod verdict;

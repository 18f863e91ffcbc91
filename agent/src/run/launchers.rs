use payoff_model::run::RunJob;

use super::process::Launcher;

/// The two sides of a comparison, ready to start.
pub struct Launchers<'a> {
    pub job: &'a RunJob,
    pub baseline: Launcher<'a>,
    pub variant: Launcher<'a>,
}

use anyhow::Result;
use payoff_model::run::RunJob;

use super::launcher::Launcher;
use super::process::Process;

/// The two sides of a comparison, ready to start.
pub struct Launchers<'a> {
    pub job: &'a RunJob,
    pub baseline: Launcher<'a>,
    pub variant: Launcher<'a>,
}

impl Launchers<'_> {
    /// The baseline and the variant, in their first layouts.
    pub fn start_both(&self) -> Result<[Process<'_>; 2]> {
        Ok([self.baseline.start(0, 0)?, self.variant.start(0, 0)?])
    }
}

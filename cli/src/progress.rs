//! A sweep's progress on stderr: a bar on a terminal, and anywhere, what the sweep is waiting for.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use payoff_client::observer::Observer;
use payoff_proto::v1::Progress;

pub struct Terminal;

impl Observer for Terminal {
    fn note(&self, line: &str) {
        eprintln!("{line}");
    }

    fn follow(&self, sweep: i64) -> Box<dyn Fn(&Progress)> {
        let display = ProgressDisplay::new(sweep);
        Box::new(move |progress| display.show(progress))
    }
}

struct ProgressDisplay {
    bar: ProgressBar,
    waiting: Mutex<Vec<String>>,
}

impl ProgressDisplay {
    fn new(sweep: i64) -> Self {
        let style = ProgressStyle::with_template("sweep {prefix}: {msg} {wide_bar} {pos}/{len} {elapsed}")
            .expect("a valid template");
        let bar = ProgressBar::new(0)
            .with_style(style)
            .with_prefix(sweep.to_string())
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_secs(1));
        Self { bar, waiting: Mutex::default() }
    }

    fn show(&self, progress: &Progress) {
        let (doing, done, all) = if progress.builds_done < progress.builds {
            ("building", progress.builds_done, progress.builds)
        } else if progress.resampling > 0 {
            ("resampling the undecided", progress.comparisons - progress.resampling, progress.comparisons)
        } else {
            ("comparing", progress.comparisons_done, progress.comparisons)
        };
        self.bar.set_length(all);
        self.bar.set_position(done);
        self.bar.set_message(doing);
        let mut said = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        for obstacle in progress.waiting.iter().filter(|obstacle| !said.contains(obstacle)) {
            self.bar.suspend(|| eprintln!("waiting: {obstacle}"));
        }
        said.clone_from(&progress.waiting);
    }
}

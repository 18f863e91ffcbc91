//! A sweep's progress on stderr: a bar on a terminal, a line now and then in a log, and in both, what the sweep is waiting for.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use payoff_client::observer::Observer;
use payoff_model::report::State;
use payoff_proto::v1::Progress;

/// A shorter run logs nothing.
const FIRST_LINE: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_mins(1);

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

/// When a log gets its next line. The gaps grow with the run.
struct LogSchedule(Cell<Duration>);

impl LogSchedule {
    fn new() -> Self {
        Self(Cell::new(FIRST_LINE))
    }

    fn is_due(&self, elapsed: Duration) -> bool {
        let is_due = elapsed >= self.0.get();
        if is_due {
            self.0.set(elapsed + elapsed.min(LONGEST_SILENCE));
        }
        is_due
    }
}

struct ProgressDisplay {
    /// It hides itself where stderr is not a terminal.
    bar: ProgressBar,
    log: LogSchedule,
    said: RefCell<HashSet<String>>,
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
        Self { bar, log: LogSchedule::new(), said: RefCell::default() }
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
        let elapsed = Duration::from_secs(self.bar.elapsed().as_secs());
        if self.bar.is_hidden() && progress.state == State::Running.as_str() && self.log.is_due(elapsed) {
            let (sweep, elapsed) = (self.bar.prefix(), humantime::format_duration(elapsed));
            eprintln!("sweep {sweep}: {doing}, {done} of {all} done after {elapsed}");
        }
        // Each is said once, since a sweep that takes turns with another waits again and again.
        let mut said = self.said.borrow_mut();
        for obstacle in progress.waiting.iter().filter(|&obstacle| said.insert(obstacle.clone())) {
            self.bar.suspend(|| eprintln!("waiting: {obstacle}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_silent_at_first_and_then_gets_at_least_a_line_a_minute() {
        let log = LogSchedule::new();
        let due = (0..300).filter(|&second| log.is_due(Duration::from_secs(second)));
        assert_eq!(Vec::from_iter(due), [10, 20, 40, 80, 140, 200, 260]);
    }
}

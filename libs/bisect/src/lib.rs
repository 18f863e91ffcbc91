//! Finds the compiler, commit or pass behind a comparison that is slower, faster or wrong.

mod alignment;
mod bisection;
mod conclusion;
mod culprit;
mod effect;
mod hot_code;
mod listing;
mod loops;
mod pass_search;
mod passes;
mod request;
mod revisions;
mod search;
mod stages;

use anyhow::Result;
use payoff_client::farm::Farm;
use payoff_client::observer::Observer;
use payoff_model::report::{Comparison, Report};

use self::bisection::Bisection;
pub use self::bisection::Earlier;
pub use self::conclusion::Conclusion;
pub use self::effect::predicate;
pub use self::request::{Candidates, Commits, Selection};
use self::revisions::Revisions;

/// Each step is a sweep on `farm`. An interrupted search resumes when it is asked for again.
pub async fn bisect(
    report: &Report,
    comparison: &Comparison,
    candidates: &Candidates,
    earlier: Earlier,
    farm: &Farm,
    observer: &dyn Observer,
) -> Result<Conclusion> {
    let mut bisection = Bisection::open(report, comparison, candidates, earlier, farm, observer)?;
    let conclusion = match candidates {
        Candidates::Passes => Box::pin(passes::search(&mut bisection, &comparison.finding)).await?,
        Candidates::Toolchains(names) => {
            revisions::search(&Revisions::of_toolchains(names)?, &mut bisection).await?
        }
        Candidates::Commits(commits) => {
            revisions::search(&Revisions::of_commits(commits, &bisection)?, &mut bisection).await?
        }
    };
    bisection.close()?;
    Ok(conclusion)
}

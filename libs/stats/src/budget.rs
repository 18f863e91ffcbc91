//! Shares a sweep's machine time among its measured comparisons.

use payoff_model::finding::Verdict;

/// What each comparison adds to the budget when the user sets none.
pub const DEFAULT_SHARE_NS: u64 = 800_000_000;
/// A small sweep has few others to borrow time from.
const SMALLEST_DEFAULT_NS: u64 = 3_000_000_000;
/// A slow kernel adds the cost of this many rounds instead, if that is more.
const DEFAULT_ROUNDS: u64 = 8;
/// Among other comparisons it adds no more than this, since those that end early leave their time to the rest.
const LARGEST_SHARE_NS: u64 = 15_000_000_000;

/// What one measured comparison has used, and wants.
#[derive(Clone, Copy, Debug)]
pub struct Account {
    pub id: i64,
    pub spent_ns: u64,
    pub rounds: u64,
    pub next_look_ns: Option<u64>,
    pub verdict: Verdict,
    /// The random part of its interval.
    pub random: f64,
}

impl Account {
    /// Its claim on more time: how wide it is, and far more if it has no verdict.
    fn need(&self) -> f64 {
        const UNDECIDED: f64 = 4.0;
        let weight = if self.verdict == Verdict::Inconclusive { UNDECIDED } else { 1.0 };
        // A few rounds can give an absurd width, and a clock that is too coarse can give none.
        weight * self.random.clamp(0.0001, 0.2)
    }
}

/// The time for a comparison's first job, when at most `family` share the budget.
pub fn first_allowance(budget_ns: Option<u64>, family: usize) -> u64 {
    budget_ns.map_or(DEFAULT_SHARE_NS, |budget| budget / family as u64)
}

fn default_budget(accounts: &[Account]) -> u64 {
    let shares = accounts
        .iter()
        .map(|account| DEFAULT_SHARE_NS.max(account.spent_ns / account.rounds.max(1) * DEFAULT_ROUNDS));
    let together: u64 = shares.clone().map(|share| share.min(LARGEST_SHARE_NS)).sum();
    shares.fold(together.max(SMALLEST_DEFAULT_NS), u64::max)
}

/// Gives what is left to the comparisons that want it. Those whose next look removes most variance for its cost
/// come first, and any time beyond those looks is shared by need.
/// Returns an id and an allowance for each one that goes on.
pub fn grants(budget_ns: Option<u64>, accounts: &[Account]) -> Vec<(i64, u64)> {
    let budget = budget_ns.unwrap_or_else(|| default_budget(accounts));
    let mut left = budget.saturating_sub(accounts.iter().map(|account| account.spent_ns).sum());
    let mut wishes =
        Vec::from_iter(accounts.iter().filter_map(|account| Some((account, account.next_look_ns?))));
    let worth = |&(account, cost): &(&Account, u64)| account.need().powi(2) / cost.max(1) as f64;
    wishes.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    wishes.retain(|&(_, cost)| left.checked_sub(cost).inspect(|&rest| left = rest).is_some());
    let needs: f64 = wishes.iter().map(|(account, _)| account.need()).sum();
    let bonus = |account: &Account| (left as f64 * (account.need() / needs)) as u64;
    wishes.into_iter().map(|(account, cost)| (account.id, cost + bonus(account))).collect()
}

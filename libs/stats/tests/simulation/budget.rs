use payoff_model::finding::Verdict;
use payoff_stats::budget::{Account, DEFAULT_SHARE_NS, grants};

fn account(id: i64, spent_ns: u64, next_look_ns: Option<u64>) -> Account {
    Account { id, spent_ns, rounds: 4, next_look_ns, verdict: Verdict::Inconclusive, random: 0.02 }
}

#[test]
fn what_is_left_goes_to_the_undecided_that_can_use_it() {
    let accounts =
        [account(1, 10, None), account(2, 10, Some(30)), account(3, 10, Some(20)), account(4, 10, Some(500))];
    assert_eq!(grants(Some(100), &accounts), [(3, 25), (2, 35)]);
    assert_eq!(grants(Some(59), &accounts), []);
    assert_eq!(grants(Some(1), &accounts), []);
}

#[test]
fn the_default_budget_grows_for_a_slow_kernel() {
    let slow = 10 * DEFAULT_SHARE_NS;
    assert_eq!(grants(None, &[account(1, slow, Some(slow / 2))]), [(1, slow)]);
}

#[test]
fn a_program_gets_eight_rounds_alone_and_fifteen_seconds_among_others() {
    const SECOND: u64 = 1_000_000_000;
    let program = |id| account(id, 12 * SECOND, Some(5 * SECOND));
    assert_eq!(grants(None, &[program(1)]), [(1, 12 * SECOND)]);
    assert_eq!(grants(None, &[program(1), program(2)]), [(1, 6 * SECOND)]);
}

#[test]
fn a_verdict_comes_before_a_narrower_interval() {
    let decided = Account { verdict: Verdict::Faster, ..account(1, 10, Some(20)) };
    assert_eq!(grants(Some(60), &[decided, account(2, 10, Some(30))]), [(2, 40)]);
}

#[test]
fn the_wider_interval_comes_first_and_gets_more() {
    let wide = Account { random: 0.06, ..account(2, 10, Some(30)) };
    assert_eq!(grants(Some(60), &[account(1, 10, Some(20)), wide]), [(2, 40)]);
    assert_eq!(grants(Some(471), &[account(1, 10, Some(20)), wide]), [(2, 330), (1, 120)]);
}

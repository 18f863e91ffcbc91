mod properties;
mod series;

use payoff_model::evidence::Evidence;
use payoff_model::regression::Triage;

use self::series::Series;
use super::Decision;

/// A counted series. Each line is "KERNEL TARGET COSTS", with a digit for its cost at each of the revisions
/// 1, 2, 3... A `.` was not run, and an `x` failed.
fn counted(lines: &[&str]) -> Series {
    let mut series = Series::new(Evidence::Counted);
    series.add_lines(lines);
    series
}

#[test]
fn rises_that_one_revision_explains_are_one_regression() {
    for (lines, expected) in [
        (&["k a 1111", "k b 2211"][..], ""),
        (&["k a 1122", "j a 3355"], "1 open 2-3 of 2"),
        (&["k a 1112", "j a 1122"], "1 open 2-3 of 1, 2 open 3-4 of 1"),
        (&["k a 1..2"], "1 open 1-4 of 1"),
        (&["k a 1.1.2.2", "k b 1..2..2", "k c 1....2."], "1 open 3-4 of 3"),
        (&["k a 11xx", "k b 11xx", "j a 1122"], "1 open 2-3 of 2, 2 open 2-3 of 1"),
        (&["k a 1x1x"], "1 closed 1-2 of 1, 2 open 3-4 of 1"),
        (&["k a xx11"], ""),
    ] {
        assert_eq!(counted(lines).to_string(), expected, "{lines:?}");
    }
}

#[test]
fn a_mute_or_a_closing_covers_the_same_test_by_the_same_amount_and_no_more() {
    for state in [Triage::Muted, Triage::Closed] {
        for (later, expected) in [
            ("k b 4455", "1 HIDDEN 2-3 of 2"),
            ("k b 4488", "1 HIDDEN 2-3 of 1, 2 open 2-3 of 1"),
            ("j b 4455", "1 HIDDEN 2-3 of 1, 2 open 2-3 of 1"),
            ("k b 44xx", "1 HIDDEN 2-3 of 1, 2 open 2-3 of 1"),
            ("k a ....6", "1 HIDDEN 2-3 of 1, 2 open 4-5 of 1"),
            ("k a ..99", "1 open 2-3 of 1"),
        ] {
            let mut series = counted(&["k a 4455"]);
            series.set(1, state);
            series.add_lines(&[later]);
            assert_eq!(series.to_string(), expected.replace("HIDDEN", state.as_str()), "{later}");
        }
    }
}

#[test]
fn a_link_stays_with_the_rise_that_it_was_about() {
    let mut series = counted(&["k a 1.....2"]);
    series.set(1, Triage::Acknowledged);
    series.add_lines(&["j a 1222222", "i a 1222222", "h a 1111122"]);
    assert_eq!(series.to_string(), "1 acknowledged 1-2 of 3, 2 open 5-6 of 1");
    series.add_lines(&["k a ....1"]);
    assert_eq!(series.to_string(), "1 acknowledged 5-6 of 2, 2 closed 5-6 of 0, 3 open 1-2 of 2");
    assert_eq!(series.last_news(2), "closed: it is part of regression 1");
    let refusal = series.decide(2, &Decision { bug: Some("7".into()), ..Decision::default() }).unwrap_err();
    assert!(refusal.to_string().contains("part of regression 1"), "{refusal}");
}

#[test]
fn a_regression_that_turns_out_to_be_two_gives_both_its_state_and_link() {
    let mut series = counted(&["k a 1..2", "j a 1..2"]);
    series.set(1, Triage::Acknowledged);
    series.add_lines(&["k a .11", "j a .22"]);
    assert_eq!(series.to_string(), "1 acknowledged 3-4 of 1, 2 acknowledged 1-2 of 1");
    assert_eq!(series.case(2).bug, series.case(1).bug);
    assert_eq!(series.last_news(2), "raised: split from regression 1");
}

#[test]
fn it_closes_when_its_own_rise_is_reverted_and_opens_for_a_line_that_is_not() {
    let mut series = counted(&["k a 445588"]);
    series.add_lines(&["k a ......7"]);
    assert_eq!(series.to_string(), "1 closed 2-3 of 1, 2 open 4-5 of 1");
    assert_eq!(series.last_news(1), "closed: every line had recovered by 7");
    series.add_lines(&["k b 4455"]);
    assert_eq!(series.to_string(), "1 open 2-3 of 2, 2 open 4-5 of 1");
}

#[test]
fn a_rise_that_reruns_explain_away_waits_for_a_person() {
    for (is_seen, expected) in [(false, "1 open 1-2 of 1"), (true, "1 acknowledged 1-2 of 1")] {
        let mut series = counted(&["k a 122"]);
        if is_seen {
            series.set(1, Triage::Acknowledged);
        }
        series.add_lines(&["k a 2", "k a 2"]);
        assert_eq!(series.to_string(), expected);
        series.set(1, Triage::Closed);
        assert_eq!(series.to_string(), "1 closed 1-2 of 1");
    }
}

#[test]
fn a_decision_that_would_lose_something_is_refused() {
    let state = |state| Decision { state: Some(state), ..Decision::default() };
    for (decision, why) in [
        (state(Triage::Closed), "needs a reason"),
        (Decision { reason: Some(" ".into()), ..state(Triage::Closed) }, "needs a reason"),
        (Decision { reason: Some("noise".into()), ..Decision::default() }, "goes with a change of state"),
        (Decision { lines_seen: Some(1), ..state(Triage::Muted) }, "has gained 1 line"),
        (Decision { bug: Some("a\0b".into()), ..Decision::default() }, "a bug's link is 1 to 200"),
    ] {
        let refusal = counted(&["k a 12", "j a 12"]).decide(1, &decision).unwrap_err();
        assert!(refusal.to_string().contains(why), "{refusal}");
    }
}

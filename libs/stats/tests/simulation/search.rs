use payoff_model::finding::Verdict;
use payoff_model::param::{Axis, Point, Range, Value};
use payoff_stats::crossover::{Line, lines};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn search(range: &Range, mut verdict: impl FnMut(f64) -> Verdict) -> Line {
    let mut results = Vec::new();
    let mut values = Axis::Search(range.clone()).first_values();
    loop {
        for value in values {
            let verdict = verdict(value.number().unwrap());
            results.push((Point::from([("n".to_owned(), value)]), verdict));
        }
        let line = lines("n", results.iter().map(|(point, verdict)| (point, *verdict))).remove(0);
        values = line.refine(range);
        if values.is_empty() {
            return line;
        }
    }
}

fn brackets(line: &Line) -> Vec<(f64, f64)> {
    line.crossovers().iter().map(|flip| (flip.low.number().unwrap(), flip.high.number().unwrap())).collect()
}

const SIZES: Range = Range { from: Value::Int(1), to: Value::Int(4096), steps: 9 };

#[test]
fn any_single_flip_is_bracketed_tightly_with_few_points() {
    for flip in (2..=4096).step_by(7).map(f64::from) {
        let line = search(&SIZES, |n| if n < flip { Verdict::Slower } else { Verdict::Faster });
        let [(low, high)] = brackets(&line)[..] else { panic!("{line:?}") };
        assert!(
            low < flip && flip <= high && (high - low <= 1.0 || high / low < 1.04),
            "{flip}: {low} to {high}"
        );
        assert!(line.verdicts.len() <= 16);
    }
}

#[test]
fn floats_are_searched_too_and_undecided_points_widen_the_bracket() {
    let shares = Range { from: Value::Int(0), to: Value::Float(1.0), steps: 9 };
    let line = search(&shares, |taken| match taken {
        ..0.3 => Verdict::Slower,
        ..0.4 => Verdict::Inconclusive,
        _ => Verdict::Faster,
    });
    let [(low, high)] = brackets(&line)[..] else { panic!("{line:?}") };
    assert!((0.295..0.3).contains(&low) && (0.4..0.405).contains(&high), "{low} to {high}");
}

#[test]
fn chaos_ends_within_the_stated_number_of_points() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..50 {
        let line = search(&SIZES, |_| Verdict::ALL[random.random_range(0..4)]);
        assert!(line.verdicts.len() <= SIZES.most_points());
        assert!(line.verdicts.is_sorted_by(|a, b| a.0.number() < b.0.number()));
    }
}

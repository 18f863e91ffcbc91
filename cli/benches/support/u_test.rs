//! The exact Mann-Whitney U test, which is how Google Benchmark's comparison script decides.

use payoff_model::finding::{Finding, Verdict};

/// The chance of each U, from 0 to `m * n`, when two samples of those sizes are alike.
fn null_distribution(m: usize, n: usize) -> Vec<f64> {
    // The coefficients of the Gaussian binomial: a product of (1 - q^(n + i)) / (1 - q^i).
    let mut ways = vec![0.0; m * n + 1];
    ways[0] = 1.0;
    for i in 1..=m {
        for u in (n + i..ways.len()).rev() {
            ways[u] -= ways[u - n - i];
        }
        for u in i..ways.len() {
            ways[u] += ways[u - i];
        }
    }
    let total: f64 = ways.iter().sum();
    ways.iter().map(|count| count / total).collect()
}

/// The test at 5%, with the Hodges-Lehmann interval that belongs to it.
pub fn judge(before: &[f64], after: &[f64]) -> Finding {
    let mut ratios: Vec<_> =
        before.iter().flat_map(|before| after.iter().map(move |after| before / after)).collect();
    ratios.sort_by(f64::total_cmp);
    let mut tail = 0.0;
    let rejected = null_distribution(before.len(), after.len()).into_iter().take_while(|chance| {
        tail += chance;
        tail <= 0.025
    });
    let outermost = rejected.count() - 1;
    let (low, high) = (ratios[outermost], ratios[ratios.len() - 1 - outermost]);
    let verdict = match (low > 1.0, high < 1.0) {
        (true, _) => Verdict::Faster,
        (_, true) => Verdict::Slower,
        _ => Verdict::Inconclusive,
    };
    Finding {
        speedup: Some(ratios[ratios.len() / 2]),
        low: Some(low),
        high: Some(high),
        ..Finding::bare(verdict)
    }
}

//! A run's outcome on the wire, with its samples packed.

use payoff_model::run::RunOutcome;
use payoff_model::sample::{Lane, Pair, Samples};
use prost::Message;
use tonic::Status;

use crate::{document, v1};

/// Neighbouring blocks take nearly the same time, so a difference fits in a byte or two.
fn differences(times: &[u64]) -> Vec<i64> {
    let step =
        |last: &mut u64, &time: &u64| Some(time.wrapping_sub(std::mem::replace(last, time)).cast_signed());
    times.iter().scan(0, step).collect()
}

fn times(differences: &[i64]) -> Vec<u64> {
    let step = |time: &mut u64, &difference: &i64| {
        *time = time.wrapping_add_signed(difference);
        Some(*time)
    };
    differences.iter().scan(0, step).collect()
}

pub fn pack(samples: &Samples) -> Vec<u8> {
    let pair = |pair: &Pair| v1::Pair {
        layout: pair.layout as u64,
        baseline: differences(&pair.baseline_ns),
        variant: differences(&pair.variant_ns),
        on_second_core: pair.lane == Lane::Second,
    };
    v1::Samples { design: document::encode(&samples.design), pairs: samples.pairs.iter().map(pair).collect() }
        .encode_to_vec()
}

pub fn unpack(packed: &[u8]) -> Result<Samples, Status> {
    let samples = v1::Samples::decode(packed)
        .map_err(|error| Status::invalid_argument(format!("malformed samples: {error}")))?;
    let pair = |pair: &v1::Pair| Pair {
        layout: pair.layout as usize,
        baseline_ns: times(&pair.baseline),
        variant_ns: times(&pair.variant),
        lane: if pair.on_second_core { Lane::Second } else { Lane::First },
    };
    Ok(Samples {
        design: document::decode(&samples.design)?,
        pairs: samples.pairs.iter().map(pair).collect(),
    })
}

impl From<&RunOutcome> for v1::Outcome {
    fn from(outcome: &RunOutcome) -> Self {
        Self {
            finding: document::encode(&outcome.finding),
            samples: outcome.samples.as_ref().map(pack),
            next_look_ns: outcome.next_look_ns,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_times_survive_packing() {
        let extremes = [50_000, 49_990, 0, u64::MAX, 1, u64::MAX / 2 + 1];
        assert_eq!(super::times(&super::differences(&extremes)), extremes);
    }
}

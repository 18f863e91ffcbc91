//! A made-up machine, and the agent's sampling loop run against it.

use payoff_model::finding::Finding;
use payoff_model::run::StoppingRule;
use payoff_model::sample::{Design, Pair, Samples};
use payoff_stats::sequential;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal, StudentT};

const DESIGN: Design = Design {
    round_size: 4,
    baseline_placements: 4,
    variant_placements: 4,
    calls: 100,
    blocks_per_turn: 1,
    rotation: 0,
    turns: 8,
    reset_every: 0,
};
const MOST_ROUNDS: usize = 48;

#[derive(Clone, Copy, Debug)]
pub enum Noise {
    Gaussian,
    /// One block in ten is interrupted for a Pareto time, and whole processes vary with a t(3) tail.
    HeavyTailed,
    /// The clock wanders by about 1% from block to block, and without bound over a run.
    Drifting,
    /// Each process lands, by chance, in a mode that is 5% slower.
    TwoValued,
    /// One placement's processes vary ten times as much as the others'.
    Lopsided,
    /// A neighbour changes the ratio itself, for a round at a time.
    Shared,
}

impl Noise {
    pub const ALL: [Self; 6] =
        [Self::Gaussian, Self::HeavyTailed, Self::Drifting, Self::TwoValued, Self::Lopsided, Self::Shared];
}

pub struct Machine {
    pub noise: Noise,
    pub speedup: f64,
    /// The cost of each placement, for the baseline and for the variant.
    pub placements: [[f64; 4]; 2],
    /// The variant's last block in each process takes this many times as long.
    pub spike: f64,
    clock: f64,
    neighbour: f64,
    random: ChaCha8Rng,
}

impl Machine {
    pub fn new(noise: Noise, speedup: f64) -> Self {
        // The same code shifted by padding: one slow placement, and not the same one on each side.
        let placements = [[2.0, 1.0, 1.0, 1.0], [1.0, 1.0, 2.0, 1.0]];
        Self {
            noise,
            speedup,
            placements,
            spike: 1.0,
            clock: 0.0,
            neighbour: 1.0,
            random: ChaCha8Rng::seed_from_u64(7),
        }
    }

    fn normal(&mut self) -> f64 {
        self.random.sample(StandardNormal)
    }

    fn process_factor(&mut self, layout: usize) -> f64 {
        let log = match self.noise {
            Noise::Lopsided => self.normal() * if layout.is_multiple_of(4) { 0.015 } else { 0.0015 },
            Noise::Gaussian | Noise::Drifting | Noise::Shared => 0.005 * self.normal(),
            Noise::HeavyTailed => 0.005 * StudentT::new(3.0).unwrap().sample(&mut self.random),
            Noise::TwoValued => 0.05 * f64::from(self.random.random_bool(0.25)),
        };
        log.exp()
    }

    fn block_factor(&mut self) -> f64 {
        let jitter = (0.005 * self.normal()).exp();
        match self.noise {
            Noise::HeavyTailed if self.random.random_bool(0.1) => {
                jitter * self.random.random_range(0.001..1.0_f64).powf(-0.7)
            }
            Noise::Drifting => {
                self.clock += 0.01 * self.normal() + 0.001;
                jitter * self.clock.exp()
            }
            _ => jitter,
        }
    }

    fn pair(&mut self, layout: usize) -> Pair {
        let costs =
            [self.placements[0][layout % 4], self.placements[1][layout % 4] / self.speedup * self.neighbour]
                .map(|cost| cost * self.process_factor(layout));
        let mut times = [Vec::new(), Vec::new()];
        for turn in 0..DESIGN.turns {
            for side in [turn % 2, 1 - turn % 2] {
                let spike = if side == 1 && turn == DESIGN.turns - 1 { self.spike } else { 1.0 };
                times[side].push((400_000.0 * costs[side] * spike * self.block_factor()) as u64);
            }
        }
        let [baseline_ns, variant_ns] = times;
        Pair { layout, baseline_ns, variant_ns }
    }

    pub fn round(&mut self) -> Samples {
        Samples { design: DESIGN, pairs: (0..DESIGN.round_size).map(|layout| self.pair(layout)).collect() }
    }

    /// Samples until the rule is satisfied or the rounds run out. Returns the finding and the rounds used.
    pub fn compare(&mut self, rule: StoppingRule) -> (Finding, usize) {
        self.clock = 0.0;
        let mut samples = Samples { design: DESIGN, pairs: Vec::new() };
        loop {
            let rounds = sequential::next_look(samples.rounds()).unwrap();
            let mut layouts: Vec<_> = (samples.pairs.len()..rounds * DESIGN.round_size).collect();
            layouts.chunks_mut(DESIGN.round_size).for_each(|round| round.shuffle(&mut self.random));
            for layout in layouts {
                if matches!(self.noise, Noise::Shared)
                    && samples.pairs.len().is_multiple_of(DESIGN.round_size)
                {
                    self.neighbour = (0.007 * self.normal()).exp();
                }
                samples.pairs.push(self.pair(layout));
            }
            let look = sequential::look(&samples, rule).unwrap();
            if look.settled || rounds >= MOST_ROUNDS {
                return (look.finding, rounds);
            }
        }
    }
}

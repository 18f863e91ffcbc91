//! A made-up machine, and the agent's sampling loop run against it.

use payoff_model::finding::Finding;
use payoff_model::run::StoppingRule;
use payoff_model::sample::{Design, Lane, Pair, Pairing, Samples};
use payoff_stats::sequential;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal, StudentT};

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
    /// The same, but the neighbour stays for three rounds on average.
    Spells,
    /// One process in ten is 60% slower, as when two of its pages collide in a predictor.
    RarelySlow,
}

impl Noise {
    pub const ALL: [Self; 8] = [
        Self::Gaussian,
        Self::HeavyTailed,
        Self::Drifting,
        Self::TwoValued,
        Self::Lopsided,
        Self::Shared,
        Self::Spells,
        Self::RarelySlow,
    ];
}

/// Where a program's pairs run after its first look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cores {
    One,
    /// Each has a neighbour of its own.
    Two,
    TwoWithOneNeighbour,
}

pub struct Machine {
    pub noise: Noise,
    pub cores: Cores,
    pub design: Design,
    pub most_rounds: usize,
    pub speedup: f64,
    /// The cost of each placement, for the baseline and for the variant.
    pub placements: [[f64; 4]; 2],
    /// The variant's last block in each process takes this many times as long.
    pub spike: f64,
    /// The same for one block chosen at random.
    pub wandering_spike: f64,
    /// The time of one block, and the step of the clock that reads it.
    pub block_ns: f64,
    pub tick_ns: u64,
    clock: f64,
    neighbours: [f64; 2],
    /// In the time that half a round takes on one core.
    steps: usize,
    random: ChaCha8Rng,
}

impl Machine {
    pub fn new(noise: Noise, speedup: f64) -> Self {
        // The same code shifted by padding: one slow placement, and not the same one on each side.
        let placements = [[2.0, 1.0, 1.0, 1.0], [1.0, 1.0, 2.0, 1.0]];
        Self {
            noise,
            cores: Cores::One,
            design: Design { calls: 100, turns: 8, first_look: 8, ..Design::plain(4, 4) },
            most_rounds: 32,
            speedup,
            placements,
            spike: 1.0,
            wandering_spike: 1.0,
            block_ns: 400_000.0,
            tick_ns: 1,
            clock: 0.0,
            neighbours: [1.0; 2],
            steps: 0,
            random: ChaCha8Rng::seed_from_u64(7),
        }
    }

    /// A whole program, whose pair is one long run of each side.
    pub fn program(noise: Noise, speedup: f64) -> Self {
        let (run_ns, placements) = (250e6, [[1.0; 4]; 2]);
        let first_look = sequential::first_look_side_by_side(2.0 * run_ns);
        let pairing = Pairing::SideBySide { slice_ns: 500_000, slowing_percent: 0 };
        let design = Design { turns: 1, first_look, pairing, ..Design::plain(4, 4) };
        Self { design, block_ns: run_ns, most_rounds: 12, placements, ..Self::new(noise, speedup) }
    }

    /// Each kind of noise in a program, whose time depends on its placement or does not, and some kinds on two cores.
    pub fn every_program(speedup: f64) -> impl Iterator<Item = Self> {
        let both = move |noise| {
            let placements = Self::new(noise, speedup).placements;
            [Self::program(noise, speedup), Self { placements, ..Self::program(noise, speedup) }]
        };
        let on_two_cores = [
            (Noise::HeavyTailed, Cores::Two),
            (Noise::Shared, Cores::Two),
            (Noise::Spells, Cores::Two),
            (Noise::Shared, Cores::TwoWithOneNeighbour),
            (Noise::Spells, Cores::TwoWithOneNeighbour),
        ];
        let on_two_cores = on_two_cores.map(|(noise, cores)| Self { cores, ..Self::program(noise, speedup) });
        Noise::ALL.into_iter().flat_map(both).chain(on_two_cores)
    }

    /// Each kind of noise, under the design for slow rounds and the one for cheap ones.
    pub fn every_kind(speedup: f64) -> impl Iterator<Item = Self> {
        let with_first_look = move |noise, first_look| {
            let machine = Self::new(noise, speedup);
            Self { design: Design { first_look, ..machine.design }, ..machine }
        };
        Noise::ALL
            .into_iter()
            .flat_map(move |noise| [3, 8].map(|first_look| with_first_look(noise, first_look)))
    }

    pub fn name(&self) -> String {
        let Self { noise, speedup, design, cores, .. } = self;
        format!("{noise:?} at {speedup}, from {} rounds, on {cores:?}", design.first_look)
    }

    fn normal(&mut self) -> f64 {
        self.random.sample(StandardNormal)
    }

    fn process_factor(&mut self, layout: usize) -> f64 {
        let log = match self.noise {
            Noise::Lopsided => self.normal() * if layout.is_multiple_of(4) { 0.015 } else { 0.0015 },
            Noise::Gaussian | Noise::Drifting | Noise::Shared | Noise::Spells => 0.005 * self.normal(),
            Noise::RarelySlow => 0.005 * self.normal() + 0.47 * f64::from(self.random.random_bool(0.1)),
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

    fn pair(&mut self, layout: usize, lane: Lane) -> Pair {
        let neighbour = self.neighbours[if self.cores == Cores::Two { lane as usize } else { 0 }];
        let costs =
            [self.placements[0][layout % 4], self.placements[1][layout % 4] / self.speedup * neighbour]
                .map(|cost| cost * self.process_factor(layout));
        let (mut times, turns) = ([Vec::new(), Vec::new()], self.design.turns);
        let mut spikes = vec![[1.0; 2]; turns];
        spikes[turns - 1][1] *= self.spike;
        spikes[self.random.random_range(0..turns)][1] *= self.wandering_spike;
        for (turn, spike) in spikes.into_iter().enumerate() {
            for side in [turn % 2, 1 - turn % 2] {
                let ns = (self.block_ns * costs[side] * spike[side] * self.block_factor()) as u64;
                let phase = self.random.random_range(0..self.tick_ns);
                times[side].push((phase + ns) / self.tick_ns * self.tick_ns);
            }
        }
        Pair { lane, ..Pair::new(layout, times) }
    }

    fn move_neighbours(&mut self) {
        for core in 0..=usize::from(self.cores == Cores::Two) {
            let moves = match self.noise {
                Noise::Shared => true,
                Noise::Spells => self.random.random_bool(1.0 / 3.0),
                _ => false,
            };
            if moves {
                self.neighbours[core] = (0.007 * self.normal()).exp();
            }
        }
    }

    /// Neighbours go by the clock, so they outlast twice as many rounds on two cores.
    fn round_on(&mut self, lanes: &[Lane]) -> Vec<Pair> {
        if self.steps.is_multiple_of(2) {
            self.move_neighbours();
        }
        self.steps += 2 / lanes.len();
        let mut layouts = Vec::from_iter(0..self.design.round_size);
        layouts.shuffle(&mut self.random);
        layouts.into_iter().zip(lanes.iter().cycle()).map(|(layout, &lane)| self.pair(layout, lane)).collect()
    }

    pub fn round(&mut self) -> Samples {
        Samples { design: self.design, pairs: self.round_on(&[Lane::First]) }
    }

    /// Samples until the rule is satisfied or the rounds run out. Returns the finding and the rounds used.
    pub fn compare(&mut self, rule: StoppingRule) -> (Finding, usize) {
        (self.clock, self.steps) = (0.0, 0);
        let mut samples = Samples { design: self.design, pairs: Vec::new() };
        loop {
            let rounds = sequential::next_look(&samples).unwrap();
            while samples.rounds() < rounds {
                let is_alone = self.cores == Cores::One || rounds == self.design.first_look;
                let lanes: &[_] = if is_alone { &[Lane::First] } else { &[Lane::First, Lane::Second] };
                samples.pairs.extend(self.round_on(lanes));
            }
            let look = sequential::look(&samples, rule).unwrap();
            if look.settled || rounds >= self.most_rounds {
                return (look.finding, rounds);
            }
        }
    }
}

//! Counter events by their `perf list` names.

use crate::text::unknown;

pub const DEFAULT_EVENTS: [&str; 5] = ["cycles", "instructions", "branches", "branch-misses", "cache-misses"];

/// The `type` and `config` of a `perf_event_attr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub kind: u32,
    pub config: u64,
}

const HARDWARE: u32 = 0;
const SOFTWARE: u32 = 1;
const CACHE: u32 = 3;
const RAW: u32 = 4;
const MISS: u64 = 1 << 16;

const NAMED: [(&str, u32, u64); 19] = [
    ("cycles", HARDWARE, 0),
    ("instructions", HARDWARE, 1),
    ("cache-references", HARDWARE, 2),
    ("cache-misses", HARDWARE, 3),
    ("branches", HARDWARE, 4),
    ("branch-misses", HARDWARE, 5),
    ("stalled-cycles-frontend", HARDWARE, 7),
    ("stalled-cycles-backend", HARDWARE, 8),
    ("ref-cycles", HARDWARE, 9),
    ("task-clock", SOFTWARE, 1),
    ("page-faults", SOFTWARE, 2),
    ("alignment-faults", SOFTWARE, 7),
    ("L1-dcache-loads", CACHE, 0),
    ("L1-dcache-load-misses", CACHE, MISS),
    ("L1-icache-load-misses", CACHE, 1 | MISS),
    ("LLC-loads", CACHE, 2),
    ("LLC-load-misses", CACHE, 2 | MISS),
    ("dTLB-load-misses", CACHE, 3 | MISS),
    ("iTLB-load-misses", CACHE, 4 | MISS),
];

impl Event {
    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMED.iter().map(|event| event.0)
    }

    pub fn is_software(self) -> bool {
        self.kind == SOFTWARE
    }

    /// The same event on one of a hybrid machine's PMUs, by that PMU's `type` in sysfs.
    #[must_use]
    pub fn on_pmu(self, pmu: u32) -> Self {
        match self.kind {
            HARDWARE | CACHE => Self { config: self.config | u64::from(pmu) << 32, ..self },
            RAW => Self { kind: pmu, ..self },
            _ => self,
        }
    }
}

impl std::str::FromStr for Event {
    type Err = String;

    /// A name, or `r` and a raw code in hex.
    fn from_str(name: &str) -> Result<Self, String> {
        if let Some(&(_, kind, config)) = NAMED.iter().find(|event| event.0.eq_ignore_ascii_case(name)) {
            return Ok(Self { kind, config });
        }
        if let Some(Ok(config)) = name.strip_prefix('r').map(|hex| u64::from_str_radix(hex, 16)) {
            return Ok(Self { kind: RAW, config });
        }
        let mut names = Vec::from_iter(Self::names());
        names.push("or a raw code such as r00c2");
        Err(unknown("event", name, &names))
    }
}

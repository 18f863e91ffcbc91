//! What is known of a core beyond LLVM's model of it: what it does besides, and how the model has fared against it.

use payoff_model::model_check::Band;
use payoff_model::target::Target;

/// The models that the records are of.
pub const LLVM_OF_RECORDS: u32 = 22;

/// Instructions whose cost in a model is known to be off.
pub struct Doubt {
    pub what: &'static str,
    /// Given an instruction's text.
    pub covers: fn(&str) -> bool,
    /// Roughly, their real cost over the model's.
    pub real_share: f64,
}

/// `docs/modelled.md` has the figures behind each.
pub struct Record {
    core: &'static str,
    pub band: Band,
    pub doubts: &'static [Doubt],
}

fn starts_with_any(text: &str, stems: &[&str]) -> bool {
    stems.iter().any(|stem| text.starts_with(stem))
}

const fn gathers(real_share: f64) -> Doubt {
    Doubt { what: "gathers", covers: |text| starts_with_any(text, &["vgather", "vpgather"]), real_share }
}

const LANE_LOADS: Doubt = Doubt {
    what: "loads into one lane",
    covers: |text| starts_with_any(text, &["vpinsr", "pinsr"]) && text.contains('('),
    real_share: 0.33,
};

const fn setcc(real_share: f64) -> Doubt {
    Doubt { what: "`setcc`", covers: |text| text.starts_with("set"), real_share }
}

const ZEN_3_DOUBTS: &[Doubt] = &[gathers(24.0), LANE_LOADS, setcc(0.5)];

const ZEN_5_DOUBTS: &[Doubt] = &[
    gathers(12.0),
    Doubt {
        what: "masked stores",
        covers: |text| starts_with_any(text, &["vmaskmov", "vpmaskmov"]) && text.ends_with(')'),
        real_share: 0.05,
    },
    LANE_LOADS,
    setcc(0.25),
];

const X60_DOUBTS: &[Doubt] = &[
    Doubt {
        what: "segment loads and stores",
        covers: |text| starts_with_any(text, &["vlseg2", "vlseg3", "vlseg4", "vsseg2", "vsseg3", "vsseg4"]),
        real_share: 0.2,
    },
    Doubt {
        what: "vector adds",
        covers: |text| {
            starts_with_any(text, &["vadd.", "vsub.", "vrsub.", "vneg."]) && !text.ends_with("v0.t")
        },
        real_share: 0.5,
    },
    Doubt {
        what: "indexed loads",
        covers: |text| starts_with_any(text, &["vluxei", "vloxei"]),
        real_share: 2.0,
    },
    Doubt { what: "`vsmul`", covers: |text| text.starts_with("vsmul."), real_share: 0.25 },
];

const X280_DOUBTS: &[Doubt] = &[
    Doubt {
        what: "strided and indexed stores",
        covers: |text| starts_with_any(text, &["vsse8", "vsse16", "vsse32", "vsse64", "vsuxei", "vsoxei"]),
        real_share: 2.0,
    },
    Doubt {
        what: "vector float divisions and roots",
        covers: |text| starts_with_any(text, &["vfdiv.", "vfrdiv.", "vfsqrt."]),
        real_share: 0.25,
    },
];

const RECORDS: &[Record] = &[
    Record { core: "znver3", band: Band(0.26), doubts: ZEN_3_DOUBTS },
    Record { core: "znver5", band: Band(0.33), doubts: ZEN_5_DOUBTS },
    Record { core: "spacemit-x60", band: Band(0.23), doubts: X60_DOUBTS },
    Record { core: "sifive-x280", band: Band(0.48), doubts: X280_DOUBTS },
];

pub fn record(core: &str) -> Option<&'static Record> {
    RECORDS.iter().find(|record| record.core == core)
}

pub fn widest_band() -> Band {
    Band(RECORDS.iter().map(|record| record.band.0).fold(0.0, f64::max))
}

/// The last was fitted to the studies' kernels, and the rest were timed on a Zen 3 with loops of a few instructions.
const ZEN_TRAITS: [&str; 6] =
    ["renames-memory", "forward-delay=3", "pairs-stores", "vector-exit=3", "vector-entry=1", "crowds"];

/// Timed in the same way on a Zen 5, to which LLVM lends the model of Zen 4.
const ZEN_5_TRAITS: [&str; 2] = ["renames-operands", "least-vector-latency=2"];

/// In the words of `mca-replay`.
pub fn traits(target: &Target) -> Vec<String> {
    match (target.method.modelled_core(), target.vector_length()) {
        (Some("znver3" | "znver4"), _) => ZEN_TRAITS.map(Into::into).into(),
        (Some("znver5"), _) => ZEN_TRAITS.into_iter().chain(ZEN_5_TRAITS).map(Into::into).collect(),
        (Some("spacemit-x60"), _) => vec!["stores-late".into(), "length-stall=4".into()],
        (Some("sifive-x280"), Some(bits)) => vec![format!("stops-at-length={bits}")],
        _ => Vec::new(),
    }
}

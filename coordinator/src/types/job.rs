use payoff_model::fleet::Ability;

/// Unclaimed jobs for each sweep and target. A long queue slows every claim, even of other jobs.
pub const WINDOW: i64 = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum JobKind {
    Build,
    /// Comparisons on the target that has this index in the plan.
    Run {
        target: i32,
    },
}

pub struct NewJob {
    pub kind: JobKind,
    /// The id of the build, or those of the comparisons.
    pub subjects: Vec<i64>,
    pub needs: Vec<String>,
    /// Its work was lost before.
    pub suspect: bool,
}

/// An agent asks for measurements apart from its other work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SlotKind {
    Measuring,
    Other,
}

impl SlotKind {
    /// The kind that takes a job with these needs.
    pub fn for_needs(needs: &[String]) -> Self {
        if Ability::Measure.is_kind_of(&needs[0]) { Self::Measuring } else { Self::Other }
    }
}

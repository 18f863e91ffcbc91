use payoff_model::history::Change;

#[derive(PartialEq, Eq, Hash)]
pub struct RevisionRange {
    pub from: String,
    pub to: String,
}

/// A change for the worse on one line. A regression is all the rises of a series over one range.
pub struct Rise {
    pub line: i64,
    pub change: Change,
}

/// Where a rise was filed before its line's latest observations.
pub struct EarlierRise {
    pub regression: i64,
    pub range: RevisionRange,
}

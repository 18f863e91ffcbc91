//! Comparisons as a data frame: every grouping, filter and join of them goes through here.

use anyhow::Result;
use payoff_model::param;
use payoff_model::report::{Comparison, Report};
use polars::prelude::*;

#[derive(Clone, Copy)]
pub enum Key {
    Target,
    Kernel,
    Variant,
    Point,
    Verdict,
}

impl Key {
    /// These tell a comparison from the others of its sweep.
    pub const IDENTITY: [Self; 4] = [Self::Target, Self::Kernel, Self::Variant, Self::Point];

    fn column(self) -> &'static str {
        match self {
            Self::Target => "target",
            Self::Kernel => "kernel",
            Self::Variant => "variant",
            Self::Point => "point",
            Self::Verdict => "verdict",
        }
    }
}

/// A comparison's place in the slice that the frame was made from.
const ROW: &str = "row";

#[derive(Clone)]
pub struct Frame<'a> {
    comparisons: &'a [Comparison],
    data: DataFrame,
}

impl<'a> Frame<'a> {
    pub fn of(report: &'a Report) -> Result<Self> {
        Self::new(&report.comparisons)
    }

    pub fn new(comparisons: &'a [Comparison]) -> Result<Self> {
        let text = |field: fn(&Comparison) -> &str| comparisons.iter().map(field).collect::<Vec<_>>();
        let data = df!(
            ROW => (0..comparisons.len() as u32).collect::<Vec<_>>(),
            Key::Target.column() => text(|each| &each.target),
            Key::Kernel.column() => text(|each| &each.kernel),
            Key::Variant.column() => text(|each| &each.variant),
            Key::Point.column() => comparisons.iter().map(|each| param::describe(&each.params)).collect::<Vec<_>>(),
            Key::Verdict.column() => text(|each| each.finding.verdict.as_str()),
        )?;
        Ok(Self { comparisons, data })
    }

    fn with(&self, data: DataFrame) -> Self {
        Self { comparisons: self.comparisons, data }
    }

    pub fn len(&self) -> usize {
        self.data.height()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn rows(&self) -> Result<Vec<&'a Comparison>> {
        Ok(self
            .data
            .column(ROW)?
            .u32()?
            .into_no_null_iter()
            .map(|row| &self.comparisons[row as usize])
            .collect())
    }

    pub fn filter(&self, keeps: impl Fn(&Comparison) -> bool) -> Result<Self> {
        let mask: BooleanChunked = self.rows()?.into_iter().map(keeps).collect();
        Ok(self.with(self.data.filter(&mask)?))
    }

    pub fn only(&self, key: Key, value: &str) -> Result<Self> {
        Ok(self.with(self.data.filter(&self.data.column(key.column())?.str()?.equal(value))?))
    }

    /// In the order of their first rows. No group is empty.
    pub fn grouped_rows(&self, keys: &[Key]) -> Result<Vec<Vec<&'a Comparison>>> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        let (rows, grouped) = (self.rows()?, self.data.group_by_stable(keys.iter().map(|key| key.column()))?);
        let members = |group| match group {
            GroupsIndicator::Idx((_, places)) => places.iter().map(|&place| rows[place as usize]).collect(),
            GroupsIndicator::Slice([first, length]) => rows[first as usize..][..length as usize].to_vec(),
        };
        Ok(grouped.get_groups().iter().map(members).collect())
    }

    /// Each row in order, with `other`'s row for the same target, kernel, variant and point.
    pub fn matched_with<'b>(
        &self,
        other: &Frame<'b>,
    ) -> Result<Vec<(&'a Comparison, Option<&'b Comparison>)>> {
        let keys = Key::IDENTITY.map(Key::column);
        let how = JoinArgs { maintain_order: MaintainOrderJoin::Left, ..JoinArgs::new(JoinType::Left) };
        let joined = self.data.join(&other.data, keys, keys, how, None)?;
        let theirs = joined.column(&format!("{ROW}_right"))?.u32()?.iter();
        let theirs: Vec<_> = theirs.map(|row| row.map(|row| &other.comparisons[row as usize])).collect();
        Ok(self.with(joined).rows()?.into_iter().zip(theirs).collect())
    }

    /// The rows that `other` has no match for.
    pub fn absent_from(&self, other: &Frame<'_>) -> Result<Vec<&'a Comparison>> {
        Ok(self
            .matched_with(other)?
            .into_iter()
            .filter(|(_, theirs)| theirs.is_none())
            .map(|(own, _)| own)
            .collect())
    }
}

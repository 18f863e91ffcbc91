//! What a search found.

use anyhow::Result;
use payoff_model::figures;

use crate::bisection::Bisection;
use crate::effect::Effect;
use crate::search::{HALF, Outcome, Rise};

pub struct Conclusion {
    /// The search came down to one suspect, which was confirmed.
    pub is_single: bool,
    pub text: String,
}

/// What happens in one rise.
pub struct Suspect {
    /// Several where the places between could not be judged or told apart.
    pub names: Vec<String>,
    /// Whole lines, indented.
    pub details: String,
    pub diff: String,
}

/// A search that has ended.
pub struct Searched<'a> {
    pub labels: &'a [String],
    /// That of its last place, which may be only a part of the comparison's.
    pub effect: Effect,
    pub outcome: Outcome,
}

impl Conclusion {
    pub fn open(text: String) -> Self {
        Self { is_single: false, text }
    }

    #[must_use]
    pub fn after(self, preface: &str) -> Self {
        Self { text: format!("{preface}{}", self.text), ..self }
    }
}

impl Suspect {
    fn under(&self, heading: &str) -> String {
        match &self.names[..] {
            [] => format!("no {heading}: the steps differ, but no pass between them changes the listing\n"),
            [only] => format!("{heading}: {only}\n{}", self.details),
            names => format!("{heading} is among these:\n  {}\n{}", names.join("\n  "), self.details),
        }
    }
}

impl Searched<'_> {
    /// None if the first place has the effect already. `whole` is the comparison's effect.
    pub async fn conclude(
        &self,
        bisection: &Bisection<'_>,
        whole: Effect,
        suspect: impl AsyncFn(Rise) -> Result<Suspect>,
    ) -> Result<Option<Conclusion>> {
        let (noun, answer) = (bisection.kind.noun(), bisection.kind.answer());
        let part = |rise: Rise| (rise.share * self.effect.part_of(whole)).min(1.0);
        let is_most = matches!(self.outcome, Outcome::Single(rise) if part(rise) >= HALF);
        let (doubt, rises) = match &self.outcome {
            Outcome::FromTheStart => return Ok(None),
            Outcome::Single(rise) if is_most => (String::new(), vec![(answer, *rise)]),
            Outcome::Spread => {
                (format!("no {answer}: the {noun} comes in steps of under a tenth\n"), Vec::new())
            }
            Outcome::Single(rise) => {
                (format!("no one {answer}: the {noun} comes in parts\n"), vec![("largest part", *rise)])
            }
            Outcome::Shared(largest, earlier) => {
                let earlier = earlier.iter().map(|rise| ("earlier part", *rise));
                let parts = [("largest part", *largest)].into_iter().chain(earlier).collect();
                (format!("no one {answer}: the {noun} comes in parts\n"), parts)
            }
            Outcome::Unconfirmed(rise) => {
                let doubt = format!(
                    "no {answer}: a second look before and after the suspect did not show the {noun} again\n"
                );
                (doubt, vec![("suspect", *rise)])
            }
            Outcome::NotMonotonic { rises: [first, last], steps } => {
                let mut words = Vec::from_iter(
                    steps.iter().map(|(_, share)| bisection.kind.step(share.has_the_effect())),
                );
                words.dedup();
                let doubt = format!(
                    "no {answer}: the search is not monotonic, for its steps go {}\n",
                    words.join(", ")
                );
                (doubt, vec![("first suspect", *first), ("last suspect", *last)])
            }
        };
        let (mut text, mut diffs, mut is_single) = (doubt, Vec::new(), is_most);
        for (heading, rise) in rises {
            let suspect = suspect(rise).await?;
            let [before, after] =
                [rise.before, rise.after].map(|place| bisection.describe(&self.labels[place]));
            text.extend([suspect.under(heading), format!("  before it: {before}\n  after it: {after}\n")]);
            if whole != Effect::Miscompile {
                text.extend([format!("  share of the {noun}: {}\n", figures::percent(part(rise)))]);
            }
            is_single &= suspect.names.len() == 1;
            diffs.push(suspect.diff);
        }
        text.extend(diffs.first().map(|diff| format!("\n{diff}")));
        Ok(Some(Conclusion { is_single, text }))
    }
}

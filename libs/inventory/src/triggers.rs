//! Finds the remarks and statistics whose counts differ, and puts the most telling first.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;
use payoff_model::change::{Fired, Site, Trigger, TriggerKind};

use crate::tally::{Counted, Row, Tally};

/// A function, a file and a line.
type Place<'a> = (&'a str, Option<&'a str>, Option<u32>);

#[derive(Default)]
struct AtPlace<'a> {
    counts: [u64; 2],
    choices: [BTreeSet<&'a str>; 2],
    turns: [u32; 2],
}

impl AtPlace<'_> {
    fn differs(&self) -> bool {
        self.counts[0] != self.counts[1]
    }

    fn was_chosen_differently(&self) -> bool {
        !self.differs() && self.choices[0] != self.choices[1]
    }

    fn site(&self, &(function, file, line): &Place) -> Site {
        let [baseline_choice, choice] = self
            .choices
            .each_ref()
            .map(|all| (!all.is_empty()).then(|| Vec::from_iter(all.iter().copied()).join("; ")));
        let ([baseline_count, count], file) = (self.counts, file.map(str::to_owned));
        Site { function: function.to_owned(), file, line, baseline_count, count, baseline_choice, choice }
    }
}

/// All that both sides have of one remark.
struct Group<'a> {
    first: Row<'a>,
    places: IndexMap<Place<'a>, AtPlace<'a>>,
}

/// In the order that they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    /// A pass changed the code.
    Rewrite,
    /// One side has nothing at all of its pass or statistic, as when the patch adds that.
    OneSided,
    /// Spills and the like.
    Amount,
    Miss,
    Analysis,
    Statistic,
}

struct Ranked {
    tier: Tier,
    /// The functions in which it is the first thing that differs. What differs later is most often a consequence.
    firsts: usize,
    trigger: Trigger,
}

impl Ranked {
    /// Grows with the change, and with how large a part of the counts that is.
    fn weight(&self) -> f64 {
        let Fired { baseline_count, count, .. } = self.trigger.fired;
        (count as f64 - baseline_count as f64).powi(2) / (count as f64 + baseline_count as f64)
    }
}

/// The cost model gives its advice against unrolling as a remark that has passed.
fn is_rewrite(row: &Row) -> bool {
    row.kind == TriggerKind::Passed && row.pass != "TTI"
}

/// Both sides' rows, by remark and place.
struct Groups<'a> {
    all: Vec<Group<'a>>,
    passes: [HashSet<&'a str>; 2],
    files: [HashSet<Option<&'a str>>; 2],
    /// The turn at which each function's rewrites first differ.
    first_turns: HashMap<&'a str, u32>,
}

impl<'a> Groups<'a> {
    fn new(sides: &[Vec<Row<'a>>; 2]) -> Self {
        let mut all = IndexMap::new();
        for (side, row) in [0, 1].into_iter().flat_map(|side| sides[side].iter().map(move |row| (side, row)))
        {
            let group = all
                .entry((row.pass, row.name, row.kind))
                .or_insert_with(|| Group { first: *row, places: IndexMap::new() });
            let at = group.places.entry((row.function, row.file, row.line)).or_default();
            at.counts[side] = at.counts[side].saturating_add(row.count);
            at.choices[side].extend(row.choice);
            at.turns[side] = at.turns[side].max(row.turn);
        }
        let mut first_turns = HashMap::new();
        for ((function, ..), at) in
            all.values().filter(|group| is_rewrite(&group.first)).flat_map(|group| &group.places)
        {
            if at.differs() || at.was_chosen_differently() {
                let first = first_turns.entry(*function).or_insert(u32::MAX);
                *first = Self::turn(at).min(*first);
            }
        }
        Self {
            all: all.into_values().collect(),
            passes: sides.each_ref().map(|rows| rows.iter().map(|row| row.pass).collect()),
            files: sides.each_ref().map(|rows| rows.iter().map(|row| row.file).collect()),
            first_turns,
        }
    }

    /// On the side that has more of the remark.
    fn turn(at: &AtPlace) -> u32 {
        at.turns[usize::from(at.counts[1] > at.counts[0])]
    }

    fn tier(&self, row: &Row) -> Tier {
        match row.kind {
            _ if is_rewrite(row) => Tier::Rewrite,
            _ if row.counted != Counted::Remarks => Tier::Amount,
            _ if row.pass != "TTI" && !self.passes.iter().all(|passes| passes.contains(row.pass)) => {
                Tier::OneSided
            }
            TriggerKind::Passed | TriggerKind::Missed => Tier::Miss,
            TriggerKind::Analysis | TriggerKind::Statistic => Tier::Analysis,
        }
    }

    fn ranked(
        &self,
        row: &Row,
        ending: &str,
        counts: [u64; 2],
        mut places: Vec<(&Place, &AtPlace)>,
    ) -> Ranked {
        let is_first = |(place, at): &&(&Place, &AtPlace)| {
            is_rewrite(row) && self.first_turns.get(place.0) == Some(&Self::turn(at))
        };
        let firsts = places.iter().filter(is_first).count();
        places.sort_by_key(|&(&(function, file, line), at)| {
            (Reverse(at.counts[0].abs_diff(at.counts[1])), line.is_none(), file, line, function)
        });
        let [baseline_count, count] = counts;
        let name = format!("{}{ending}", row.name);
        let fired = Fired { pass: row.pass.to_owned(), name, kind: row.kind, baseline_count, count };
        let sites = places.into_iter().map(|(place, at)| at.site(place)).collect();
        Ranked { tier: self.tier(row), firsts, trigger: Trigger { fired, sites, sites_left_out: 0 } }
    }

    /// A rewrite whose count is the same may still have been made in another way, or in other places.
    fn triggers(&self, Group { first, places }: &Group) -> Vec<Ranked> {
        let those = |is_wanted: &dyn Fn(&Place, &AtPlace) -> bool| {
            Vec::from_iter(places.iter().filter(|(place, at)| is_wanted(place, at)))
        };
        let total = |side: usize| places.values().fold(0, |sum, at| at.counts[side].saturating_add(sum));
        let mut found = Vec::new();
        if total(0) != total(1) {
            found.push(self.ranked(first, "", [total(0), total(1)], those(&|_, at| at.differs())));
        } else if is_rewrite(first) {
            // A variant with a source of its own has everything elsewhere.
            let moved =
                those(&|place, at| at.differs() && self.files.iter().all(|files| files.contains(&place.1)));
            let gained = moved.iter().map(|(_, at)| at.counts[1].saturating_sub(at.counts[0])).sum();
            found.extend((gained > 0).then(|| self.ranked(first, "Elsewhere", [0, gained], moved)));
        }
        let others = those(&|_, at| at.was_chosen_differently());
        found.extend(
            (!others.is_empty()).then(|| self.ranked(first, "Differently", [0, others.len() as u64], others)),
        );
        found
    }
}

fn of_remarks(sides: &[Vec<Row>; 2]) -> Vec<Ranked> {
    let groups = Groups::new(sides);
    groups.all.iter().flat_map(|group| groups.triggers(group)).collect()
}

/// If only one compiler keeps statistics, every one would differ for that reason alone.
fn of_statistics(sides: [&Tally; 2]) -> Vec<Ranked> {
    let are_alike = sides[0].has_llvms_statistics() == sides[1].has_llvms_statistics();
    let names =
        BTreeSet::from_iter(sides.iter().filter(|_| are_alike).flat_map(|side| side.statistics.keys()));
    let ranked = |whole_name: &String| {
        let [baseline_count, count] = sides.map(|side| side.statistics.get(whole_name).copied().unwrap_or(0));
        let (pass, name) = whole_name.rsplit_once('.').filter(|_| baseline_count != count)?;
        let fired = Fired {
            pass: pass.into(),
            name: name.into(),
            kind: TriggerKind::Statistic,
            baseline_count,
            count,
        };
        let tier = if baseline_count.min(count) == 0 { Tier::OneSided } else { Tier::Statistic };
        Some(Ranked { tier, firsts: 0, trigger: Trigger { fired, sites: Vec::new(), sites_left_out: 0 } })
    };
    names.into_iter().filter_map(ranked).collect()
}

fn in_order(mut all: Vec<Ranked>) -> Vec<Trigger> {
    // The register allocator has remarks and statistics of one name.
    let mut names = HashSet::new();
    all.retain(|Ranked { trigger: Trigger { fired, .. }, .. }| {
        names.insert((fired.pass.clone(), fired.name.clone())) || fired.kind != TriggerKind::Statistic
    });
    all.sort_by(|a, b| (a.tier, b.firsts).cmp(&(b.tier, a.firsts)).then(b.weight().total_cmp(&a.weight())));
    all.into_iter().map(|ranked| ranked.trigger).collect()
}

/// With all their sites.
pub fn of_builds(sides: [&Tally; 2]) -> Vec<Trigger> {
    let rows = sides.map(|side| side.rows().filter(|row| row.counted != Counted::AmountInLoop).collect());
    in_order(of_remarks(&rows).into_iter().chain(of_statistics(sides)).collect())
}

/// Among some of each side's rows.
pub fn of_rows(sides: &[Vec<Row>; 2]) -> Vec<Fired> {
    in_order(of_remarks(sides)).into_iter().map(|trigger| trigger.fired).collect()
}

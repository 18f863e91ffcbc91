//! Tells the user what the driver passes and checks.

use payoff_model::param::{self, Axis, Value};

use super::{Block, Data, Home, Inputs, Length, OtherInputs};
use crate::externals::{Local, Stub, Treatment};
use crate::settings::Distribution;
use crate::signature::Access;

impl Data {
    pub fn describe(&self) -> String {
        let Self { low, high, distribution, .. } = self;
        let values = match distribution {
            Distribution::Extremes => "at extremes".into(),
            _ if low == high => format!("all {low}"),
            _ => format!("{} from {low} to {high}", distribution.name()),
        };
        values + if self.is_terminated { ", then a zero" } else { "" }
    }
}

impl OtherInputs {
    pub fn describe(&self, inputs: &Inputs) -> String {
        let data = self
            .data
            .iter()
            .map(|(place, data)| format!("{} {}", inputs.blocks[*place].name, data.describe()));
        let point = Some(param::describe(&self.point)).filter(|text| !text.is_empty());
        Vec::from_iter(point.into_iter().chain(data)).join("; ")
    }
}

fn stub_lines(stub: &Stub) -> Vec<String> {
    let name = &stub.name;
    let result = match &stub.prototype.returns {
        _ if stub.never_returns => "it traps",
        None => "it does nothing",
        Some(_) => "it returns a made-up value",
    };
    let local = |(position, local): (usize, &Option<Local>)| match local.as_ref()?.treatment {
        Treatment::Compared => None,
        Treatment::FilledIn => Some(format!("{name} fills in what its argument {} points at", position + 1)),
        Treatment::LeftAlone => {
            Some(format!("what argument {} of {name} points at is not checked", position + 1))
        }
    };
    let own = format!("{name} is stubbed: {result}, and what it is passed is checked");
    [own].into_iter().chain(stub.locals.iter().enumerate().filter_map(local)).collect()
}

impl Inputs {
    fn block_line(&self, place: usize, block: &Block) -> Option<String> {
        let length = block.length.formula().unwrap_or("?");
        let shown = match (&block.home, block.parent.map(|parent| &self.blocks[parent])) {
            (Home::Array, Some(parent)) if parent.length.formula() != Some("1") => {
                format!("{}[{length}] each", block.name)
            }
            (Home::Argument | Home::Global { .. }, _) if length == "1" => block.name.clone(),
            _ => format!("{}[{length}]", block.name),
        };
        let Some(data) = &block.data else {
            let is_mentioned = block.is_global() && block.is_checked() && block.access != Access::Written;
            return is_mentioned.then(|| format!("{shown}: as the source leaves it; checked"));
        };
        if block.is_envelope || block.layout.scalars().next().is_none() {
            return None;
        }
        let values = match self.blocks.get(data.seed).filter(|_| data.seed != place) {
            Some(other) => format!("the same as {}", other.name),
            None => data.describe(),
        };
        let is_copied = block.parent.is_some_and(|parent| !self.blocks[parent].layout.containers.is_empty());
        let role = match block.access {
            _ if block.is_indeterminate => "not checked",
            _ if is_copied && !data.is_terminated => {
                "restored before each call with room to grow, and checked"
            }
            _ if is_copied => "restored before each call, and checked",
            _ if block.home == Home::Argument => "passed by value",
            Access::Read => "read",
            Access::Written => "written and checked",
            Access::Updated => "restored before each call, and checked",
        };
        let lead = if block.lead == "0" { String::new() } else { format!(", with {} before it", block.lead) };
        let why = if matches!(block.length, Length::Measured(_)) {
            "; that is how far the code reaches"
        } else {
            ""
        };
        Some(format!("{shown}{lead}: {values}; {role}{why}"))
    }

    /// A line for each parameter, array, global and stub.
    pub fn describe(&self) -> Vec<String> {
        let params = self.params.iter().map(|(name, param)| match &param.values {
            Axis::Search(range) => format!("{name}: searched from {} to {}", range.from, range.to),
            values => format!(
                "{name}: {}",
                Vec::from_iter(values.first_values().iter().map(Value::to_string)).join(", ")
            ),
        });
        let blocks =
            self.blocks.iter().enumerate().filter_map(|(place, block)| self.block_line(place, block));
        let ends =
            self.ends.iter().map(|(name, array)| format!("{name}: the end of {}", self.blocks[*array].name));
        params
            .chain(blocks)
            .chain(ends)
            .chain(self.stubs.iter().flat_map(stub_lines))
            .chain(self.unchecked.clone())
            .collect()
    }
}

//! The rules for a variant's parameters.

use indexmap::IndexMap;

use super::common::{Checked, check_name, require};
use super::workloads::check_axis;
use crate::param::Axis;
use crate::sweep::Variant;

/// Each is a build of every workload.
const MOST_SETTINGS: usize = 128;

impl Variant {
    /// `index` is the variant's place in its file.
    pub fn check_params(&self, index: usize, axes: &IndexMap<String, Axis>) -> Checked {
        check_name(&self.name, &[&"variant", &index, &"name"])?;
        let params: &[&dyn ToString] = &[&"variant", &index, &"params"];
        require(
            index > 0,
            params,
            "the baseline is what the values are set against, so it takes no `params`",
        )?;
        for (name, axis) in axes {
            let (path, placeholder) = ([params, &[name]].concat(), format!("{{{name}}}"));
            check_axis(axis, &path)?;
            require(
                self.clone().templates_mut().any(|text| text.contains(&placeholder)),
                &path,
                &format!(
                    "no flag of this variant holds `{placeholder}`, so its values would all build alike"
                ),
            )?;
        }
        let ranges = axes.values().filter(|axis| matches!(axis, Axis::Search(_))).count();
        require(ranges <= 1, params, "only one parameter can be a range; list the values of the others")?;
        let settings = axes.values().map(|axis| axis.first_values().len()).fold(1, usize::saturating_mul);
        require(
            settings <= MOST_SETTINGS,
            params,
            &format!("these parameters have {settings} combinations, and the limit is {MOST_SETTINGS}"),
        )
    }
}

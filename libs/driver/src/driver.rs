//! From one function's signature to its driver.

use anyhow::{Result, anyhow};
use indexmap::{IndexMap, IndexSet};
use payoff_model::language::Language;
use payoff_model::param::Axis;

use crate::changes::Changes;
use crate::emit::{self, Call};
use crate::inputs::{Convention, Inputs, Length};
use crate::module::Module;
use crate::probe::{Findings, Laboratory};
use crate::settings::InputSettings;
use crate::signature::{Kind, Signature};
use crate::subject::{Subject, Trials};
use crate::surroundings::{Habit, Surroundings};
use crate::vectors;

/// Flags under which two right compilers may round differently.
const REASSOCIATING: [&str; 7] =
    ["fast-math", "-Ofast", "-fassociative", "-freciprocal", "-funsafe-math", "-ffp-", "-fveclib"];
const ROUNDING: f64 = 1e-4;
const ROUNDING_OF_HALVES: f64 = 1e-2;

pub struct Driver {
    pub function: String,
    /// In C.
    pub source: String,
    /// For its link.
    pub flags: Vec<String>,
    pub params: IndexMap<String, Axis>,
    /// The arrays that the user may shape.
    pub arrays: Vec<String>,
    pub tolerance: f64,
    /// What it takes for granted, a line each, for the user to check.
    pub assumptions: Vec<String>,
    /// Why it should not be compared unasked, beside others.
    pub doubt: Option<&'static str>,
}

/// What the functions of one file share.
pub struct File<'a> {
    pub subject: &'a Subject<'a>,
    pub settings: &'a InputSettings,
    pub language: Language,
    pub module: &'a Module<'a>,
    pub undefined: IndexSet<&'a str>,
    /// None where there is only one function.
    pub changes: Option<Changes>,
    /// Or why no input can be tried.
    pub laboratory: Result<Laboratory<'a>>,
}

/// The share by which the floats of two right builds may differ.
pub fn tolerance(subject: &Subject<'_>, language: Language, surroundings: &Surroundings) -> f64 {
    let flags = subject.flags.iter().chain(subject.head_flags);
    let reassociates = flags.into_iter().any(|flag| REASSOCIATING.iter().any(|part| flag.contains(part)));
    // GCC fuses across statements, where clang leaves no sign that it may.
    let fuses = subject.has_gcc_side() && surroundings.habits.contains(&Habit::UsesFloats);
    let rounds = language == Language::Fortran || surroundings.habits.contains(&Habit::Rounds);
    if reassociates || fuses || rounds { ROUNDING } else { 0.0 }
}

impl<'a> File<'a> {
    /// Tries each way to read the pointers, until one runs the function's loops.
    fn fitted(&'a self, call: &Call<'_>, is_exact: bool) -> Result<(Inputs, Findings<'a>)> {
        let laboratory = self.laboratory.as_ref().map_err(|error| anyhow!("{error}"))?;
        let first = laboratory.fit(call, is_exact)?;
        let works =
            |(_, findings): &(Inputs, Findings<'_>)| !findings.never_finishes && findings.withheld.is_none();
        if works(&first) || !first.0.sizes().is_empty() {
            return Ok(first);
        }
        for convention in [Convention::Pairs, Convention::Terminated] {
            let inputs = Inputs::decide(call.signature, call.surroundings, convention, self.settings)?;
            if !inputs.sizes().is_empty()
                && let Some(fitted) =
                    Some(laboratory.fit(&Call { inputs: &inputs, ..*call }, is_exact)?).filter(works)
            {
                return Ok(fitted);
            }
        }
        Ok(first)
    }

    pub fn driver(&'a self, name: &str, signature: &Signature) -> Result<Driver> {
        let surroundings = match self.language {
            Language::Rust => {
                let mut bare = Surroundings::bare(self.module, &signature.symbol);
                // It owns each `Vec` that it is given, and may hand it back.
                bare.habits.insert(Habit::Allocates);
                bare
            }
            _ => Surroundings::of(self.module, &signature.symbol, &self.undefined)?,
        };
        let usual = Inputs::decide(signature, &surroundings, Convention::ByName, self.settings)?;
        let prototypes =
            [&signature.prototype].into_iter().chain(usual.stubs.iter().map(|stub| &stub.prototype));
        let vector_extension =
            vectors::extension(self.subject, self.module, self.language, &signature.symbol, prototypes)?;
        let has_halves = usual
            .blocks
            .iter()
            .flat_map(|block| block.layout.scalars())
            .any(|each| (each.kind, each.bytes) == (Kind::Float, 2));
        let usual_tolerance = if has_halves {
            ROUNDING_OF_HALVES
        } else {
            tolerance(self.subject, self.language, &surroundings)
        };
        let tolerance = self.settings.tolerance.unwrap_or(usual_tolerance);

        let call = Call { signature, surroundings: &surroundings, inputs: &usual, vector_extension };
        let (inputs, mut findings) = self.fitted(&call, tolerance <= 0.0).unwrap_or_else(|error| {
            let reason = Vec::from_iter(error.to_string().lines().take(2).map(str::to_owned)).join(": ");
            (
                usual.clone(),
                Findings {
                    remarks: vec![format!("no input was tried beforehand: {reason}")],
                    ..Findings::default()
                },
            )
        });
        if let Some(block) = inputs.blocks.iter().find(|block| block.length == Length::Unknown)
            && !matches!(self.subject.trials, Trials::Needless)
        {
            let example =
                Some(inputs.sizes().join("*")).filter(|sizes| !sizes.is_empty()).unwrap_or("1024".into());
            let (name, remark) = (&block.name, findings.remarks.join("; "));
            anyhow::bail!(
                "cannot tell how long `{name}` is; say so, as in --length '{name}={example}' ({remark})"
            );
        }
        let is_elsewhere = |changes: &Changes| changes.differs_only_outside(&signature.symbol, &findings.ran);
        if !findings.ran.is_empty()
            && self.language != Language::Rust
            && self.changes.as_ref().is_some_and(is_elsewhere)
        {
            findings.withheld = Some("the changed code never ran on any data that was tried".into());
        }

        let mut assumptions = [inputs.describe(), findings.remarks].concat();
        if !inputs.others.is_empty() {
            assumptions.push(format!(
                "the sides must also agree on {} with rare values",
                payoff_model::text::count(inputs.others.len(), "extra call")
            ));
        }
        if !inputs.fresh && inputs.arrays().next().is_some() {
            assumptions.push(
                "every call gets the same data, which a branch predictor can learn; --fresh changes that"
                    .into(),
            );
        }
        let has_floats = surroundings.habits.contains(&Habit::UsesFloats)
            || inputs
                .blocks
                .iter()
                .flat_map(|block| block.layout.scalars())
                .any(|each| each.kind == Kind::Float);
        assumptions.extend(
            (has_floats && tolerance > 0.0).then(|| format!("floats may differ by a share of {tolerance}")),
        );
        assumptions.extend(
            findings.withheld.iter().map(|reason| format!("there will be no verdict on its speed: {reason}")),
        );
        let doubt = match () {
            () if surroundings.habits.contains(&Habit::ReadsTheClock) => Some("it reads the clock"),
            () if findings.never_finishes => Some("it did not finish on the inputs that were tried"),
            () => None,
        };
        Ok(Driver {
            function: name.into(),
            source: emit::driver(&Call { inputs: &inputs, ..call }, findings.withheld.as_deref())?,
            flags: call.link_flags(),
            params: inputs.axes(),
            arrays: inputs.arrays().map(str::to_owned).collect(),
            tolerance,
            assumptions,
            doubt,
        })
    }
}

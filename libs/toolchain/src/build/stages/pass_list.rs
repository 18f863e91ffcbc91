//! Reads which passes ran, from what `-opt-bisect-limit` and the pass managers' own logs print.

/// A pass at work on a function, loop or module. `-opt-bisect-limit` numbers them from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    /// As `-opt-bisect-limit` spells it, which differs between releases: `InstCombinePass`, `instcombine`.
    pub name: String,
    /// As the pass manager spells it, which does not.
    pub class: String,
    pub scope: Scope,
}

/// Functions go by their symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Module,
    /// One function, or those of a cycle of calls.
    Functions(Vec<String>),
    /// The header is the name of its first block.
    Loop {
        function: String,
        header: String,
    },
}

impl Scope {
    pub fn functions(&self) -> &[String] {
        match self {
            Self::Module => &[],
            Self::Functions(functions) => functions,
            Self::Loop { function, .. } => std::slice::from_ref(function),
        }
    }
}

/// The pass's name, and what it ran on.
fn bisected(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix("BISECT: running pass (")?.split_once(") ")?.1.rsplit_once(" on ")
}

/// The new pass manager logs each pass just after `-opt-bisect-limit` has let it run.
pub fn of_optimizer(log: &str) -> Vec<Pass> {
    let (mut passes, mut function) = (Vec::new(), "");
    let mut lines = log.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((name, unit)) = bisected(line) else { continue };
        let logged = lines.peek().and_then(|next| next.strip_prefix("Running pass: ")?.rsplit_once(" on "));
        let in_loop =
            |header: &str, function: &str| Scope::Loop { function: function.into(), header: header.into() };
        let scope = if unit == "[module]" {
            Scope::Module
        } else if let Some(cycle) = unit.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            Scope::Functions(cycle.split(", ").map(str::to_owned).collect())
        } else if let Some((header, function)) = unit.split_once(" in function ") {
            in_loop(header.trim_start_matches("loop %"), function)
        } else if logged.is_some_and(|(_, unit)| !unit.ends_with(')')) {
            // Older releases give a loop's header alone, and only a function has its size after it.
            in_loop(unit, function)
        } else {
            function = unit;
            Scope::Functions(vec![unit.into()])
        };
        passes.push(Pass { name: name.into(), class: logged.map_or(name, |(class, _)| class).into(), scope });
    }
    passes
}

/// The legacy pass manager logs each pass just before that pass asks `-opt-bisect-limit`.
pub fn of_back_end(log: &str) -> Vec<Pass> {
    let (mut passes, mut function, mut running) = (Vec::new(), "", None);
    for line in log.lines() {
        let logged = line.split_once("Executing Pass '").and_then(|(_, rest)| rest.split_once("' on "));
        if let Some((class, unit)) = logged {
            let scope = match unit.trim_end_matches("'...").split_once(" '") {
                Some(("Function", name)) => {
                    function = name;
                    Scope::Functions(vec![name.into()])
                }
                Some(("Loop", header)) => Scope::Loop { function: function.into(), header: header.into() },
                _ => Scope::Module,
            };
            running = Some((class, scope));
        } else if let Some((name, _)) = bisected(line) {
            let (class, scope) = running.clone().unwrap_or((name, Scope::Module));
            passes.push(Pass { name: name.into(), class: class.into(), scope });
        }
    }
    passes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classes_and_scopes(passes: Vec<Pass>) -> Vec<(String, Scope)> {
        passes.into_iter().map(|pass| (pass.class, pass.scope)).collect()
    }

    fn expected(classes: [&str; 2]) -> Vec<(String, Scope)> {
        let in_loop = Scope::Loop { function: "f".into(), header: "for.body".into() };
        vec![(classes[0].into(), Scope::Functions(vec!["f".into()])), (classes[1].into(), in_loop)]
    }

    #[test]
    fn each_releases_spelling_gives_the_same_optimizer_passes() {
        let in_function = "loop %for.body in function f";
        for (first, second, unit) in [
            ("PromotePass", "LICMPass", "for.body"),
            ("PromotePass", "LICMPass", in_function),
            ("mem2reg", "licm", in_function),
        ] {
            let log = format!(
                "BISECT: running pass (1) {first} on f\nRunning pass: PromotePass on f (9 instructions)\n\
                 Running analysis: LoopAnalysis on f\nRunning pass: VerifierPass on [module]\n\
                 BISECT: running pass (2) {second} on {unit}\nRunning pass: LICMPass on {unit}\n\
                 BISECT: NOT running pass (3) {first} on f\n"
            );
            assert_eq!(classes_and_scopes(of_optimizer(&log)), expected(["PromotePass", "LICMPass"]));
        }
    }

    #[test]
    fn a_back_ends_loop_pass_is_given_its_function() {
        let log = "[t] 0x1  Executing Pass 'Constant Hoisting' on Function 'f'...\n\
                   BISECT: running pass (1) consthoist on function (f)\n\
                   [t] 0x2   Executing Pass 'Loop Strength Reduction' on Loop 'for.body'...\n\
                   BISECT: running pass (2) Loop Strength Reduction on loop\n";
        assert_eq!(
            classes_and_scopes(of_back_end(log)),
            expected(["Constant Hoisting", "Loop Strength Reduction"])
        );
    }
}

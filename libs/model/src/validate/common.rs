//! Checks that several parts of a sweep share.

use std::path::Path;

use crate::event::Event;
use crate::language::Language;
use crate::problem::Problem;
use crate::text;

pub type Checked = Result<(), Problem>;

pub fn require(holds: bool, path: &[&dyn ToString], message: &str) -> Checked {
    if holds { Ok(()) } else { Err(Problem::new(path, message)) }
}

pub fn check_name(name: &str, path: &[&dyn ToString]) -> Checked {
    text::check_name(name).map_err(|message| Problem::new(path, message))
}

pub fn check_known(what: &str, name: &str, names: &[&str], path: &[&dyn ToString]) -> Checked {
    text::check_known(what, name, names.iter().copied()).map_err(|message| Problem::new(path, message))
}

pub fn language(source: &Path, path: &[&dyn ToString]) -> Result<Language, Problem> {
    Language::of(source).ok_or_else(|| {
        Problem::new(
            path,
            "a source's name ends in .c, .cc, .cpp, .cxx, .f, .f90, .rs, .ll, .bc, .s, .S or .o",
        )
    })
}

pub fn check_flags(flags: &[String], path: &[&dyn ToString]) -> Checked {
    for (index, flag) in flags.iter().enumerate() {
        let path = [path, &[&index]].concat();
        require(!flag.contains(char::is_control), &path, "a flag cannot hold a control character")?;
        // clang would take "-O2 -g" for one malformed flag; a macro's value may hold anything.
        let run_together = flag.starts_with('-') && flag.contains(" -") && !flag.starts_with("-D");
        require(!run_together, &path, "write each flag as its own string, such as [\"-O2\", \"-g\"]")?;
        require(
            !flag.starts_with("-mcpu=native+") && !flag.starts_with("-march=native+"),
            &path,
            "`native` with a modifier would mean the builder's core; name the core, as in -mcpu=neoverse-v2+nosve",
        )?;
    }
    Ok(())
}

pub fn check_events(names: &[String], path: &[&dyn ToString]) -> Checked {
    for (index, name) in names.iter().enumerate() {
        name.parse::<Event>().map_err(|message| Problem::new(&[path, &[&index]].concat(), message))?;
    }
    Ok(())
}

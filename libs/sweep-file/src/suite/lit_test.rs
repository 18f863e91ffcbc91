//! Reads a `.test` file in llvm-test-suite's form into a script that needs no shell.

use std::path::{Path, PathBuf};

use payoff_model::program::{OutputCheck, Script, Step, tidy};

/// Stands for `%o`, where the program's output goes.
const PRINTED: &str = "/payoff-printed";

/// Where a test lies.
pub struct Place<'a> {
    pub test: &'a Path,
    pub build: &'a Path,
    /// lit's `traditional_output`, where a `lit.local.cfg` sets it.
    pub transcript: bool,
}

/// Each command's line, keyword and text, with continued lines joined.
fn commands(text: &str) -> Vec<(usize, &'static str, String)> {
    let mut commands: Vec<(usize, &str, String)> = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let found = ["PREPARE:", "RUN:", "VERIFY:"]
            .into_iter()
            .find_map(|key| Some((key, line.split_once(key)?.1.trim())));
        match (found, commands.last_mut()) {
            (Some((key, rest)), Some((_, last_key, last))) if *last_key == key && last.ends_with('\\') => {
                last.pop();
                last.push_str(rest);
            }
            (Some((key, rest)), _) => commands.push((index + 1, key, rest.to_owned())),
            (None, _) => {}
        }
    }
    commands
}

struct Reader<'a> {
    place: &'a Place<'a>,
    executable: Option<PathBuf>,
    script: Script,
    hashed: Vec<Option<PathBuf>>,
}

impl Reader<'_> {
    fn test_folder(&self) -> &Path {
        self.place.test.parent().unwrap_or(self.place.build)
    }

    /// The folder that a command starts in, and its words.
    fn split(&self, command: &str) -> Result<(PathBuf, Vec<String>), String> {
        if let Some(sign) = ["|", "`", "$", "*"].into_iter().find(|sign| command.contains(sign)) {
            return Err(format!("`{sign}` needs a shell"));
        }
        let (folder, tools) = (self.test_folder().to_string_lossy(), self.place.build.join("tools"));
        let substitute = |word: &String| {
            let word = word.replace("%S", &folder).replace("%p", &folder).replace("%T", &folder);
            let word = word.replace("%t", &format!("{}.tmp", self.place.test.display()));
            word.replace("%b", &tools.to_string_lossy()).replace("%o", PRINTED)
        };
        let words = shlex::split(&command.replace("; ", " ; ")).ok_or("a quote is not closed")?;
        let words: Vec<_> = words.iter().map(substitute).collect();
        let is_joint = |word: &String| word == ";" || word == "&&";
        let (start, words) = match &words[..] {
            [cd, start, joint, rest @ ..] if cd == "cd" && is_joint(joint) => (start.as_str(), rest),
            words => ("", words),
        };
        if words.is_empty() || words.iter().any(is_joint) {
            return Err("it is not one command".into());
        }
        Ok((tidy(&self.test_folder().join(start)), words.to_vec()))
    }

    fn relative(&self, start: &Path, word: &str) -> PathBuf {
        let path = tidy(&start.join(word));
        let relative = pathdiff::diff_paths(&path, &self.script.folder).unwrap_or(path);
        if relative.as_os_str().is_empty() { ".".into() } else { relative }
    }

    fn run(&mut self, start: &Path, words: &[String]) -> Result<(), String> {
        let executable = tidy(&start.join(&words[0]));
        if self.executable.is_none() {
            (self.executable, self.script.folder) = (Some(executable), start.to_owned());
        } else if self.executable != Some(executable) || self.script.folder != start {
            return Err("it runs a second program, or in a second folder".into());
        }
        let (mut step, mut rest) = (Step::default(), words[1..].iter());
        while let Some(word) = rest.next() {
            let streams = [("<", &mut step.stdin), (">", &mut step.stdout), ("2>", &mut step.stderr)];
            if let Some((sign, stream)) = streams.into_iter().find(|(sign, _)| word.starts_with(sign)) {
                let file = Some(&word[sign.len()..])
                    .filter(|file| !file.is_empty())
                    .or_else(|| rest.next().map(String::as_str));
                let file = file
                    .filter(|file| !file.starts_with(['&', '>', '<']))
                    .ok_or(format!("`{word}` needs a shell"))?;
                *stream = (file != PRINTED && file != "/dev/null").then(|| self.relative(start, file));
                continue;
            }
            // A path is a word, or the value of an option.
            let (option, value) = word.find("=/").map_or(("", word.as_str()), |at| word.split_at(at + 1));
            if value.starts_with('/') && !value.starts_with("/dev/") {
                let path = self.relative(start, value);
                step.args.push(format!(
                    "{option}{}{}",
                    path.display(),
                    if value.ends_with('/') { "/" } else { "" }
                ));
                self.script.files.push(path);
            } else {
                step.args.push(word.clone());
            }
        }
        self.script.files.extend(step.stdin.clone());
        self.script.steps.push(step);
        Ok(())
    }

    fn verify(&mut self, start: &Path, words: &[String]) -> Result<(), String> {
        let tool = words[0].rsplit('/').next().unwrap_or_default();
        let (mut check, mut files, mut rest) = (OutputCheck::default(), Vec::new(), words[1..].iter());
        while let Some(word) = rest.next() {
            let mut number =
                || rest.next().and_then(|text| text.parse().ok()).ok_or(format!("`{word}` needs a number"));
            match (tool.starts_with("fpcmp"), word.as_str()) {
                (true, "-r") => check.tolerance.relative = number()?,
                (true, "-a") => check.tolerance.absolute = number()?,
                (true, "-i") | (false, "-w") => check.ignores_spaces = true,
                (false, "-u" | "-q" | "-s") => {}
                (_, option) if option.starts_with('-') => {
                    return Err(format!("`{tool} {option}` is not understood"));
                }
                (_, file) => files.push((file != PRINTED).then(|| self.relative(start, file))),
            }
        }
        match (tool, &files[..]) {
            ("HashProgramOutput.sh", [file]) => self.hashed.push(file.clone()),
            ("fpcmp" | "fpcmp-target" | "diff" | "cmp", [first, second]) => {
                check.hashed = self.hashed.contains(first) || self.hashed.contains(second);
                // Which of two files is the reference shows only on the disk, so the caller may swap them.
                (check.output, check.expected) =
                    if second.is_none() { (None, first.clone()) } else { (first.clone(), second.clone()) };
                self.script.checks.push(check);
            }
            _ => return Err("only fpcmp, diff, cmp and HashProgramOutput.sh are understood".into()),
        }
        Ok(())
    }
}

/// The executable and its script, or the line that cannot be followed and why.
/// The script's `files` are those that its commands name, whether they exist or not.
pub fn parse(text: &str, place: &Place<'_>) -> Result<(PathBuf, Script), (usize, String)> {
    let script = Script { transcript: place.transcript, ..Script::default() };
    let mut reader = Reader { place, executable: None, script, hashed: Vec::new() };
    let mut commands = commands(text);
    commands.sort_by_key(|(_, key, _)| *key == "VERIFY:");
    for (line, key, command) in commands {
        let read = reader.split(&command).and_then(|(start, words)| match key {
            "RUN:" => reader.run(&start, &words),
            "VERIFY:" => reader.verify(&start, &words),
            _ => Err("it needs a shell".into()),
        });
        read.map_err(|why| (line, format!("{key} {why}")))?;
    }
    let executable = reader.executable.ok_or((1, "there is no RUN: line".to_owned()))?;
    reader.script.name = executable.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok((executable, reader.script))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<(PathBuf, Script), (usize, String)> {
        parse(
            text,
            &Place { test: Path::new("/my build/a/x.test"), build: Path::new("/my build"), transcript: true },
        )
    }

    #[test]
    fn paths_become_relative_to_the_working_folder() {
        let (executable, script) = read(
            "RUN: cd %S ; %S/x -n 5 \\\r\nRUN: --in=/src/data.txt < %S/x.reference_input\r\n\r\n\
             VERIFY: %b/HashProgramOutput.sh %o\r\nVERIFY: %b/fpcmp-target -r 0.01 -i %o %S/x.reference_output\r\n",
        )
        .unwrap();
        assert_eq!(executable, Path::new("/my build/a/x"));
        assert_eq!(script.steps[0].args, ["-n", "5", "--in=../../src/data.txt"]);
        assert_eq!(script.files, ["../../src/data.txt", "x.reference_input"].map(PathBuf::from));
        let check = &script.checks[0];
        assert_eq!(
            (&check.output, check.expected.as_deref()),
            (&None, Some(Path::new("x.reference_output")))
        );
        assert!(check.hashed && check.ignores_spaces && check.tolerance.relative > 0.0);
    }

    #[test]
    fn what_needs_a_shell_is_refused_at_its_line() {
        for second in
            ["RUN: %S/x | sort", "RUN: %S/y", "RUN: %S/x 2>&1", "PREPARE: touch a", "VERIFY: grep ok %o"]
        {
            assert_eq!(read(&format!("RUN: %S/x\n{second}")).unwrap_err().0, 2, "{second}");
        }
    }
}

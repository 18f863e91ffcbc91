//! Reads the command that runs a project's executable.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use payoff_model::program::{Step, tidy};

use super::places::relative;

#[derive(Debug)]
pub struct RunCommand {
    pub executable: PathBuf,
    pub step: Step,
    /// The files and folders that it names and that exist.
    pub inputs: Vec<PathBuf>,
}

/// Each character that no quote or backslash shields from a shell.
fn unquoted(command: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut quote, mut is_escaped) = (None, false);
    command.char_indices().filter(move |&(_, character)| {
        match (std::mem::take(&mut is_escaped), quote, character) {
            (true, ..) => {}
            (_, None | Some('"'), '\\') => is_escaped = true,
            (_, None, '"' | '\'') => quote = Some(character),
            (_, Some(open), _) if open == character => quote = None,
            (_, open, _) => return open.is_none(),
        }
        false
    })
}

fn is_device(path: &Path) -> bool {
    ["/dev", "/proc", "/sys"].iter().any(|folder| path.starts_with(folder))
}

fn within(folder: &Path, path: &str) -> PathBuf {
    if Path::new(path).is_absolute() { relative(&tidy(Path::new(path)), folder) } else { path.into() }
}

impl RunCommand {
    /// An argument that names a file then names the run's own copy of it.
    fn add_argument(&mut self, word: String, folder: &Path) {
        let exists = |path: &str| {
            let whole = tidy(&folder.join(path));
            !path.is_empty() && whole.exists() && !is_device(&whole) && !folder.starts_with(whole)
        };
        let value = word.split_once('=').map(|(_, value)| value);
        let Some(path) = [word.as_str()].into_iter().chain(value).find(|path| exists(path)) else {
            return self.step.args.push(word);
        };
        let input = within(folder, path);
        self.step.args.push(format!("{}{}", &word[..word.len() - path.len()], input.display()));
        self.inputs.push(input);
    }

    /// `folder` is where it runs.
    pub fn parse(command: &str, folder: &Path) -> Result<Self> {
        let command = command.trim();
        let sign = unquoted(command).find(|(_, sign)| "|&;*$`\n".contains(*sign)).map(|(_, sign)| sign);
        if let Some(sign) = sign {
            anyhow::bail!(
                "`{}` needs a shell; give one executable, its arguments, `<` and `>`",
                sign.escape_debug()
            );
        }
        let signs =
            Vec::from_iter(unquoted(command).filter(|(_, sign)| "<>".contains(*sign)).map(|(at, _)| at));
        let (mut words, mut step, mut start) = (Vec::new(), Step::default(), 0_usize);
        for end in signs.into_iter().chain([command.len()]) {
            let piece = &command[start..end];
            let piece = piece.strip_suffix(" 2").filter(|_| command[end..].starts_with('>')).unwrap_or(piece);
            let mut piece = shlex::split(piece).context("a quote is not closed")?.into_iter();
            let stream = match &command[..start] {
                "" => None,
                before if before.ends_with('<') => Some(&mut step.stdin),
                before if before.ends_with(" 2>") => Some(&mut step.stderr),
                _ => Some(&mut step.stdout),
            };
            if let Some(stream) = stream {
                let file = piece.next().context("a file must follow each `<` and `>`")?;
                *stream = (!is_device(Path::new(&file))).then(|| within(folder, &file));
            }
            words.extend(piece);
            start = end + 1;
        }
        let mut words = words.into_iter();
        let executable = words.next().context("the command is empty")?;
        let sets_a_variable = executable.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
        ensure!(
            !sets_a_variable,
            "`{executable}` sets a variable, but a program runs with an empty environment"
        );
        let mut parsed =
            Self { executable: executable.into(), inputs: Vec::from_iter(step.stdin.clone()), step };
        words.for_each(|word| parsed.add_argument(word, folder));
        Ok(parsed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_that_a_command_names_become_its_inputs() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        for name in ["a b.txt", "table"] {
            std::fs::write(folder.join(name), "").unwrap();
        }
        let command = format!(
            "b/app 'a b.txt' <in -n 2 --table={}/table 2>/dev/null 'a < b; *' . /dev/null > out",
            folder.display()
        );
        let RunCommand { executable, step, inputs } = RunCommand::parse(&command, folder).unwrap();
        assert_eq!(executable, Path::new("b/app"));
        assert_eq!(step.args, ["a b.txt", "-n", "2", "--table=table", "a < b; *", ".", "/dev/null"]);
        assert_eq!([step.stdin, step.stdout, step.stderr], [Some("in".into()), Some("out".into()), None]);
        assert_eq!(inputs, ["in", "a b.txt", "table"].map(PathBuf::from));
    }

    #[test]
    fn what_needs_a_shell_is_refused() {
        for command in
            ["app | sort", "app *.txt", "app $FILE", "app 2>&1", "app >> log", "N=1 app", "app 'a", " "]
        {
            assert!(RunCommand::parse(command, Path::new("/")).is_err(), "{command}");
        }
    }
}

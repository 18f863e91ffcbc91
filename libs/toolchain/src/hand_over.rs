//! Writes one side of a program where a person can run it, say under perf.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use payoff_model::param::Point;
use payoff_model::program::{Script, Step, filled};
use payoff_model::text::shell_line;

use crate::bundle::Unpacked;

pub struct HandedOver {
    pub executable: PathBuf,
    /// Holds its input files.
    pub working_folder: PathBuf,
}

/// It outlasts this process.
pub fn temporary_folder() -> Result<PathBuf> {
    Ok(tempfile::Builder::new().prefix("payoff-").tempdir()?.keep())
}

impl HandedOver {
    /// Nothing in the `folder` is overwritten, so it must be new or empty.
    pub fn new(build: &Unpacked, script: &Script, folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        ensure!(fs::read_dir(folder)?.next().is_none(), "{} is not empty", folder.display());
        let (folder, name) = (folder.canonicalize()?, Path::new(&script.name).file_name());
        let (programs, files) = (folder.join("bin"), folder.join("files"));
        let executable = programs.join(name.unwrap_or("program".as_ref()));
        let working_folder = files.join(script.nest());
        fs::create_dir_all(programs)?;
        fs::create_dir_all(&working_folder)?;
        fs::write(&executable, fs::read(build.path(0))?)?;
        fs::set_permissions(&executable, Permissions::from_mode(0o755))?;
        tar::Archive::new(&build.inputs[..]).unpack(files)?;
        Ok(Self { executable, working_folder })
    }

    /// A shell command that runs each step at this point, after the words of a `tool`.
    pub fn command(&self, script: &Script, point: &Point, tool: &[String]) -> String {
        let quoted = |path: &Path| shell_line([&path.display().to_string()]);
        let run = |step: &Step| {
            let mut words = [tool, &[self.executable.display().to_string()]].concat();
            words.extend(step.args.iter().map(|word| filled(word, point)));
            let streams = [("<", &step.stdin), (">", &step.stdout), ("2>", &step.stderr)];
            let redirections = streams.into_iter().filter_map(|(sign, file)| {
                Some(format!(" {sign} {}", shell_line([&filled(&file.as_ref()?.to_string_lossy(), point)])))
            });
            let discard = if step.stdout.is_none() { " > /dev/null" } else { "" };
            shell_line(&words) + &redirections.collect::<String>() + discard
        };
        let enter = format!("cd {}", quoted(&self.working_folder));
        Vec::from_iter([enter].into_iter().chain(script.steps.iter().map(run))).join(" && ")
    }
}

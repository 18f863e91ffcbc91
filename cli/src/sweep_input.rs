//! Loads a sweep file, and shows each mistake at its line.

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Context, Result, anyhow, ensure};
use payoff_agent::machine::host_arch;
use payoff_agent::run::mca::Mca;
use payoff_agent::toolchain;
use payoff_model::fleet::Profile;
use payoff_model::plan::Plan;
use payoff_model::sweep::{Evidence, Sweep, Target};
use payoff_model::sweep_file::{self, MOST_FILE_BYTES, Mistake, Problem};

use crate::args::SweepArgs;
use crate::commands::studies;
use crate::programs;

pub struct SweepInput {
    pub plan: Plan,
    path: PathBuf,
    text: String,
    /// As the file has it, before any flag narrowed it.
    whole: Sweep,
}

/// A small file of the user's.
pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_FILE_BYTES, "such a file is at most {} MiB", MOST_FILE_BYTES >> 20);
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        anyhow!("line {line} is not UTF-8 text; save the file as UTF-8")
    })
}

fn point_at(path: &Path, text: &str, Mistake { message, span }: Mistake) -> anyhow::Error {
    let name = path.display().to_string();
    let Some(span) = span else { return anyhow!("{name}: {message}") };
    let snippet = Snippet::source(text).path(&name).annotation(AnnotationKind::Primary.span(span));
    let coloured = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
    anyhow!(renderer.render(&[Level::ERROR.no_name().primary_title(&message).element(snippet)]))
}

fn narrow(sweep: &mut Sweep, args: &SweepArgs) -> Result<(), String> {
    sweep.keep_variants(&args.variants)?;
    sweep.keep_targets(&args.targets)?;
    sweep.keep_kernels(&args.kernels)?;
    sweep.set_params(&args.params)?;
    sweep.pgo |= args.pgo;
    sweep.series = args.series.clone().or(sweep.series.take());
    sweep.revision = args.revision.clone().or(sweep.revision.take());
    // A file may name its series, and leave the revision to the job that tracks it.
    if sweep.revision.is_none() && args.series.is_none() {
        sweep.series = None;
    }
    if sweep.series.is_some() != sweep.revision.is_some() {
        return Err("a series and a revision go together; give both --series and --revision".into());
    }
    sweep.validate().map_err(|problem| problem.to_string())
}

fn why_not_here(target: &Target, profile: &Profile) -> String {
    let (name, arch, machine) = (&target.name, target.arch, &profile.machine);
    let lacks = profile.lacks(target);
    let counting = "write evidence = \"counted\" to count instructions under QEMU";
    if let (Evidence::Modelled, Err(lack)) = (target.evidence, Mca::find()) {
        format!("target `{name}` cannot be modelled: {lack}; `payoff doctor` says how to mend that")
    } else if target.uses_qemu_user() && !profile.tools.emulates.contains(&arch) {
        format!("target `{name}` needs qemu-{arch} and a clang on PATH; `payoff doctor` says how to get them")
    } else if target.evidence.is_emulated()
        || !machine.emulated
            && arch == machine.arch
            && target.vector_bits.is_none_or(|bits| Some(bits) == machine.vector_bits)
    {
        format!(
            "target `{name}` needs a machine that {}, and this is not one; `payoff submit` sends it to a farm",
            lacks.join(" and ")
        )
    } else if machine.emulated {
        format!("target `{name}` asks for measured time, but this machine is emulated; {counting}")
    } else if arch != machine.arch {
        format!(
            "target `{name}` asks for time measured on {arch} hardware, but this machine is {}; {counting}",
            machine.arch
        )
    } else {
        let own = machine
            .vector_bits
            .map_or("no scalable vectors".to_owned(), |bits| format!("vectors of {bits} bits"));
        format!(
            "target `{name}` asks for time measured at another vector length: this machine has {own}; {counting}"
        )
    }
}

impl SweepInput {
    /// `verb` is the words that start it, such as `run`.
    pub fn load(args: &SweepArgs, verb: &[&str]) -> Result<Self> {
        let path = match (&args.file, &args.study) {
            (_, Some(study)) => studies::sweep_file(study, args.quick)?,
            (Some(folder), _) if folder.is_dir() => folder.join("sweep.toml"),
            (file, _) => file.clone().context("give a sweep file, or --study")?,
        };
        let text = read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut whole =
            sweep_file::parse(&text, host_arch()?).map_err(|mistake| point_at(&path, &text, mistake))?;
        let absolute = std::path::absolute(&path)?;
        let folder = absolute.parent().context("a sweep file is in a folder")?.canonicalize()?;
        whole.set_toolchains(&args.toolchains).map_err(anyhow::Error::msg)?;
        programs::expand(&mut whole, &folder)
            .map_err(|problem| point_at(&path, &text, problem.locate(&text)))?;
        let mut sweep = whole.clone();
        narrow(&mut sweep, args).map_err(anyhow::Error::msg)?;
        let mut command: Vec<_> = ["payoff"].iter().chain(verb).map(|&word| word.to_owned()).collect();
        command.push(
            args.study
                .as_ref()
                .map_or_else(|| absolute.display().to_string(), |study| format!("--study={study}")),
        );
        command.extend(args.quick.then(|| "--quick".to_owned()));
        command.extend(args.pgo.then(|| "--pgo".to_owned()));
        command
            .extend(args.toolchains.iter().map(|(variant, clang)| format!("--toolchain={variant}={clang}")));
        let mut options = args.judging.options();
        // A history needs a figure at every revision, and a sharper one than a verdict does.
        if sweep.series.is_some() {
            (options.run_identical, options.precision) =
                (true, options.precision.or(Some(options.margin / 2.0)));
        }
        let input = Self { plan: Plan { command, ..Plan::new(sweep, folder, options) }, path, text, whole };
        input.check_sources()?;
        Ok(input)
    }

    /// `text` is the plan's sweep as a file would have it.
    pub fn generated(plan: Plan, text: String) -> Self {
        Self { whole: plan.sweep.clone(), plan, path: "the generated sweep".into(), text }
    }

    fn mistake(&self, path: &[&dyn ToString], message: String) -> anyhow::Error {
        point_at(&self.path, &self.text, Problem::new(path, message).locate(&self.text))
    }

    fn variant_place(&self, name: &str) -> Result<usize> {
        self.whole
            .variants
            .iter()
            .position(|variant| variant.name == name)
            .context("a variant is not in its file")
    }

    fn check_sources(&self) -> Result<()> {
        let trouble = |file: &Path| {
            let path = self.plan.folder.join(file);
            match std::fs::metadata(&path) {
                Ok(status) if status.is_file() => File::open(&path).err().map(|error| error.to_string()),
                Ok(_) => Some("it is not a file".to_owned()),
                Err(error) => Some(error.to_string()),
            }
            .map(|why| format!("cannot read {}: {why}", path.display()))
        };
        for (index, kernel) in
            self.whole.kernels.iter().enumerate().filter(|(_, kernel)| kernel.program.is_none())
        {
            for (key, file) in [("source", &kernel.source), ("driver", &kernel.driver)] {
                if let Some(message) = trouble(file) {
                    return Err(self.mistake(&[&"kernel", &index, &key], message));
                }
            }
        }
        for variant in &self.plan.sweep.variants {
            if let Some(Err(error)) = variant
                .policy
                .as_ref()
                .map(|file| crate::commands::policy::read(&self.plan.folder.join(file)))
            {
                return Err(self.mistake(
                    &[&"variant", &self.variant_place(&variant.name)?, &"policy"],
                    format!("{error:#}"),
                ));
            }
            if let Some((kernel, message)) =
                variant.sources.iter().find_map(|(kernel, file)| Some((kernel, trouble(file)?)))
            {
                return Err(self.mistake(
                    &[&"variant", &self.variant_place(&variant.name)?, &"sources", kernel],
                    message,
                ));
            }
        }
        Ok(())
    }

    /// Checks that every toolchain is on this machine.
    pub fn check_toolchains(&self) -> Result<()> {
        for variant in &self.plan.sweep.variants {
            if let Err(failure) = toolchain::locate(variant.toolchain.as_deref(), &self.plan.folder) {
                return Err(self.mistake(
                    &[&"variant", &self.variant_place(&variant.name)?, &"toolchain"],
                    failure.error,
                ));
            }
        }
        Ok(())
    }

    /// Checks that this machine can run every target.
    pub fn check_targets(&self, profile: &Profile) -> Result<()> {
        for (place, target) in self
            .whole
            .targets
            .iter()
            .enumerate()
            .filter(|(_, target)| self.plan.sweep.targets.contains(target))
        {
            if !profile.lacks(target).is_empty() {
                return Err(self.mistake(&[&"target", &place, &"arch"], why_not_here(target, profile)));
            }
            if let Some(model) = &target.model {
                let checked = Mca::find()?.check_model(target.arch, model);
                checked.map_err(|error| self.mistake(&[&"target", &place, &"model"], error.to_string()))?;
            }
        }
        Ok(())
    }
}

//! Loads a sweep file, and shows each mistake at its line.

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Context, Result, anyhow, bail, ensure};
use payoff_agent::machine::host_arch;
use payoff_agent::run::mca::Mca;
use payoff_agent::toolchain;
use payoff_model::fleet::Profile;
use payoff_model::plan::Plan;
use payoff_model::sweep::{Evidence, Sweep, Target};
use payoff_model::sweep_file::{self, MOST_FILE_BYTES, Mistake, Problem};
use payoff_model::text::unknown;

use crate::args::SweepArgs;
use crate::commands::studies;

pub struct SweepInput {
    pub plan: Plan,
    path: PathBuf,
    text: String,
    /// Each target's place in the file, since `--target` may have left some out.
    target_places: Vec<usize>,
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_FILE_BYTES, "a sweep file is at most {} MiB", MOST_FILE_BYTES >> 20);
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

/// Keeps the named targets, and returns their places.
fn select_targets(sweep: &mut Sweep, wanted: &[String]) -> Result<Vec<usize>> {
    let names: Vec<_> = sweep.targets.iter().map(|target| target.name.as_str()).collect();
    if let Some(stranger) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        bail!(unknown("target", stranger, &names));
    }
    let is_kept = |name: &String| wanted.is_empty() || wanted.contains(name);
    let places = (0..names.len()).filter(|&place| is_kept(&sweep.targets[place].name)).collect();
    sweep.targets.retain(|target| is_kept(&target.name));
    sweep.variants.retain_mut(|variant| {
        variant.target_flags.retain(|name, _| is_kept(name));
        variant.targets.as_mut().is_none_or(|names| {
            names.retain(is_kept);
            !names.is_empty()
        })
    });
    ensure!(sweep.variants.len() > 1, "no variant applies to the chosen targets");
    Ok(places)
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
    pub fn load(args: &SweepArgs) -> Result<Self> {
        let path = match (&args.file, &args.study) {
            (_, Some(study)) => studies::sweep_file(study, args.quick)?,
            (Some(folder), _) if folder.is_dir() => folder.join("sweep.toml"),
            (file, _) => file.clone().context("give a sweep file, or --study")?,
        };
        let text = read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut sweep =
            sweep_file::parse(&text, host_arch()?).map_err(|mistake| point_at(&path, &text, mistake))?;
        let target_places = select_targets(&mut sweep, &args.targets)?;
        let folder =
            std::path::absolute(&path)?.parent().context("a sweep file is in a folder")?.canonicalize()?;
        let input = Self {
            plan: Plan { sweep, folder, options: args.options(), upload: None },
            path,
            text,
            target_places,
        };
        input.check_sources()?;
        Ok(input)
    }

    fn mistake(&self, path: &[&dyn ToString], message: String) -> anyhow::Error {
        point_at(&self.path, &self.text, Problem::new(path, message).locate(&self.text))
    }

    /// Where a variant stands in the file, since `--target` may have left some out.
    fn variant_place(&self, name: &str) -> Result<usize> {
        let whole = sweep_file::parse(&self.text, host_arch()?)?;
        whole.variants.iter().position(|variant| variant.name == name).context("a variant is not in its file")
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
        for (index, kernel) in self.plan.sweep.kernels.iter().enumerate() {
            for (key, file) in [("source", &kernel.source), ("driver", &kernel.driver)] {
                if let Some(message) = trouble(file) {
                    return Err(self.mistake(&[&"kernel", &index, &key], message));
                }
            }
        }
        for variant in &self.plan.sweep.variants {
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
        for (target, place) in self.plan.sweep.targets.iter().zip(&self.target_places) {
            if !profile.lacks(target).is_empty() {
                return Err(self.mistake(&[&"target", place, &"arch"], why_not_here(target, profile)));
            }
            if let Some(model) = &target.model {
                let checked = Mca::find()?.check_model(target.arch, model);
                checked.map_err(|error| self.mistake(&[&"target", place, &"model"], error.to_string()))?;
            }
        }
        Ok(())
    }
}

//! LLVM's remarks and statistics of one compilation.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use payoff_host::cache::{self, Cache};
use payoff_inventory::{RemarkFormat, Remarks};
use payoff_model::arch::Arch;

use crate::compiler::Toolchain;

const STATISTICS: &str = "statistics.json";

/// By LLVM's name for each, such as `licm.NumHoisted`.
pub type Statistics = BTreeMap<String, u64>;

pub struct Record {
    /// The entry of the cache that holds it.
    pub(super) folder: PathBuf,
    pub(super) format: RemarkFormat,
}

/// One source's YAML can take 7 MB, and a fiftieth of that when compressed.
fn remarks_file(format: RemarkFormat) -> String {
    format!("remarks.{}.zst", format.name())
}

impl Record {
    pub fn remarks(&self) -> Result<Remarks> {
        let bytes = zstd::decode_all(File::open(self.folder.join(remarks_file(self.format)))?)?;
        Ok(Remarks { format: self.format, bytes })
    }

    /// As YAML.
    pub fn remarks_of(&self, passes: &[&str]) -> Result<Vec<u8>> {
        self.remarks()?.yaml_of(|pass| passes.contains(&pass))
    }

    /// A release build of LLVM keeps almost none.
    pub fn statistics(&self) -> Result<Statistics> {
        Ok(serde_json::from_slice(&fs::read(self.folder.join(STATISTICS))?)?)
    }

    /// Equal for records with the same contents, whatever compiler wrote them.
    pub fn key(&self, cache: &Cache) -> Result<String> {
        let hash = |name: &str| cache.hash_file(&self.folder.join(name));
        Ok(cache::key(&[hash(&remarks_file(self.format))?, hash(STATISTICS)?]))
    }
}

/// The kinds of program that take part in a compilation. Each has its own flags for keeping a record.
#[derive(Clone, Copy)]
pub enum Recorder {
    Clang(RemarkFormat),
    Flang,
    Opt,
    Lld,
}

impl Recorder {
    pub fn format(self) -> RemarkFormat {
        match self {
            Self::Clang(format) => format,
            Self::Flang | Self::Opt | Self::Lld => RemarkFormat::Yaml,
        }
    }
}

/// The bitstream has changed between releases, and may change on LLVM's main. So a clang must show that its own can be read.
pub fn quickest_format(toolchain: &Toolchain, arch: Arch, cache: &Cache) -> Result<RemarkFormat> {
    let clang = toolchain.for_arch(arch);
    let try_bitstream = |out: &Path| {
        let (format, source, raw) = (RemarkFormat::Bitstream, out.join("trial.c"), RawFiles::new(out, 0));
        fs::write(&source, "int outside(void); int trial(void) { return outside(); }")?;
        let compile = clang.clone().args(["-O1", "-Werror", "-c", "-o", "/dev/null"]).arg(source);
        let read = || {
            compile.args(raw.flags(Recorder::Clang(format))).run()?;
            Remarks { format, bytes: fs::read(&raw.remarks)? }.into_yaml()
        };
        Ok(read().is_ok_and(|yaml| !yaml.is_empty()))
    };
    let key = cache::key(&("bitstream", &toolchain.identity.fingerprint, clang.line()));
    let is_readable = cache.entry("listings", &key, try_bitstream)?.value;
    Ok(if is_readable { RemarkFormat::Bitstream } else { RemarkFormat::Yaml })
}

/// Where one command writes, before [`gather`] makes a record of all of a compilation's.
pub struct RawFiles {
    remarks: PathBuf,
    statistics: PathBuf,
}

impl RawFiles {
    pub fn new(out: &Path, step: usize) -> Self {
        Self {
            remarks: out.join(format!("step{step}.remarks")),
            statistics: out.join(format!("step{step}.json")),
        }
    }

    /// ThinLTO writes one more file for each source, whose name begins with the first's.
    fn all_remarks(&self, out: &Path) -> Result<Vec<PathBuf>> {
        let mut files = fs::read_dir(out)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.retain(|file| file.to_string_lossy().starts_with(&*self.remarks.to_string_lossy()));
        files.sort_by_key(|file| (file.as_os_str().len(), file.clone()));
        Ok(files)
    }

    pub fn flags(&self, recorder: Recorder) -> Vec<String> {
        let (remarks, statistics) = (self.remarks.display(), self.statistics.display());
        let saving = format!("-fsave-optimization-record={}", recorder.format().name());
        let mut driver = vec![saving, format!("-foptimization-record-file={remarks}")];
        if recorder.format() == RemarkFormat::Bitstream {
            // Or clang warns that it cannot name the file in the object.
            driver.extend(["-mllvm", "-remarks-section=false"].map(String::from));
        }
        let counting = ["-stats".into(), "-stats-json".into(), format!("-info-output-file={statistics}")];
        match recorder {
            Recorder::Clang(_) => {
                [driver, vec!["-Xclang".into(), format!("-stats-file={statistics}")]].concat()
            }
            Recorder::Flang => driver
                .into_iter()
                .chain(counting.into_iter().flat_map(|word| ["-mllvm".into(), word]))
                .collect(),
            Recorder::Lld => vec![
                format!("--plugin-opt=opt-remarks-filename={remarks}"),
                "--plugin-opt=opt-remarks-format=yaml".into(),
                format!("--plugin-opt=stats-file={statistics}"),
            ],
            Recorder::Opt => {
                [format!("-pass-remarks-output={remarks}")].into_iter().chain(counting).collect()
            }
        }
    }
}

/// LLVM prints one counter a line, among timers and other reports. Two files' counters may share a name.
fn counters(report: &str) -> impl Iterator<Item = (&str, u64)> {
    report.lines().filter_map(|line| {
        let (name, count) = line.trim().strip_prefix('"')?.split_once("\": ")?;
        Some((name, count.trim_end_matches(',').parse().ok()?)).filter(|_| !name.starts_with("time."))
    })
}

/// Replaces the raw files by one [`Record`] in `out`. Only YAML may come from several commands.
pub fn gather(files: &[RawFiles], format: RemarkFormat, out: &Path) -> Result<()> {
    let (mut remarks, mut statistics) =
        (zstd::Encoder::new(File::create(out.join(remarks_file(format)))?, 1)?, Statistics::new());
    for raw in files {
        for file in raw.all_remarks(out)? {
            io::copy(&mut File::open(&file)?, &mut remarks)?;
            fs::remove_file(file)?;
        }
        // A command that counted nothing may write no file.
        if raw.statistics.exists() {
            for (name, count) in counters(&String::from_utf8_lossy(&fs::read(&raw.statistics)?)) {
                *statistics.entry(name.to_owned()).or_default() += count;
            }
            fs::remove_file(&raw.statistics)?;
        }
    }
    remarks.finish()?;
    Ok(fs::write(out.join(STATISTICS), serde_json::to_vec(&statistics)?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steps_of_a_compilation_make_one_record() {
        let out = tempfile::tempdir().unwrap();
        let files = [0, 1, 2].map(|step| RawFiles::new(out.path(), step));
        let remark = |pass: &str| format!("--- !Passed\nPass: {pass}\nName: N\nFunction: f\n...\n");
        fs::write(&files[0].remarks, remark("licm") + &remark("gvn")).unwrap();
        fs::write(&files[2].remarks, remark("regalloc")).unwrap();
        fs::write(&files[0].statistics, "{\n\t\"a.N\": 2,\n\t\"a.N\": 1,\n\t\"time.x.mem\": 9\n}\n").unwrap();
        fs::write(&files[1].statistics, "Statistics are disabled.\n").unwrap();
        fs::write(&files[2].statistics, "{\n\t\"a.N\": 4,\n\t\"b.M\": 5\n}\n").unwrap();
        gather(&files, RemarkFormat::Yaml, out.path()).unwrap();

        let record = Record { folder: out.path().into(), format: RemarkFormat::Yaml };
        assert_eq!(record.statistics().unwrap(), [("a.N".into(), 7), ("b.M".into(), 5)].into());
        let wanted = record.remarks_of(&["licm", "regalloc"]).unwrap();
        assert_eq!(String::from_utf8(wanted).unwrap(), remark("licm") + &remark("regalloc"));
        assert_eq!(fs::read_dir(out.path()).unwrap().count(), 2);
    }
}

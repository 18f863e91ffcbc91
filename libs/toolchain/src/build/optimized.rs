//! What the link-time optimizer makes of a job's objects: machine code, a record and listings.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use payoff_host::cache::{self, Cache, Entry};
use payoff_host::command::Tool;
use serde::{Deserialize, Serialize};

use super::compile::{self, Steps};
use super::link_time::{self, EXECUTABLE, LinkTime};
use super::listing::Listing;
use super::promoted::{self, Places};
use super::recipe::{OBJECT, Recording, Step};
use super::records::{Record, Recorder};
use super::unit_objects::UnitObject;
use super::{debug_text, flags, headers};

const SHELF: &str = "optimized";
const ORDER: &str = "order.ld";

#[derive(Serialize, Deserialize)]
pub struct Made {
    pub steps: Steps,
    /// The names of the generated objects.
    objects: Vec<PathBuf>,
    places: Places,
}

pub struct Optimized {
    pub link_time: LinkTime,
    pub entry: Entry<Made>,
    /// Machine code, filed by its contents so that equal builds share their links.
    pub objects: Vec<PathBuf>,
    /// A linker script that runs their constructors after all others, as lld does.
    pub order: PathBuf,
    inputs: Vec<PathBuf>,
    /// The link's, when it ran.
    link_key: String,
}

/// Whether the link-time optimizer takes an object's place.
pub fn is_bitcode(object: &UnitObject) -> bool {
    let mut start = [0; 4];
    let is_read = File::open(object.path()).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    // `-ffat-lto-objects` wraps the bitcode in an object.
    is_read && start == *b"BC\xC0\xDE" || object.compiled().is_some_and(|each| each.recipe.lto().is_some())
}

fn run(link_time: &LinkTime, inputs: &[PathBuf], is_recorded: bool, cache: &Cache) -> Result<Entry<Made>> {
    let hashes = inputs.iter().map(|input| cache.hash_file(input)).collect::<Result<Vec<_>>>()?;
    let link_key = link_time.key(cache)?;
    cache.entry_with_inputs(SHELF, &cache::key(&(&link_key, hashes, is_recorded)), |out| {
        let (tool, rule) = (link_time.command(inputs, out)?, out.join("linked.d"));
        let listing_inputs = [format!("--dependency-file={}", rule.display())];
        let steps = if is_recorded {
            Steps::run_recorded(vec![Step { tool, recorder: Some(Recorder::Lld) }], &listing_inputs, out)?
        } else {
            Steps::run([tool], &listing_inputs)?
        };
        ensure!(link_time.key(cache)? == link_key, "lld or one of its inputs changed during the build");
        fs::remove_file(out.join(EXECUTABLE))?;
        let objects = link_time::generated(out)?;
        let places = promoted::renumber_objects(&objects)?;
        let libraries = headers::prerequisites(&fs::read_to_string(rule)?, &link_time.folder);
        Ok((Made { steps, objects, places }, libraries))
    })
}

fn order_script(objects: &[PathBuf], cache: &Cache) -> Result<PathBuf> {
    let names = Vec::from_iter(objects.iter().map(|object| format!("\"{}\"", object.display()))).join(" ");
    let sections = [".init_array", ".fini_array"].map(|name| {
        format!(
            "{name} : {{ KEEP(*(SORT_BY_INIT_PRIORITY({name}.*))) KEEP(*(EXCLUDE_FILE({names}) {name})) KEEP(*({name})) }}"
        )
    });
    let script = format!("OVERWRITE_SECTIONS {{ {} }}\n", sections.join(" "));
    let entry = cache.entry(SHELF, &cache::key(&script), |out| Ok(fs::write(out.join(ORDER), &script)?))?;
    Ok(entry.folder.join(ORDER))
}

impl Optimized {
    pub fn new(link_time: LinkTime, units: &[UnitObject], cache: &Cache) -> Result<Self> {
        let inputs = Vec::from_iter(units.iter().map(UnitObject::path));
        let entry = run(&link_time, &inputs, link_time.recipe.recording == Recording::WithTheObject, cache)?;
        let adopt = |object: &PathBuf| Ok(compile::adopt(object, cache)?.folder.join(OBJECT));
        let objects = entry.value.objects.iter().map(adopt).collect::<Result<Vec<_>>>()?;
        let (order, link_key) = (order_script(&objects, cache)?, link_time.key(cache)?);
        Ok(Self { link_time, entry, objects, order, inputs, link_key })
    }

    /// `sources` are the records of the job's sources.
    pub fn record(&self, sources: &[Record], cache: &Cache) -> Result<Record> {
        let folder = match self.link_time.recipe.recording {
            Recording::WithTheObject => self.entry.folder.clone(),
            // A kernel's bitcode has lines only where it was compiled for its record.
            Recording::Apart => {
                let inputs = Vec::from_iter(sources.iter().map(|record| record.folder.join(OBJECT)));
                run(&self.link_time, &inputs, true, cache)?.folder
            }
        };
        Ok(Record { folder, format: Recorder::Lld.format() })
    }

    /// Optimizes again in `out`, with no record, and gives the CPU time.
    pub fn time_ns(&self, out: &Path) -> Result<u64> {
        Ok(Steps::run([self.link_time.command(&self.inputs, out)?], &[])?.cpu_ns)
    }

    pub fn ensure_unchanged(&self, cache: &Cache) -> Result<()> {
        ensure!(
            self.link_time.key(cache)? == self.link_key,
            "lld or one of its inputs changed during the build"
        );
        Ok(())
    }

    fn ir_of(&self, bitcode: &Path) -> Result<String> {
        let invocation = &self.link_time.recipe.invocation;
        let clang = Tool::new(invocation.toolchain.companion("clang")?)
            .args(flags::same_triple(&invocation.front_end));
        let printing =
            ["-Wno-override-module", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-"];
        let ir = clang.args(printing).arg(bitcode).stdout_text()?;
        // The first line names the bitcode's file.
        Ok(debug_text::strip_ir(ir.split_once('\n').map_or("", |(_, rest)| rest)))
    }

    /// One more run gives both the IR and the assembly.
    fn write_listings(&self, out: &Path, cache: &Cache) -> Result<()> {
        let scratch = tempfile::tempdir_in(cache.shelf("scratch")?)?;
        let lld = self.link_time.command(&self.inputs, scratch.path())?;
        lld.args(["--lto-emit-asm", "--save-temps=precodegen"]).run()?;
        let (mut ir, mut assembly) = (String::new(), String::new());
        for file in link_time::generated(scratch.path())? {
            assembly += &debug_text::strip_assembly(&String::from_utf8_lossy(&fs::read(file)?));
        }
        let mut files = fs::read_dir(&scratch)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.sort();
        for file in files.iter().filter(|file| file.to_string_lossy().ends_with(".precodegen.bc")) {
            ir += &self.ir_of(file)?;
        }
        for (listing, text) in [(Listing::Ir, ir), (Listing::Assembly, assembly)] {
            let text = promoted::renumber_text(&text, &self.entry.value.places);
            fs::write(out.join(listing.kind().to_string()), text)?;
        }
        self.ensure_unchanged(cache)
    }

    /// The IR or the assembly.
    pub fn code_listing(&self, listing: Listing, cache: &Cache) -> Result<Vec<u8>> {
        let key = cache::key(&(&self.entry.folder, &self.objects));
        let entry = cache.entry("listings", &key, |out| self.write_listings(out, cache))?;
        Ok(fs::read(entry.folder.join(listing.kind().to_string()))?)
    }
}

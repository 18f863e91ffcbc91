//! Makes a program's listings when they are asked for.
//!
//! The job comes from a note that the build left in this machine's cache, and never from a report. So reading a sweep
//! runs no command that has not run here before.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use payoff_host::cache::{self, Cache};
use payoff_host::machine::lock::MachineLock;
use payoff_host::{home, whole_file};
use payoff_model::build::{ArtifactKind, BuildJob, Built};
use serde::{Deserialize, Serialize};

use super::listing::Listing;
use super::object_file::Code;
use super::units::{MOST_LISTING_BYTES, Units};
use crate::compiler::Toolchain;

const TEXT: &str = "listing";

#[derive(Serialize, Deserialize)]
struct Note {
    job: BuildJob,
    identity: String,
}

fn identity(units: &Units) -> Result<String> {
    let code = Code::of_all(&units.objects())?;
    Ok(cache::key(&(&units.toolchain.identity.fingerprint, units.sources(), code.hash)))
}

fn key(built: &Built) -> String {
    cache::key(&(&built.toolchain.fingerprint, &built.commands, &built.recipe_hash, &built.code_hash))
}

fn note_path(built: &Built, cache: &Cache) -> Result<PathBuf> {
    Ok(cache.shelf("deferred")?.join(key(built)))
}

pub(super) fn leave_note(job: &BuildJob, units: &Units, built: &Built, cache: &Cache) -> Result<()> {
    let note = Note { job: job.clone(), identity: identity(units)? };
    whole_file::write(&note_path(built, cache)?, serde_json::to_vec(&note)?)
}

fn compile_again(note: &Note, built: &Built, cache: &Cache) -> Result<Units> {
    let (job, compiler) = (&note.job, &built.toolchain);
    let now = Toolchain::resolve(Some(&compiler.path.to_string_lossy()), &job.folder, cache)?;
    ensure!(now.identity.fingerprint == compiler.fingerprint, "{} has changed", compiler.path.display());
    let units = Units::compile(job, &job.units(), cache)?;
    ensure!(identity(&units)? == note.identity, "its sources have changed");
    Ok(units)
}

/// A listing that this machine's build put off, or None if there is no such thing.
/// No more sources are compiled once it has passed `most_bytes`.
pub fn listing(built: &Built, kind: ArtifactKind, most_bytes: usize) -> Result<Option<Vec<u8>>> {
    let (Some(listing), Some(cache)) = (Listing::of(kind), home::existing_cache()?) else { return Ok(None) };
    let Ok(note) = fs::read(note_path(built, &cache)?) else { return Ok(None) };
    let (note, most_bytes): (Note, _) = (serde_json::from_slice(&note)?, most_bytes.min(MOST_LISTING_BYTES));
    let entry = cache.entry("listings", &cache::key(&(key(built), listing, most_bytes)), |out| {
        let _lock = MachineLock::shared()?;
        let units = compile_again(&note, built, &cache).map_err(|why| {
            anyhow::anyhow!("the {kind} is made on request, but since the build {why}; run the sweep again")
        })?;
        let text = units.listing(listing, most_bytes, &cache)?;
        Ok(text.map(|text| fs::write(out.join(TEXT), text)).transpose()?.is_some())
    })?;
    Ok(entry.value.then(|| fs::read(entry.folder.join(TEXT))).transpose()?)
}

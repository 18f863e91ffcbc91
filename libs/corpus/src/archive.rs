//! Gets a crate's archive through cargo, which knows the user's mirror and proxy, and unpacks it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use flate2::read::GzDecoder;
use payoff_host::command::Tool;
use payoff_host::home;
use sha2::{Digest, Sha256};

use crate::manifest::Crate;

fn cargo_home() -> Result<PathBuf> {
    let default = || Some(dirs::home_dir()?.join(".cargo"));
    let path = home::setting("CARGO_HOME").map(PathBuf::from).or_else(default);
    Ok(std::path::absolute(path.context("there is no home folder; set CARGO_HOME")?)?)
}

/// A crate's bytes, which have the pinned hash.
pub struct Archive<'a> {
    origin: &'a Crate,
    bytes: Vec<u8>,
}

/// The copies in cargo's home, which has a folder for each registry and mirror.
fn copies(origin: &Crate, cargo_home: &Path) -> Vec<PathBuf> {
    let registries = fs::read_dir(cargo_home.join("registry/cache")).into_iter().flatten().flatten();
    let name = format!("{}-{}.crate", origin.name, origin.version);
    registries.map(|registry| registry.path().join(&name)).filter(|copy| copy.is_file()).collect()
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn download(origin: &Crate) -> Result<()> {
    let cargo = which::which("cargo").context("cargo is not on PATH; install Rust to get it")?;
    // Of cargo's commands, only this one fetches a crate without its dependencies. It runs none of the crate's code.
    let info = Tool::new(cargo).args([
        "info",
        "--registry",
        "crates-io",
        &format!("{}@{}", origin.name, origin.version),
    ]);
    // The toolchain and vendored sources of the project that the user is in have no say.
    info.within(Path::new("/")).run().map(drop).map_err(|error| anyhow!("{error}"))
}

impl<'a> Archive<'a> {
    pub fn get(origin: &'a Crate, note: &dyn Fn(&str)) -> Result<Self> {
        let cargo_home = cargo_home()?;
        let is_sound = |bytes: &Vec<u8>| sha256(bytes) == origin.sha256;
        let sound_copy = || copies(origin, &cargo_home).iter().flat_map(fs::read).find(is_sound);
        let mut bytes = sound_copy();
        if bytes.is_none() {
            note(&format!("downloading {origin}"));
            let downloaded = download(origin);
            bytes = sound_copy();
            if let (None, Some(copy)) = (&bytes, copies(origin, &cargo_home).first()) {
                let found = fs::read(copy).with_context(|| format!("cannot read {}", copy.display()))?;
                bail!(
                    "{} has the SHA-256 {}, but {} is pinned; delete it to download it again",
                    copy.display(),
                    sha256(&found),
                    origin.sha256
                );
            }
            downloaded.with_context(|| format!("cannot download {origin}"))?;
        }
        let missing = || format!("cargo left no archive of {origin} in {}", cargo_home.display());
        Ok(Self { origin, bytes: bytes.with_context(missing)? })
    }

    /// Writes the files of the crate's `folder` into `destination`, and returns their paths.
    pub fn unpack(&self, destination: &Path) -> Result<Vec<PathBuf>> {
        let Crate { name, version, folder, .. } = self.origin;
        let (wanted, mut written) = (Path::new(&format!("{name}-{version}")).join(folder), Vec::new());
        for entry in tar::Archive::new(GzDecoder::new(&self.bytes[..])).entries()? {
            let mut entry = entry?;
            let path = entry.path()?.strip_prefix(&wanted).map(|inside| destination.join(inside));
            if let (Ok(path), true) = (path, entry.header().entry_type().is_file()) {
                fs::create_dir_all(path.parent().unwrap_or(destination))?;
                entry.unpack(&path)?;
                written.push(path);
            }
        }
        ensure!(!written.is_empty(), "{} has no folder {}", self.origin, folder.display());
        Ok(written)
    }
}

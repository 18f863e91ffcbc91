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
    path.filter(|path| path.is_absolute())
        .context("cannot find cargo's home; set CARGO_HOME to an absolute path")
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

fn download(origin: &Crate) -> Result<()> {
    let cargo = which::which("cargo").ok().context("cargo is not on PATH; install Rust to get it")?;
    // Of cargo's commands, only this one fetches a crate without its dependencies. It runs none of the crate's code.
    let info = Tool::new(cargo).args([
        "info",
        "--registry",
        "crates-io",
        &format!("{}@{}", origin.name, origin.version),
    ]);
    // Elsewhere, the toolchain and vendored sources of whatever project the user is in would apply.
    info.within(Path::new("/")).run().map_err(|error| {
        anyhow!("{error}\nWhile you are online, `payoff corpus --download` gets all that the corpus needs.")
    })?;
    Ok(())
}

impl<'a> Archive<'a> {
    /// None if cargo has no copy, and an error if none of its copies has the pinned hash.
    fn find(origin: &'a Crate, cargo_home: &Path) -> Result<Option<Self>> {
        let mut refusal = Ok(None);
        for copy in copies(origin, cargo_home) {
            let bytes = fs::read(&copy).with_context(|| format!("cannot read {}", copy.display()))?;
            let found = hex::encode(Sha256::digest(&bytes));
            if found == origin.sha256 {
                return Ok(Some(Self { origin, bytes }));
            }
            let (copy, pinned) = (copy.display(), &origin.sha256);
            refusal = Err(anyhow!(
                "{copy} has the SHA-256 {found}, but {pinned} is pinned; delete it and try again"
            ));
        }
        refusal
    }

    pub fn get(origin: &'a Crate, note: &dyn Fn(&str)) -> Result<Self> {
        let cargo_home = cargo_home()?;
        // A copy that is refused now may be one that another cargo is still writing, or that ours will write anew.
        if let Ok(Some(archive)) = Self::find(origin, &cargo_home) {
            return Ok(archive);
        }
        note(&format!("downloading {origin}"));
        let downloaded = download(origin).with_context(|| format!("cannot download {origin}"));
        let Some(archive) = Self::find(origin, &cargo_home)? else {
            downloaded?;
            bail!("cargo left no archive of {origin} in {}", cargo_home.display());
        };
        Ok(archive)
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

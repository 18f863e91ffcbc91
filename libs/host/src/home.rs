//! Where payoff keeps its database and caches.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::cache::Cache;

/// An environment variable, unless it is unset or empty.
pub fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// It need not exist.
pub fn path() -> Result<PathBuf> {
    let default = || dirs::data_local_dir().map(|data| data.join("payoff"));
    setting("PAYOFF_HOME")
        .map(PathBuf::from)
        .or_else(default)
        .context("there is no home folder; set PAYOFF_HOME")
}

/// Creates it if need be.
pub fn folder() -> Result<PathBuf> {
    let home = path()?;
    std::fs::create_dir_all(&home)
        .with_context(|| format!("cannot create {}; set PAYOFF_HOME", home.display()))?;
    Ok(home.canonicalize()?)
}

const CACHE: &str = "cache";

pub fn cache() -> Result<Cache> {
    Cache::open(&folder()?.join(CACHE))
}

/// For a command that only reads, and so must create no home.
pub fn existing_cache() -> Result<Option<Cache>> {
    let root = path().ok().map(|home| home.join(CACHE));
    root.filter(|root| root.is_dir()).map(|root| Cache::open(&root)).transpose()
}

//! Keeps a cache within its bounds.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;
use bytesize::ByteSize;
use walkdir::WalkDir;

use crate::cache::Cache;
use crate::machine::lock::MachineLock;

pub const DEFAULT_CACHE_SIZE: ByteSize = ByteSize::gib(10);
/// Less than a build needs.
const NEARLY_FULL: u64 = 16 << 20;

struct Item {
    used: SystemTime,
    bytes: u64,
    path: PathBuf,
}

impl Cache {
    /// What lies on each shelf, the least recently used first.
    fn items(&self) -> Vec<Item> {
        let describe = |entry: walkdir::DirEntry| {
            let inside = WalkDir::new(entry.path()).into_iter().flatten();
            let bytes =
                inside.filter_map(|each| each.metadata().ok()).map(|status| status.blocks() * 512).sum();
            Some(Item { used: entry.metadata().ok()?.modified().ok()?, bytes, path: entry.into_path() })
        };
        let entries = WalkDir::new(self.root()).min_depth(2).max_depth(2).into_iter().flatten();
        let mut items: Vec<_> = entries.filter_map(describe).collect();
        items.sort_by_key(|item| item.used);
        items
    }

    /// The bytes by which it is too large.
    pub fn excess(&self, most_bytes: u64) -> u64 {
        self.items().iter().map(|item| item.bytes).sum::<u64>().saturating_sub(most_bytes)
    }

    /// Removes what was used longest ago until the rest fits, and returns the bytes freed.
    pub fn trim(&self, most_bytes: u64) -> Result<u64> {
        if self.excess(most_bytes) == 0 {
            return Ok(0);
        }
        // Every build holds the machine's lock, so none loses a file that it is using.
        let _lock = MachineLock::exclusive()?;
        let items = self.items();
        let (all, mut freed) = (items.iter().map(|item| item.bytes).sum::<u64>(), 0);
        for Item { bytes, path, .. } in items {
            if all - freed <= most_bytes {
                break;
            }
            if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }?;
            freed += bytes;
        }
        Ok(freed)
    }

    pub fn is_on_a_full_disk(&self) -> bool {
        nix::sys::statvfs::statvfs(self.root()).is_ok_and(|disk| {
            disk.blocks() > 0 && disk.blocks_available() * disk.fragment_size() < NEARLY_FULL
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn what_was_used_longest_ago_goes_first() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path()).unwrap();
        let hashes = [1, 2, 3].map(|byte| {
            let hash = cache.put(&vec![byte; 1 << 20]).unwrap();
            let file = fs::File::open(cache.shelf("artifacts").unwrap().join(&hash)).unwrap();
            file.sync_all().unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(byte.into())).unwrap();
            hash
        });
        cache.get(&hashes[0]).unwrap();
        assert!(cache.trim(cache.excess(0) - 1).unwrap() > 0);
        assert_eq!(hashes.map(|hash| cache.get(&hash).unwrap().is_some()), [true, false, true]);
    }
}

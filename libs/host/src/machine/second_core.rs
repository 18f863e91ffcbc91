//! Finds a core that can measure at the same time as another, with little effect on it.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::system::{cpu_list, read_line};

/// It has the same last cache as the first core, and shares nothing else with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecondCore {
    pub cpu: usize,
    pub shared_cache_bytes: u64,
}

impl SecondCore {
    /// The last of the `candidates` that will do. None does if Linux does not describe the caches.
    pub(super) fn beside(first: usize, candidates: &[usize], sysfs: &Path) -> Option<Self> {
        let folder = sysfs.join(format!("devices/system/cpu/cpu{first}"));
        let with_level = |entry: fs::DirEntry| {
            Some((read_line(entry.path().join("level"))?.parse::<u8>().ok()?, entry.path()))
        };
        let mut caches =
            Vec::from_iter(folder.join("cache").read_dir().ok()?.flatten().filter_map(with_level));
        caches.sort();
        let ((_, last), nearer) = caches.split_last()?;
        let sharing = |cache: &Path| cpu_list(&cache.join("shared_cpu_list"));
        let mut too_close = [vec![first], cpu_list(&folder.join("topology/thread_siblings_list"))].concat();
        too_close.extend(nearer.iter().flat_map(|(_, cache)| sharing(cache)));
        let cpu =
            sharing(last).into_iter().rfind(|cpu| candidates.contains(cpu) && !too_close.contains(cpu))?;
        let kibibytes: u64 = read_line(last.join("size"))?.strip_suffix('K')?.parse().ok()?;
        Some(Self { cpu, shared_cache_bytes: kibibytes << 10 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Beside core 7, whose caches have these sizes and are shared by these cores, from the first level on.
    fn found(caches: &[(&str, &str)], candidates: &[usize]) -> Option<(usize, u64)> {
        let sysfs = tempfile::tempdir().unwrap();
        for (index, &(size, sharing)) in caches.iter().enumerate() {
            let folder = sysfs.path().join(format!("devices/system/cpu/cpu7/cache/index{index}"));
            fs::create_dir_all(&folder).unwrap();
            for (name, text) in
                [("level", &*(index + 1).to_string()), ("size", size), ("shared_cpu_list", sharing)]
            {
                fs::write(folder.join(name), format!("{text}\n")).unwrap();
            }
        }
        SecondCore::beside(7, candidates, sysfs.path()).map(|core| (core.cpu, core.shared_cache_bytes >> 20))
    }

    #[test]
    fn it_shares_only_the_last_cache() {
        let all = Vec::from_iter(0..16);
        for (machine, caches, expected) in [
            (
                "two threads on a core",
                &[("32K", "6-7"), ("512K", "6-7"), ("32768K", "0-7")][..],
                Some((5, 32)),
            ),
            ("clusters of four", &[("32K", "7"), ("2048K", "4-7"), ("8192K", "0-7")], Some((3, 8))),
            ("two levels", &[("32K", "7"), ("1024K", "4-7")], Some((6, 1))),
            ("one core with two threads", &[("32K", "6-7"), ("1024K", "6-7"), ("32768K", "6-7")], None),
            ("no size", &[("", "7"), ("", "0-7")], None),
            ("no caches", &[], None),
        ] {
            assert_eq!(found(caches, &all), expected, "{machine}");
        }
    }

    #[test]
    fn it_is_one_of_the_candidates() {
        let caches = [("32K", "7"), ("4096K", "0-7")];
        assert_eq!([found(&caches, &[2, 7]), found(&caches, &[7])], [Some((2, 4)), None]);
    }
}

//! Folders and files on disk that are named by what went into them.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use indexmap::IndexMap;
use payoff_model::artifact;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

/// A cached folder and the value that making it gave.
pub struct Entry<T> {
    pub folder: PathBuf,
    pub value: T,
    pub reused: bool,
}

/// Written last, so a folder without one is unfinished.
#[derive(Serialize, Deserialize)]
struct Receipt<T> {
    value: T,
    /// The hash of each file made, and of each input that only came to light while making them.
    files: IndexMap<PathBuf, String>,
}

const RECEIPT: &str = "receipt.json";
const HASHES_SHELF: &str = "hashes";
/// Where [`Cache::unpack`] writes.
pub const UNPACKED_SHELF: &str = "sources";

/// Machines, builds and series are stored under keys, so this can never change.
const KEY_PREFIX: &str = "0.1.0";

/// A name for whatever depends on exactly these inputs.
pub fn key(inputs: &impl Serialize) -> String {
    let document = serde_json::to_vec(&(KEY_PREFIX, inputs)).expect("keys are plain data");
    artifact::hash(&document)[..32].to_owned()
}

/// The key of sources that are embedded in this program.
pub fn key_of_files(sources: &include_dir::Dir<'_>) -> String {
    key(&Vec::from_iter(sources.files().map(|file| (file.path(), artifact::hash(file.contents())))))
}

impl Cache {
    pub fn open(root: &Path) -> Result<Self> {
        fs::create_dir_all(root).with_context(|| format!("cannot create {}", root.display()))?;
        Ok(Self { root: root.canonicalize()? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A folder of the cache, created on first use.
    pub fn shelf(&self, name: &str) -> Result<PathBuf> {
        let shelf = self.root.join(name);
        fs::create_dir_all(&shelf).with_context(|| format!("cannot create {}", shelf.display()))?;
        Ok(shelf)
    }

    /// Runs `make` in an empty folder, unless an earlier run with this key is still whole.
    pub fn entry<T: Serialize + DeserializeOwned>(
        &self,
        shelf: &str,
        key: &str,
        make: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<Entry<T>> {
        self.entry_with_inputs(shelf, key, |folder| Ok((make(folder)?, Vec::new())))
    }

    /// As [`Self::entry`], where `make` also names files whose change would outdate the entry.
    pub fn entry_with_inputs<T: Serialize + DeserializeOwned>(
        &self,
        shelf: &str,
        key: &str,
        make: impl FnOnce(&Path) -> Result<(T, Vec<PathBuf>)>,
    ) -> Result<Entry<T>> {
        let folder = self.shelf(shelf)?.join(key);
        fs::create_dir_all(&folder)?;
        let lock = File::open(&folder)?;
        lock.lock()?;
        if let Some(value) = self.whole_entry(&folder) {
            lock.set_modified(SystemTime::now())?;
            return Ok(Entry { folder, value, reused: true });
        }
        for leftover in files_in(&folder)? {
            fs::remove_file(leftover)?;
        }
        let (value, mut files) = make(&folder)?;
        files.extend(files_in(&folder)?);
        let files = files
            .into_iter()
            .map(|file| Ok((file.clone(), self.hash_file(&file)?)))
            .collect::<Result<_>>()?;
        let receipt = Receipt { value, files };
        fs::write(folder.join(RECEIPT), serde_json::to_vec(&receipt)?)?;
        Ok(Entry { folder, value: receipt.value, reused: false })
    }

    fn whole_entry<T: DeserializeOwned>(&self, folder: &Path) -> Option<T> {
        let receipt: Receipt<T> = serde_json::from_slice(&fs::read(folder.join(RECEIPT)).ok()?).ok()?;
        let unchanged =
            |(file, hash): (&PathBuf, &String)| self.hash_file(file).is_ok_and(|now| now == *hash);
        receipt.files.iter().all(unchanged).then_some(receipt.value)
    }

    /// The hash of a file's contents. A large file is read again only if it has been touched:
    /// no program can write to a file and keep its change time.
    pub fn hash_file(&self, path: &Path) -> Result<String> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let status = file.metadata()?;
        let read = || anyhow::Ok(blake3::Hasher::new().update_reader(&file)?.finalize().to_string());
        // Change times are coarse, so a file touched just now could be touched again unseen.
        let age = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs().cast_signed() - status.ctime();
        if status.len() < 64 << 10 || age < 3 {
            return read();
        }
        let stamp = key(&(status.dev(), status.ino(), status.len(), status.ctime(), status.ctime_nsec()));
        let memo = fs::read_to_string(self.root.join(HASHES_SHELF).join(&stamp));
        if let Some(hash) = memo.ok().filter(|hash| artifact::is_hash(hash)) {
            return Ok(hash);
        }
        let hash = read()?;
        fs::write(self.shelf(HASHES_SHELF)?.join(stamp), &hash)?;
        Ok(hash)
    }

    /// Keeps an artifact, and returns its hash.
    pub fn put(&self, content: &[u8]) -> Result<String> {
        let hash = artifact::hash(content);
        if self.get(&hash)?.is_none() {
            let shelf = self.shelf("artifacts")?;
            let partial = tempfile::NamedTempFile::new_in(&shelf)?;
            fs::write(&partial, content)?;
            partial.persist(shelf.join(&hash))?;
        }
        Ok(hash)
    }

    /// An artifact, unless it is absent or damaged.
    pub fn get(&self, hash: &str) -> Result<Option<Vec<u8>>> {
        anyhow::ensure!(artifact::is_hash(hash), "`{hash}` is not an artifact's hash");
        let path = self.root.join("artifacts").join(hash);
        match fs::read(&path) {
            Ok(content) => {
                File::open(path)?.set_modified(SystemTime::now())?;
                Ok((artifact::hash(&content) == hash).then_some(content))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Writes sources that are embedded in this program, for a compiler to read.
    pub fn unpack(&self, sources: &include_dir::Dir<'_>) -> Result<PathBuf> {
        let write = |folder: &Path| {
            for file in sources.files() {
                fs::write(
                    folder.join(file.path().file_name().context("a source has no name")?),
                    file.contents(),
                )?;
            }
            Ok(())
        };
        Ok(self.entry(UNPACKED_SHELF, &key_of_files(sources), write)?.folder)
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.is_file());
    Ok(files)
}

//! Writes a user's file whole or not at all.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

/// Whatever was at `path` stays until `fill` has succeeded. A file that is new gets `mode`, less the umask.
pub fn write_with(path: &Path, mode: u32, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    // Through any link, so that the link stays one.
    let earlier = path.canonicalize().ok().filter(|real| real.is_file());
    if earlier.is_none() && path.symlink_metadata().is_ok() {
        // A pipe, a device or a link to nothing has no content to lose, and must not be renamed over.
        return fill(&mut File::create(path)?);
    }
    let destination = std::path::absolute(earlier.as_deref().unwrap_or(path))?;
    let mut partial = tempfile::Builder::new()
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(destination.parent().context("it is not a file")?)?;
    if let Some(earlier) = earlier {
        // Opened for writing, since a rename would not respect a read-only file.
        let permissions = File::options().write(true).open(earlier)?.metadata()?.permissions();
        partial.as_file().set_permissions(permissions)?;
    }
    fill(partial.as_file_mut())?;
    partial.as_file().sync_all()?;
    partial.persist(destination).map_err(|failure| failure.error)?;
    Ok(())
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, 0o666, |file| Ok(file.write_all(content.as_ref())?))
        .with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_write_that_fails_leaves_the_earlier_file_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let kept = folder.path().join("kept");
        write(&kept, "good").unwrap();
        for path in [&kept, &folder.path().join("new")] {
            let half = |file: &mut File| {
                file.write_all(b"ha")?;
                anyhow::bail!("the disk is full")
            };
            assert!(write_with(path, 0o666, half).is_err());
        }
        assert_eq!(fs::read_to_string(kept).unwrap(), "good");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn a_link_and_the_files_permissions_stay() {
        let folder = tempfile::tempdir().unwrap();
        let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
        std::os::unix::fs::symlink(&real, &link).unwrap();
        write(&link, "first").unwrap();
        fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
        write(&link, "second").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&real).unwrap(), "second");
        assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn a_pipe_is_written_into() {
        let (reader, writer) = std::io::pipe().unwrap();
        let path = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&writer));
        write(Path::new(&path), "through").unwrap();
        drop(writer);
        assert_eq!(std::io::read_to_string(reader).unwrap(), "through");
    }
}

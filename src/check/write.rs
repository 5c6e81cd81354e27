//! Puts a fixed text in its file's place.

use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::interrupts;
use crate::manifest::Source;

/// Writes through any link, and keeps the file's owner, permissions, encoding and other names.
pub fn write_back(path: &Path, old: &Source, new: &Source) -> io::Result<()> {
    let path = path.canonicalize()?;
    let metadata = path.metadata()?;
    if metadata.permissions().readonly() {
        return Err(io::Error::other("the file is read-only"));
    }
    let present = fs::read(&path)?;
    // It was fixed a moment ago, under another of its names.
    if present == new.to_bytes() {
        return Ok(());
    }
    if present != old.to_bytes() {
        return Err(io::Error::other("the file changed after it was read"));
    }
    let _deferral = interrupts::defer();
    // A new file takes its place in one step, but is not the file that its other names lead to.
    if metadata.nlink() == 1
        && let Ok(mut twin) = empty_twin(&path, &metadata)
    {
        twin.write_all(&new.to_bytes())?;
        twin.as_file().sync_all()?;
        return twin.persist(&path).map(drop).map_err(|error| error.error);
    }
    overwrite(&path, &new.to_bytes()).inspect_err(|_| {
        // The old text fits in the room that it had, even on a full disk.
        let _ = overwrite(&path, &old.to_bytes());
    })
}

/// Fails where we may not write to the folder, or not give a file to that owner.
fn empty_twin(path: &Path, metadata: &Metadata) -> io::Result<NamedTempFile> {
    let twin = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    fchown(twin.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
    twin.as_file().set_permissions(metadata.permissions())?;
    Ok(twin)
}

fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

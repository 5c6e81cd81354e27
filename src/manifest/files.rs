//! Finds files and reads them.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::inputs::{CHART_FILE, InputRole, Inputs, KUSTOMIZATION_FILES, parse};
use super::source::{InputError, Source};

/// What to do with a file or folder.
pub enum Visit {
    Read,
    /// The caller has dealt with it, or wants it left out.
    Skip,
    Refuse(String),
}

/// Decides on each file and folder before it is read.
pub type Filter<'a> = &'a mut dyn FnMut(&DirEntry) -> Visit;

/// Reads and parses the documents in files, in folders and, for `-`, on standard input.
pub fn read(paths: &[PathBuf], role: InputRole) -> Inputs {
    let mut inputs = Inputs::default();
    for source in read_sources(paths, &mut |_| Visit::Read, &mut inputs) {
        parse(&source, role, &mut inputs);
    }
    inputs
}

/// Reads files, folders at any depth and `-`. What fails or is skipped is noted in `inputs`.
pub fn read_sources(paths: &[PathBuf], filter: Filter, inputs: &mut Inputs) -> Vec<Arc<Source>> {
    let mut seen = HashSet::new();
    let mut outcomes = Vec::new();
    for path in paths {
        if path == Path::new("-") {
            outcomes.push(read_standard_input());
            continue;
        }
        for file in find_files(path, filter, inputs) {
            // Links and overlapping arguments can lead to one file twice.
            if seen.insert(identity(&file).unwrap_or(file.path().to_owned())) {
                outcomes.push(read_source(file.path(), !is_named_by_user(&file)));
            }
        }
    }

    let mut sources = Vec::new();
    for outcome in outcomes {
        match outcome {
            Ok(source) => sources.push(Arc::new(source)),
            Err(error) => inputs.errors.push(error),
        }
    }
    sources
}

/// The file at `root` whatever its name, or the files below it that may be manifests.
fn find_files(root: &Path, filter: Filter, inputs: &mut Inputs) -> Vec<DirEntry> {
    let mut refused = Vec::new();
    let mut is_read = |entry: &DirEntry| match filter(entry) {
        Visit::Read => true,
        Visit::Skip => false,
        Visit::Refuse(_) if !entry.file_type().is_dir() && !may_be_manifest(entry) => true,
        Visit::Refuse(cause) => {
            let name = entry.path().display().to_string();
            refused.push(InputError::in_file(&name, cause));
            false
        }
    };
    let walk = WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| (is_named_by_user(entry) || !is_hidden(entry)) && is_read(entry));
    let mut files = Vec::new();
    for found in walk {
        match found {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if is_named_by_user(&entry) || may_be_manifest(&entry) => files.push(entry),
            Ok(_) => inputs.skipped += 1,
            Err(error) if is_unrelated_broken_link(&error) => inputs.skipped += 1,
            Err(error) => inputs.errors.push(walk_error(root, &error)),
        }
    }
    inputs.errors.append(&mut refused);
    files
}

/// The path by which a file is recognised if it is found twice. For a link to a kustomization or
/// `Chart.yaml`, that is the link's own path, since the file builds something else in each folder
/// that links to it.
fn identity(file: &DirEntry) -> Option<PathBuf> {
    let name = file.file_name();
    if file.path_is_symlink() && (name == CHART_FILE || is_kustomization(file)) {
        return Some(file.path().parent()?.canonicalize().ok()?.join(name));
    }
    file.path().canonicalize().ok()
}

fn is_kustomization(entry: &DirEntry) -> bool {
    KUSTOMIZATION_FILES
        .iter()
        .any(|name| entry.file_name() == *name)
}

fn is_named_by_user(entry: &DirEntry) -> bool {
    entry.depth() == 0
}

/// Whether the name starts with a dot, as a mounted ConfigMap's `..data` does.
fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().to_string_lossy().starts_with('.')
}

fn may_be_manifest(entry: &DirEntry) -> bool {
    entry.file_type().is_file() && (has_manifest_ending(entry.path()) || is_kustomization(entry))
}

fn has_manifest_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending| {
        ["yaml", "yml", "json"]
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known))
    })
}

/// A link in a folder that dangles or loops, and is not named like a manifest.
fn is_unrelated_broken_link(error: &walkdir::Error) -> bool {
    // Only a loop comes without an I/O error.
    let is_broken_link = error
        .io_error()
        .is_none_or(|cause| cause.kind() == io::ErrorKind::NotFound);
    is_broken_link && error.depth() > 0 && !error.path().is_some_and(has_manifest_ending)
}

fn walk_error(root: &Path, error: &walkdir::Error) -> InputError {
    let file = error.path().unwrap_or(root).display().to_string();
    match error.io_error() {
        Some(cause) => InputError::in_file(&file, cause),
        None => InputError::in_file(&file, error),
    }
}

/// Reads and decodes one file. `walked` is true if the file was found in a folder, and false if the
/// user named it.
pub fn read_source(path: &Path, walked: bool) -> Result<Source, InputError> {
    let name = path.display().to_string();
    let bytes = std::fs::read(path).map_err(|error| InputError::in_file(&name, error))?;
    if bytes.starts_with(b"PK\x03\x04") {
        let cause = "this is a ZIP archive; for a Terraform plan, check what show -json prints";
        return Err(InputError::in_file(&name, cause));
    }
    Source::new(name, Some(path.to_owned()), walked, &bytes)
}

fn read_standard_input() -> Result<Source, InputError> {
    let mut bytes = Vec::new();
    io::stdin()
        .read_to_end(&mut bytes)
        .map_err(|error| InputError::in_file("-", error))?;
    Source::new("-".to_owned(), None, false, &bytes)
}

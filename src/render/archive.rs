//! Packed charts.

use std::fs::File;
use std::io::{self, Read, Take};
use std::path::{Component, Path};

use flate2::read::GzDecoder;
use tar::Archive;

use crate::manifest::CHART_FILE;

/// The most that a chart may unpack to, which is helm's own limit.
const MOST_MEBIBYTES: u64 = 100;

/// Whether a file is named like a packed chart.
pub fn has_archive_ending(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    name.ends_with(b".tgz") || name.ends_with(b".tar.gz")
}

/// Whether a file is an archive with a `Chart.yaml` in its top folder.
pub fn holds_chart(path: &Path) -> bool {
    let search = || -> io::Result<bool> {
        for entry in open(path)?.entries()? {
            if within_chart(&entry?.path()?) == Some(Path::new(CHART_FILE)) {
                return Ok(true);
            }
        }
        Ok(false)
    };
    search().unwrap_or(false)
}

/// Writes the files of a packed chart into `folder`. Like helm, it leaves out links.
pub fn unpack(path: &Path, folder: &Path) -> Result<(), String> {
    let mut archive = open(path).map_err(|error| error.to_string())?;
    let unpacked = write_files(&mut archive, folder);
    if archive.into_inner().limit() == 0 {
        return Err(format!("it unpacks to more than {MOST_MEBIBYTES} MiB"));
    }
    unpacked.map_err(|error| format!("it cannot be unpacked: {error}"))?;
    match folder.join(CHART_FILE).is_file() {
        true => Ok(()),
        false => Err(format!(
            "it is not a packed chart, since it has no {CHART_FILE}"
        )),
    }
}

fn write_files(archive: &mut Archive<impl Read>, folder: &Path) -> io::Result<()> {
    for entry in archive.entries()? {
        let mut entry = entry?;
        if !entry.header().entry_type().is_file() {
            continue;
        }
        let Some(path) = within_chart(&entry.path()?).map(|it| folder.join(it)) else {
            continue;
        };
        std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
        io::copy(&mut entry, &mut File::create(path)?)?;
    }
    Ok(())
}

fn open(path: &Path) -> io::Result<Archive<Take<GzDecoder<File>>>> {
    let unzipped = GzDecoder::new(File::open(path)?);
    Ok(Archive::new(unzipped.take(MOST_MEBIBYTES << 20)))
}

/// An entry's path without the chart's top folder. `None` if it could lead elsewhere.
fn within_chart(path: &Path) -> Option<&Path> {
    let mut components = path.components();
    components.next()?;
    let is_plain = |component| matches!(component, Component::Normal(_));
    let rest = components.as_path();
    (rest != Path::new("") && rest.components().all(is_plain)).then_some(rest)
}

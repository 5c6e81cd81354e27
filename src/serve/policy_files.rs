//! Loads the `--policy` files, and again whenever they change.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use prometheus::IntGauge;

use crate::cluster::Store;
use crate::load::{self, Loaded};
use crate::manifest::{self, InputError, InputRole, Inputs, Source};

const POLL: Duration = Duration::from_millis(300);
/// A half-written file could be a valid but looser policy, so changed files are loaded only once
/// they have stayed the same for this long.
const SETTLE: Duration = Duration::from_millis(150);

/// The files as read at one moment.
struct Contents {
    paths: Vec<PathBuf>,
    sources: Vec<Arc<Source>>,
    errors: Vec<InputError>,
}

impl Contents {
    fn read(paths: &[PathBuf]) -> Self {
        let mut inputs = Inputs::default();
        let sources = manifest::read_sources(paths, &mut |_| manifest::Visit::Read, &mut inputs);
        Self {
            paths: paths.to_vec(),
            sources,
            errors: inputs.errors,
        }
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.sources == other.sources && self.error_messages() == other.error_messages()
    }

    fn error_messages(&self) -> Vec<String> {
        self.errors.iter().map(ToString::to_string).collect()
    }

    fn install(&self, store: &Store) -> Result<(), Vec<InputError>> {
        let mut inputs = Inputs {
            errors: self.errors.clone(),
            ..Inputs::default()
        };
        for source in &self.sources {
            manifest::parse(source, InputRole::Configuration, &mut inputs);
        }
        let loaded = Loaded::from_inputs(&inputs, "default")?;
        for warning in &loaded.warnings {
            tracing::warn!("{warning}");
        }
        // A default installation has an empty file.
        for notice in load::empty_path_warnings(&self.paths, &inputs) {
            tracing::info!("{notice}");
        }
        store.set_files(loaded);
        Ok(())
    }
}

/// Loads the files into the store now, and again whenever they change. An invalid file stops
/// start-up. A failed reload keeps the last good files in force, and counts its errors in `errors`.
pub fn follow(
    paths: Vec<PathBuf>,
    store: Arc<Store>,
    errors: IntGauge,
) -> Result<(), Vec<InputError>> {
    let first = Contents::read(&paths);
    first.install(&store)?;
    // Standard input and pipes can be read only once.
    let can_be_read_again = paths.iter().all(|path| path.is_file() || path.is_dir());
    if can_be_read_again && !paths.is_empty() {
        std::thread::spawn(move || {
            let mut seen = first;
            loop {
                seen = wait_for_change(&paths, &seen);
                reload(&seen, &store, &errors);
            }
        });
    }
    Ok(())
}

/// Waits until the files differ from `seen` and have stayed the same for `SETTLE`.
fn wait_for_change(paths: &[PathBuf], seen: &Contents) -> Contents {
    loop {
        std::thread::sleep(POLL);
        let current = Contents::read(paths);
        if current.is_same_as(seen) {
            continue;
        }
        std::thread::sleep(SETTLE);
        if Contents::read(paths).is_same_as(&current) {
            return current;
        }
    }
}

fn reload(contents: &Contents, store: &Store, errors: &IntGauge) {
    let faults = contents.install(store).err().unwrap_or_default();
    for error in &faults {
        tracing::error!(%error, "cannot reload the policy files; the last good ones stay in force");
    }
    if faults.is_empty() {
        tracing::info!("reloaded the policy files");
    }
    errors.set(faults.len() as i64);
}

//! Loads the `--policy` files, and again whenever they change.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use prometheus::IntGauge;

use crate::cluster::Store;
use crate::load::Loaded;
use crate::manifest::{self, InputError, Inputs, Role, Source};

const POLL: Duration = Duration::from_millis(300);
/// A file caught half written could be a valid but looser policy, so a change must hold still this long.
const SETTLE: Duration = Duration::from_millis(150);

struct Contents {
    sources: Vec<Arc<Source>>,
    errors: Vec<InputError>,
}

impl Contents {
    fn read(paths: &[PathBuf]) -> Self {
        let mut inputs = Inputs::default();
        Self {
            sources: manifest::read_sources(paths, &mut inputs),
            errors: inputs.errors,
        }
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.sources == other.sources
            && self
                .errors
                .iter()
                .map(ToString::to_string)
                .eq(other.errors.iter().map(ToString::to_string))
    }

    fn install(&self, store: &Store) -> Result<(), Vec<InputError>> {
        let mut inputs = Inputs {
            errors: self.errors.clone(),
            ..Inputs::default()
        };
        self.sources
            .iter()
            .for_each(|source| manifest::parse(source, Role::Configuration, &mut inputs));
        let loaded = Loaded::from_inputs(&inputs, "default")?;
        loaded
            .warnings
            .iter()
            .for_each(|warning| tracing::warn!("{warning}"));
        store.set_files(loaded);
        Ok(())
    }
}

/// A bad file stops start-up. A bad reload keeps the last good files in force.
pub fn follow(
    paths: Vec<PathBuf>,
    store: Arc<Store>,
    errors: IntGauge,
) -> Result<(), Vec<InputError>> {
    let mut seen = Contents::read(&paths);
    seen.install(&store)?;
    // Standard input and pipes can be read only once.
    if paths.is_empty() || !paths.iter().all(|path| path.is_file() || path.is_dir()) {
        return Ok(());
    }
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(POLL);
            let now = Contents::read(&paths);
            if now.is_same_as(&seen) {
                continue;
            }
            std::thread::sleep(SETTLE);
            if !Contents::read(&paths).is_same_as(&now) {
                continue;
            }
            let faults = now.install(&store).err().unwrap_or_default();
            faults.iter().for_each(
                |error| tracing::error!(%error, "cannot reload the policy files; the last good ones stay in force"),
            );
            if faults.is_empty() {
                tracing::info!("reloaded the policy files");
            }
            errors.set(faults.len() as i64);
            seen = now;
        }
    });
    Ok(())
}

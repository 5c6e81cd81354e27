//! `--cert-dir`. A mounted Secret changes by a swap of symbolic links, which polling sees on every filesystem.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::served::{Error, Served, read};

const POLL: Duration = Duration::from_millis(500);

fn read_pair(directory: &Path) -> Result<(Vec<u8>, Vec<u8>), Error> {
    Ok((
        read(&directory.join("tls.crt"))?,
        read(&directory.join("tls.key"))?,
    ))
}

/// Installs the directory's pair now, and again whenever it changes.
pub fn follow_directory(directory: PathBuf, served: Arc<Served>) -> Result<(), Error> {
    let first = read_pair(&directory)?;
    served.install(&first.0, &first.1)?;
    tokio::spawn(async move {
        let mut seen = Ok(first);
        loop {
            tokio::time::sleep(POLL).await;
            let now = read_pair(&directory).map_err(|error| error.to_string());
            if now != seen {
                match now.clone().and_then(|(chain, key)| {
                    served
                        .install(&chain, &key)
                        .map_err(|error| error.to_string())
                }) {
                    Ok(()) => tracing::info!(expiry = served.expiry(), "reloaded the certificate"),
                    Err(error) => {
                        tracing::error!(
                            error,
                            "cannot reload the certificate; the last good one stays in use"
                        )
                    }
                }
                seen = now;
            }
        }
    });
    Ok(())
}

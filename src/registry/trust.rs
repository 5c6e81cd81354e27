//! The trusted roots for keyless signatures: the authorities and logs of a Sigstore instance.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use sigstore_verify::trust_root::{
    SIGSTORE_GITHUB_TRUSTED_ROOT, SIGSTORE_PRODUCTION_TRUSTED_ROOT, TrustedRoot,
};
use sigstore_verify::{VerificationPolicy, Verifier};

use crate::model::signing::DEFAULT_TRUST;

const BUILT_IN: [(&str, &str); 2] = [
    (DEFAULT_TRUST, SIGSTORE_PRODUCTION_TRUSTED_ROOT),
    ("github", SIGSTORE_GITHUB_TRUSTED_ROOT),
];

/// The built-in roots, and those of `--trusted-root`, which can replace them.
pub struct TrustedRoots {
    files: BTreeMap<String, PathBuf>,
    /// By name, the last text that could be used, and what it gave.
    prepared: Mutex<BTreeMap<String, (String, Arc<Root>)>>,
}

/// One trusted root.
pub struct Root {
    pub verifier: Verifier,
    /// Requires a log entry and a certificate's timestamp only if the root lists such logs. A
    /// signature has no say in that.
    pub policy: VerificationPolicy,
}

impl TrustedRoots {
    /// Fails if a file is not a trusted root.
    pub fn new(files: &[(String, PathBuf)]) -> Result<Self, String> {
        let roots = Self {
            files: files.iter().cloned().collect(),
            prepared: Mutex::default(),
        };
        roots
            .files
            .keys()
            .try_for_each(|name| roots.get(name).map(drop))?;
        Ok(roots)
    }

    /// The root with a name. If its file has become unusable, the last usable content holds.
    pub fn get(&self, name: &str) -> Result<Arc<Root>, String> {
        let mut prepared = self.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        let last = prepared.get(name).cloned();
        let built_in = BUILT_IN.iter().find(|(own, _)| *own == name);
        let text = match (self.files.get(name), built_in) {
            (Some(path), _) => read(path),
            (None, Some((_, text))) => Ok((*text).to_owned()),
            (None, None) => {
                return Err(format!(
                    "no trusted root is called {name}; give it with --trusted-root {name}=FILE"
                ));
            }
        };
        let current = text.and_then(|text| match &last {
            Some(last) if last.0 == text => Ok(last.clone()),
            _ => prepare(&text).map(|root| (text, Arc::new(root))),
        });
        match (current, last) {
            (Ok((text, root)), _) => {
                prepared.insert(name.to_owned(), (text, root.clone()));
                Ok(root)
            }
            (Err(cause), Some((_, root))) => {
                tracing::error!(
                    name,
                    cause,
                    "a trusted root has become unusable; the last one holds"
                );
                Ok(root)
            }
            (Err(cause), None) => Err(format!("--trusted-root {name}: {cause}")),
        }
    }
}

fn read(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn prepare(text: &str) -> Result<Root, String> {
    let root = TrustedRoot::from_json(text)
        .map_err(|error| format!("it is not one trusted_root.json: {error}"))?;
    if root.certificate_authorities.is_empty() {
        return Err("it lists no certificate authority".to_owned());
    }
    let mut policy = VerificationPolicy::any_identity();
    if root.tlogs.is_empty() {
        policy = policy.skip_tlog_unsafe();
    }
    if root.ctlogs.is_empty() {
        policy = policy.skip_sct();
    }
    let verifier = Verifier::new(&root).map_err(|error| error.to_string())?;
    Ok(Root { verifier, policy })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_githubs_root_does_without_a_log() {
        let roots = TrustedRoots::new(&[]).unwrap();
        assert!(roots.get("sigstore").unwrap().policy.verifies_tlog());
        assert!(!roots.get("github").unwrap().policy.verifies_tlog());
    }
}

//! The paths that the user gave, and the files below them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::DirEntry;

use super::archive;
use super::checkout::Checkout;
use super::exclusions::Exclusions;
use crate::manifest::{self, CHART_FILE, Inputs, KUSTOMIZATION_FILES, Source, Visit};

/// The user's inputs, read but not yet parsed.
pub struct Given {
    pub paths: Vec<PathBuf>,
    pub sources: Vec<Arc<Source>>,
    /// The packed charts. Each has a name and a path, and no text.
    pub archives: Vec<Arc<Source>>,
    pub exclusions: Exclusions,
    /// The real paths that the user named. A kustomization's file stands for its folder.
    named: HashSet<PathBuf>,
    checkouts: Vec<Checkout>,
}

impl Given {
    /// Reads files, folders and `-`. What fails or is skipped is noted in `inputs`.
    pub fn read(paths: &[PathBuf], excluded: &[String], inputs: &mut Inputs) -> Self {
        let mut checkouts: Vec<Checkout> = paths.iter().map(|it| Checkout::of(it)).collect();
        // The innermost comes first.
        checkouts.sort_by(|left, right| right.tree.root.cmp(&left.tree.root));
        checkouts.dedup_by(|left, right| left.tree.root == right.tree.root);
        let named = paths.iter().filter_map(|path| {
            let is_kustomization = KUSTOMIZATION_FILES.iter().any(|it| path.ends_with(it));
            let path = Path::new(".").join(path);
            if is_kustomization {
                path.parent()?
            } else {
                &path
            }
            .canonicalize()
            .ok()
        });
        let named = HashSet::from_iter(named);
        let folders = named
            .iter()
            .filter(|it: &&PathBuf| !excluded.is_empty() && it.is_dir());
        let bases = folders
            .chain(checkouts.iter().map(|it| &it.tree.root))
            .cloned();
        let bases = bases.chain(Path::new(".").canonicalize()).collect();
        let mut given = Self {
            paths: paths.to_vec(),
            sources: Vec::new(),
            archives: Vec::new(),
            exclusions: Exclusions::new(excluded, bases),
            named,
            checkouts,
        };
        given.sources = manifest::read_sources(paths, &mut |entry| given.visit(entry), inputs);
        given
    }

    fn visit(&mut self, entry: &DirEntry) -> Visit {
        let (path, is_named) = (entry.path(), entry.depth() == 0);
        if self.exclusions.covers(path) {
            return Visit::Skip;
        }
        if !is_named && entry.path_is_symlink() && self.leads_outside(path) {
            let cause = "this link leads outside the checkout; name its target as an input, or \
                leave it out with --exclude";
            return Visit::Refuse(cause.to_owned());
        }
        if !entry.file_type().is_file() || !archive::has_archive_ending(path) {
            return Visit::Read;
        }
        let folder = path.parent().filter(|it| it.ends_with("charts"));
        let is_subchart = folder.is_some_and(|it| it.with_file_name(CHART_FILE).is_file());
        if !is_named && (is_subchart || !archive::holds_chart(path)) {
            return Visit::Read;
        }
        let source = Source::new(
            path.display().to_string(),
            Some(path.to_owned()),
            !is_named,
            b"",
        );
        self.archives.extend(source.map(Arc::new));
        Visit::Skip
    }

    fn leads_outside(&self, link: &Path) -> bool {
        let (Some(folder), Ok(target)) = (link.parent(), link.canonicalize()) else {
            return false;
        };
        let is_named = target.ancestors().any(|it| self.named.contains(it));
        !is_named && !target.starts_with(self.checkout_of(folder).boundary().root)
    }

    /// The checkout that holds a path, or else that of some input.
    pub fn checkout_of(&self, path: &Path) -> &Checkout {
        let real = path.canonicalize().unwrap_or_default();
        let holding = self
            .checkouts
            .iter()
            .find(|it| real.starts_with(&it.tree.root));
        holding.unwrap_or(&self.checkouts[0])
    }

    /// Whether the user named this real path.
    pub fn names(&self, real: &Path) -> bool {
        self.named.contains(real)
    }
}

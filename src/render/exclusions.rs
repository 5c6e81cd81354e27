//! `--exclude`.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The patterns of the paths that the user left out.
pub struct Exclusions {
    patterns: Gitignore,
    /// The real paths of the folders to which a pattern may be relative.
    bases: Vec<PathBuf>,
}

impl Exclusions {
    /// `patterns` must be valid, as the flag's parser ensures.
    pub fn new(patterns: &[String], bases: Vec<PathBuf>) -> Self {
        let mut builder = GitignoreBuilder::new("");
        for pattern in patterns {
            let _ = builder.add_line(None, pattern);
        }
        let patterns = builder.build().unwrap_or_else(|_| Gitignore::empty());
        Self { patterns, bases }
    }

    /// Whether the user gave no pattern.
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Whether a pattern matches the path, or a folder above it.
    pub fn covers(&self, path: &Path) -> bool {
        if self.is_empty() {
            return false;
        }
        // A link is matched by its own name, and not by that of its target.
        let parent = path.parent().map(|it| Path::new(".").join(it));
        let own = parent.and_then(|it| Some(it.canonicalize().ok()?.join(path.file_name()?)));
        let Some(path) = own else {
            return false;
        };
        let is_folder = path.is_dir();
        let matches = |relative: &Path| {
            let matched = self
                .patterns
                .matched_path_or_any_parents(relative, is_folder);
            // `docs/**` matches everything in the folder, and so leaves out the folder too.
            let is_emptied = || {
                self.patterns
                    .matched(relative.join("\0"), false)
                    .is_ignore()
            };
            matched.is_ignore() || is_folder && is_emptied()
        };
        let mut relative = self.bases.iter().flat_map(|base| path.strip_prefix(base));
        relative.any(|it| it != Path::new("") && matches(it))
    }
}

//! One source of an Application, and the paths that it names.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

use crate::render::checkout::Tree;
use crate::render::context::Context;
use crate::render::field::Field;
use crate::render::output::Obstacle;
use crate::render::placeholders::Placeholders;
use crate::render::remote::{RemoteRepository, Revision};

/// One source, within its Application.
pub struct Source<'a> {
    pub context: &'a Context<'a>,
    /// The Application's `spec`.
    pub application: &'a Field<'a>,
    /// The source, with the overrides that its folder holds.
    pub field: Field<'a>,
}

impl Source<'_> {
    /// The namespace that the Application deploys to.
    pub fn destination(&self) -> Result<&str, Obstacle> {
        let named = self.application.get("destination.namespace").text()?;
        Ok(named.unwrap_or(&self.context.renderer.target.namespace))
    }

    /// Replaces the variables of Argo CD's build environment, such as `$ARGOCD_APP_NAME`. As there,
    /// any other variable becomes empty, and `$$` becomes `$`.
    pub fn expand(&self, mut text: &str, placeholders: &mut Placeholders) -> String {
        let is_in_name = |it: char| it.is_ascii_alphanumeric() || it == '_';
        let mut expanded = String::new();
        while let Some((before, after)) = text.split_once('$') {
            expanded += before;
            let bare = after.split_at(after.find(|it| !is_in_name(it)).unwrap_or(after.len()));
            let braced = after.strip_prefix('{').and_then(|it| it.split_once('}'));
            let (name, rest) = braced.unwrap_or(bare);
            text = rest;
            match name {
                "" => {
                    expanded.push('$');
                    text = rest.strip_prefix('$').unwrap_or(rest);
                }
                _ if placeholders.find_in(&format!("${{{name}}}")).is_some() => {
                    expanded += &format!("${{{name}}}");
                }
                _ if name.starts_with("ARGOCD_APP_REVISION") => {
                    expanded += &placeholders.add(name, "the commit is not known yet".to_owned());
                }
                _ => expanded += self.variable(name).unwrap_or_default(),
            }
        }
        expanded + text
    }

    fn variable(&self, name: &str) -> Option<&str> {
        let field = match name.strip_prefix("ARGOCD_APP_")? {
            "NAME" => return Some(self.application.document.name()),
            "NAMESPACE" => self.application.get("destination.namespace"),
            "PROJECT_NAME" => self.application.get("project"),
            "SOURCE_PATH" => self.field.get("path"),
            "SOURCE_REPO_URL" => self.field.get("repoURL"),
            "SOURCE_TARGET_REVISION" => self.field.get("targetRevision"),
            _ => return None,
        };
        field.value.as_str()
    }
}

/// The files of the repository that `holder` names in `repoURL`, at `revision`.
pub fn repository(
    context: &Context,
    holder: &Field,
    revision: &Field,
    is_here: impl FnOnce(&Tree) -> bool,
) -> Result<Tree, Obstacle> {
    let url = holder.get("repoURL");
    let repository = RemoteRepository {
        url: url.required()?.to_owned(),
        revision: Revision::Any(revision.text()?.unwrap_or("HEAD").to_owned()),
    };
    context.repository(&repository, &url, is_here)
}

/// Compiles a pattern that `field` holds. If `stops_at_slash` is false, `*` also matches `/`.
pub fn glob(pattern: &str, stops_at_slash: bool, field: &Field) -> Result<GlobMatcher, Obstacle> {
    let mut builder = GlobBuilder::new(pattern.trim_start_matches("./"));
    let built = builder.literal_separator(stops_at_slash).build();
    Ok(built.map_err(|error| field.error(error))?.compile_matcher())
}

/// Everything below a folder down to `depth`, by its path from there, and sorted. No link is
/// followed.
pub fn paths_below(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder)
        .min_depth(1)
        .max_depth(depth)
        .sort_by_file_name();
    let entries = walk
        .into_iter()
        .filter_entry(|it| it.file_name() != ".git")
        .flatten();
    let relative = entries.filter_map(|it| Some(it.path().strip_prefix(folder).ok()?.to_owned()));
    relative.collect()
}

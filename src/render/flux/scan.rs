//! The resources that Flux finds in a folder without a kustomization.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use walkdir::WalkDir;

use crate::manifest::KUSTOMIZATION_FILES;
use crate::render::context::Located;
use crate::render::renderer::Renderer;

/// What Flux leaves out of a source that has no `spec.ignore`, as far as that can hold YAML.
const IGNORED_BY_DEFAULT: &str = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n\
    .drone.yml\ncloudbuild.yaml\ncodeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n\
    .sops.yaml\n.flux.yaml";

/// The YAML files at any depth, and the folders with a kustomization, relative to the folder.
/// `ignore` is the source's `spec.ignore`.
pub fn resources(renderer: &Renderer, folder: &Located, ignore: Option<&str>) -> Vec<String> {
    let Located { tree, path } = folder;
    let read = |folder: &Path| {
        let file = tree.resolve(folder, ".sourceignore").ok();
        let source = file.and_then(|it| renderer.files.source(&it).ok());
        source.map(|it| patterns(folder, &it.text))
    };
    // Of the lists that match a path, the last decides.
    let mut lists = vec![patterns(
        &tree.root,
        if ignore.is_none() {
            IGNORED_BY_DEFAULT
        } else {
            ""
        },
    )];
    let above = Vec::from_iter(path.ancestors().take_while(|it| it.starts_with(&tree.root)));
    lists.extend(above.into_iter().rev().filter_map(read));
    let of_source = patterns(&tree.root, ignore.unwrap_or_default());

    let mut found: Vec<PathBuf> = Vec::new();
    let mut walk = WalkDir::new(path)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    while let Some(Ok(entry)) = walk.next() {
        let (own, is_folder) = (entry.path(), entry.file_type().is_dir());
        let has_kustomization =
            is_folder && KUSTOMIZATION_FILES.iter().any(|it| own.join(it).is_file());
        let is_yaml = !is_folder
            && own
                .extension()
                .is_some_and(|it| it == "yaml" || it == "yml");
        if has_kustomization || is_yaml {
            // A folder is taken only if its kustomization is a part of the source.
            let file = if is_yaml {
                own.to_owned()
            } else {
                own.join(KUSTOMIZATION_FILES[0])
            };
            let applicable = lists
                .iter()
                .chain([&of_source])
                .filter(|it| own.starts_with(it.path()));
            let mut matches = applicable.map(|it| it.matched_path_or_any_parents(&file, false));
            let is_ignored = matches
                .rfind(|it| !it.is_none())
                .is_some_and(|it| it.is_ignore());
            if !is_ignored && !renderer.exclusions.covers(own) {
                found.push(own.to_owned());
            }
        }
        if has_kustomization || is_folder && entry.file_name() == ".git" {
            walk.skip_current_dir();
        } else if is_folder {
            lists.extend(read(own));
        }
    }
    let relative = found.iter().flat_map(|it| it.strip_prefix(path));
    relative.map(|it| format!("./{}", it.display())).collect()
}

/// Like Flux, this skips a pattern that is not valid.
fn patterns(folder: &Path, text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for line in text.lines() {
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

//! Finds the manifest and the patches that each built object came from.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::references::References;
use crate::manifest::origin::{BuildOrigin, Patched};
use crate::manifest::{self, Document, Location, Source, SourceObject};
use crate::model::digest::Digest;
use crate::model::kind::Kind;
use crate::render::files::Files;

/// The annotation in which kustomize records the file of each object, if it is asked to.
pub const ORIGIN: &str = "config.kubernetes.io/origin";

/// The objects of one file, by kind and name.
type Index = BTreeMap<(Kind, String), Vec<SourceObject>>;

/// Traces the objects of one kustomize build back to their manifests and patches.
pub struct Tracer<'a> {
    files: &'a Files,
    /// The patches by the kind and name that they target, each with its kustomization's folder. The
    /// last to apply comes first.
    patches: BTreeMap<(Kind, String), Vec<(&'a Path, SourceObject)>>,
    /// The JSON patches, each with its kustomization's folder. The last to apply comes first.
    json_patches: Vec<(&'a Path, SourceObject)>,
    /// For each resource, the folders of the kustomizations that list it.
    users: HashMap<&'a Path, Vec<&'a Path>>,
    indexes: HashMap<PathBuf, Index>,
    /// The folders of the components, which patch more than their own resources.
    components: HashSet<&'a Path>,
    /// The files that generators may have read, and then the same by the digests of their texts.
    others: &'a BTreeSet<PathBuf>,
    data_files: OnceCell<HashMap<Digest, Arc<Source>>>,
}

impl<'a> Tracer<'a> {
    /// Reads and indexes the patches that `references` lists.
    pub fn new(references: &'a References, files: &'a Files) -> Self {
        let mut patches: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let mut json_patches = Vec::new();
        for (file, folder) in &references.patches {
            json_patches.extend(json_patch(files, file).map(|patch| (&**folder, patch)));
            for patch in files.documents(file).iter().rev() {
                let alike = patches.entry(key_of(patch)).or_default();
                alike.push((&**folder, patch.written()));
            }
        }
        let mut users: HashMap<_, Vec<_>> = HashMap::new();
        for (folder, resource) in &references.edges {
            users.entry(&**resource).or_default().push(&**folder);
        }
        Self {
            components: references.components.iter().map(|it| &**it).collect(),
            indexes: HashMap::new(),
            others: &references.others,
            data_files: OnceCell::new(),
            files,
            patches,
            json_patches,
            users,
        }
    }

    /// Finds the origin of a built object, and removes kustomize's origin annotation from it. The
    /// paths in that annotation are relative to `folder`.
    pub fn origin(&mut self, built: &mut Document, folder: &Path) -> Option<BuildOrigin> {
        let note = built.take_annotation(ORIGIN)?;
        let note = Source::new(String::new(), None, false, note.as_bytes()).ok()?;
        let note = manifest::parse_trees(&Arc::new(note)).ok()?.pop()?;
        if note.entry("repo").is_some() {
            return None;
        }
        let path = note.text_at("path").or(note.text_at("configuredIn"))?;
        let file = folder.join(path).canonicalize().ok()?;
        let Some((name, base)) = self.base_of(built, &file) else {
            return Some(BuildOrigin::Generated {
                generator: Location::at(&self.files.source(&file).ok()?, 0),
                files: self.files_in(built),
            });
        };
        let patches = self.patches_of(built, &name, &file);
        let json_patches = self.reaching(&file, self.json_patches.iter().collect());
        Some(BuildOrigin::Patched(Patched {
            base,
            patches,
            json_patches,
        }))
    }

    /// The keys of a generated ConfigMap whose values are the text of one of the build's files.
    fn files_in(&self, built: &Document) -> Vec<(String, Arc<Source>)> {
        if built.kind != Kind::ConfigMap {
            return Vec::new();
        }
        let by_text = self.data_files.get_or_init(|| {
            let sources = self.others.iter().flat_map(|it| self.files.source(it));
            sources.map(|it| (Digest::of([&it.text]), it)).collect()
        });
        let value = built.to_value();
        let data = value["data"].as_object().into_iter().flatten();
        let file_of = |text: &Value| by_text.get(&Digest::of([text.as_str()?])).cloned();
        data.filter_map(|(key, text)| Some((key.clone(), file_of(text)?)))
            .collect()
    }

    /// The object of the file that became `built`, and its name there.
    fn base_of(&mut self, built: &Document, file: &Path) -> Option<(String, SourceObject)> {
        let documents = self.files.documents(file);
        let index = self.indexes.entry(file.to_owned()).or_insert_with(|| {
            let mut index = Index::new();
            for document in documents.iter() {
                let alike = index.entry(key_of(document)).or_default();
                alike.push(document.written());
            }
            index
        });
        let alike = |name: &str| index.get(&(built.kind.clone(), name.to_owned()));
        let (name, candidates) =
            inner_names(built.name()).find_map(|name| Some((name, alike(name)?)))?;
        let namespace_of = |written: &SourceObject| {
            let metadata = &written.root.entry("metadata")?.value;
            metadata.text_at("namespace").map(str::to_owned)
        };
        let namespace = namespace_of(&built.written());
        let base = match &candidates[..] {
            [only] => only,
            several => several.iter().find(|it| namespace_of(it) == namespace)?,
        };
        Some((name.to_owned(), base.clone()))
    }

    /// The patches that target the object by its original or its final name.
    fn patches_of(&self, built: &Document, first_name: &str, file: &Path) -> Vec<SourceObject> {
        let mut names = vec![built.name(), first_name];
        names.dedup();
        let keys = names
            .iter()
            .map(|name| (built.kind.clone(), (*name).to_owned()));
        let named = keys.filter_map(|key| self.patches.get(&key));
        self.reaching(file, named.flatten().collect())
    }

    /// Keeps the patches that can apply to `file`: those of the kustomizations that include it at
    /// any depth, and those of Components.
    fn reaching(&self, file: &Path, patches: Vec<&(&Path, SourceObject)>) -> Vec<SourceObject> {
        if patches.is_empty() {
            return Vec::new();
        }
        let above = self.folders_above(file);
        let applies = |folder| above.contains(folder) || self.components.contains(folder);
        patches
            .into_iter()
            .filter(|(folder, _)| applies(folder))
            .map(|(_, patch)| patch.clone())
            .collect()
    }

    fn folders_above(&self, file: &Path) -> HashSet<&'a Path> {
        let mut above = HashSet::new();
        let mut pending = vec![file];
        while let Some(path) = pending.pop() {
            for &user in self.users.get(path).into_iter().flatten() {
                if above.insert(user) {
                    pending.push(user);
                }
            }
        }
        above
    }
}

/// The file's operations, if it is a JSON patch.
fn json_patch(files: &Files, file: &Path) -> Option<SourceObject> {
    if !files.documents(file).is_empty() {
        return None;
    }
    let source = files.source(file).ok()?;
    let root = Arc::new(manifest::parse_trees(&source).ok()?.pop()?);
    Some(SourceObject { source, root })
}

fn key_of(document: &Document) -> (Kind, String) {
    (document.kind.clone(), document.name().to_owned())
}

/// What a name may have been before it got prefixes and suffixes, longest first.
fn inner_names(name: &str) -> impl Iterator<Item = &str> {
    // No object has a longer name, and a longer name would have too many substrings to try.
    const LONGEST: usize = 253;
    let lengths = (1..=name.len()).rev().filter(|_| name.len() <= LONGEST);
    lengths.flat_map(move |length| {
        (0..=name.len() - length).filter_map(move |start| name.get(start..start + length))
    })
}

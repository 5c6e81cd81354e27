//! The sorts of places that a built object can come from.

use std::sync::Arc;

use super::patched::{InlinePatch, Patched};
use super::template::TemplatePart;
use super::values::ReleaseValues;
use crate::manifest::place::Locate;
use crate::manifest::source::{Location, Source};
use crate::manifest::source_object::SourceObject;
use crate::model::json::{Path, Segment};

/// What an object was built from.
#[derive(Clone, Debug)]
pub enum BuildOrigin {
    /// Its fields are written at the same paths within something else, such as the template of an
    /// ApplicationSet. If only one location is known, that stands for all the fields.
    Within(Arc<dyn Locate>),
    Patched(Patched),
    /// A generator of a kustomization made it. `files` are the keys of `data` that came from files.
    Generated {
        generator: Location,
        files: Vec<(String, Arc<Source>)>,
    },
    Template(TemplatePart),
    /// A release of a chart. The user can change the release and its values, but not the chart.
    Release {
        release: Location,
        values: Arc<ReleaseValues>,
        template: Option<TemplatePart>,
    },
    /// A deployer changed the object after it came from this other origin.
    Overridden(Box<BuildOrigin>, Arc<Overrides>),
}

/// The changes that a deployer makes to the objects that it deploys.
#[derive(Debug, Default)]
pub struct Overrides {
    /// In the order in which they are applied.
    pub patches: Vec<InlinePatch>,
    /// The texts that replace a part of an image's reference, each with its location.
    pub images: Vec<(String, Location)>,
}

impl BuildOrigin {
    /// The origin of an object of which only the file is known.
    pub fn file(source: &Arc<Source>) -> Self {
        Self::at(Location::at(source, 0))
    }

    /// The origin of an object for all of whose fields one location stands.
    pub fn at(location: Location) -> Self {
        Self::Within(Arc::new(location))
    }

    /// The same origin for an object that was written out again, so that its lines no longer
    /// correspond to those of a template.
    pub fn without_template(mut self) -> Self {
        if let Self::Release { template, .. } = &mut self {
            *template = None;
        }
        self
    }

    /// The manifest that the object was built from, if it was.
    pub fn base(&self) -> Option<&SourceObject> {
        match self {
            Self::Patched(patched) => Some(&patched.base),
            Self::Overridden(inner, _) => inner.base(),
            _ => None,
        }
    }

    /// Finds where the field at `path` of the object `built` was written.
    pub fn trace(&self, built: &SourceObject, path: &Path, line: Option<usize>) -> Location {
        let (output, root) = (&built.source.text, &*built.root);
        match self {
            Self::Within(holder) => holder.locate_line(path, line),
            Self::Patched(patched) => {
                let (written, path) = patched.trace(root, path);
                written.locate_line(&path, line)
            }
            Self::Generated { generator, files } => {
                let is_it = |key: &str| *path == Path::from("data").key(key.to_owned());
                match files.iter().find(|(key, _)| is_it(key)) {
                    Some((_, file)) => whole_line(file, line.unwrap_or(1)),
                    None => generator.clone(),
                }
            }
            Self::Template(part) => part.locate(output, root, path),
            Self::Release {
                release,
                values,
                template,
            } => {
                let made_by = template
                    .as_ref()
                    .and_then(|it| it.line_of(output, root, path));
                let set_at = values.locate(root, path, made_by);
                set_at.unwrap_or_else(|| release.clone())
            }
            Self::Overridden(inner, overrides) => {
                let overridden = overrides.locate(built, path);
                overridden.unwrap_or_else(|| inner.trace(built, path, line))
            }
        }
    }
}

impl Overrides {
    fn locate(&self, built: &SourceObject, path: &Path) -> Option<Location> {
        let mut patches = self.patches.iter().rev();
        let image = self.locate_image(built, path);
        image.or_else(|| patches.find_map(|patch| patch.locate(&built.root, path)))
    }

    fn locate_image(&self, built: &SourceObject, path: &Path) -> Option<Location> {
        let (last, container) = path.segments().split_last()?;
        if *last != Segment::Key("image".into()) {
            return None;
        }
        let image = built.root.at(&container.into())?.text_at("image")?;
        let (_, location) = self.images.iter().rfind(|(text, _)| image.contains(text))?;
        Some(location.clone())
    }
}

/// A line of a file, without its indentation.
fn whole_line(source: &Arc<Source>, number: usize) -> Location {
    let line = source.line_around(source.start_of_line(number));
    Location {
        source: source.clone(),
        span: line.end - source.text[line.clone()].trim_start().len()..line.end,
    }
}

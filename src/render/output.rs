//! What one build gives, and what can keep it from giving that.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::manifest::{Document, InputError, Unknown};

/// The result of rendering one kustomization, chart or deployer.
#[derive(Default)]
pub struct Output {
    pub documents: Vec<Document>,
    /// The namespace of the objects that name none, if the deployer chooses that.
    pub namespace: Option<String>,
    /// A Namespace that the deployer itself creates for the objects.
    pub created_namespace: Option<Document>,
    /// The errors in single objects.
    pub errors: Vec<InputError>,
    /// The parts that gave no object, which is usually a mistake in a path.
    pub notices: Vec<InputError>,
    /// What kept all or a part of it from being rendered.
    pub obstacles: Vec<Obstacle>,
    /// The inputs that it was rendered without.
    pub missing: Vec<Unknown>,
    pub uses: Uses,
}

/// Why something was not rendered.
#[derive(Clone)]
pub enum Obstacle {
    Error(InputError),
    /// It needs something that `--allow-remote` would fetch. The cause says what.
    Remote(InputError),
    /// It needs something remote that Plimsoll cannot fetch. The cause says what.
    OutOfReach(InputError),
    /// A field of the deployer has a value that cannot be known.
    Unknown(Unknown),
    /// The user left it out. The text says how.
    LeftOut(&'static str),
    /// It refers to an object that another build may yet give.
    Waiting,
}

/// The real paths of the files and folders that builds consist of.
#[derive(Default)]
pub struct Uses {
    /// The folders and packed charts that are deployed as a whole.
    pub deployed: BTreeSet<PathBuf>,
    /// The folders of bases, components and subcharts.
    pub included: BTreeSet<PathBuf>,
    /// The manifests.
    pub resources: BTreeSet<PathBuf>,
    /// Templates, patches and other files that are not manifests by themselves.
    pub parts: BTreeSet<PathBuf>,
}

impl Uses {
    /// Adds those of other builds.
    pub fn extend(&mut self, other: &Self) {
        self.deployed.extend(other.deployed.iter().cloned());
        self.included.extend(other.included.iter().cloned());
        self.resources.extend(other.resources.iter().cloned());
        self.parts.extend(other.parts.iter().cloned());
    }

    /// Every path, whatever it is used as.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let all = [&self.deployed, &self.included, &self.resources, &self.parts];
        all.into_iter().flatten()
    }
}

impl Output {
    /// Like `add`, for one of several parts. `if_empty` is the notice for a part without objects.
    pub fn add_part(&mut self, rendered: Result<Vec<Document>, Obstacle>, if_empty: InputError) {
        let is_empty = rendered.as_ref().is_ok_and(Vec::is_empty);
        self.notices.extend(is_empty.then_some(if_empty));
        self.add(rendered);
    }

    /// Adds the objects of one source, or else what kept that source from being rendered.
    pub fn add(&mut self, rendered: Result<Vec<Document>, Obstacle>) {
        match rendered {
            Ok(documents) => self.documents.extend(documents),
            Err(obstacle) => self.obstacles.push(obstacle),
        }
    }
}

impl From<InputError> for Obstacle {
    fn from(error: InputError) -> Self {
        Self::Error(error)
    }
}

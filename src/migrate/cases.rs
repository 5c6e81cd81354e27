//! Collects the objects for `plimsoll test` that are made from another product's tests.

use std::path::Path as FilePath;

use serde_json::Value;

use crate::manifest::{self, Document, InputError, InputRole, emit};
use crate::model::json::{Path, patch};

/// The test objects of all tests.
#[derive(Default)]
pub struct Cases {
    pub yaml: String,
    /// How many results the objects expect.
    pub count: usize,
    /// The results that are left out, each with the reason.
    pub left: Vec<InputError>,
}

impl Cases {
    /// Adds an object, with annotations whose keys are to start with `plimsoll.dev/`.
    pub(super) fn add(
        &mut self,
        comment: &str,
        mut object: Value,
        annotations: Vec<(&str, String)>,
    ) {
        for (key, value) in annotations {
            let path = Path::from("metadata.annotations").key(format!("plimsoll.dev/{key}"));
            patch::set(&mut object, path.segments(), &value.into());
        }
        self.yaml += &emit::document(&[comment.to_owned()], &object);
    }

    /// Records why a part of a test gives no object.
    pub(super) fn leave_out(&mut self, test: &Document, place: &Path, reason: &str) {
        let cause = format!("this is left out of the tests: {reason}");
        self.left.push(InputError::at(test.locate(place), cause));
    }
}

/// The folder to which the names of files in a test are relative.
pub(super) fn folder_of(test: &Document) -> &FilePath {
    FilePath::new(&*test.source.name)
        .parent()
        .unwrap_or(FilePath::new(""))
}

/// The objects in some files of a folder.
pub(super) fn read<'a>(
    folder: &FilePath,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<Value>, String> {
    let paths = Vec::from_iter(names.into_iter().map(|it| folder.join(it)));
    let inputs = manifest::read(&paths, InputRole::Foreign);
    match inputs.errors.first() {
        Some(error) => Err(error.to_string()),
        None => Ok(inputs.documents.iter().map(Document::to_value).collect()),
    }
}

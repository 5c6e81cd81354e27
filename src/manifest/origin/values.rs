//! Finds the value of a release that gave a field of a rendered object its value.
//!
//! A template can compute anything, so this is an inference. It prefers no answer to a wrong one.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::manifest::place::Locate;
use crate::manifest::source::Location;
use crate::manifest::template::has_action;
use crate::manifest::tree::Node;
use crate::model::json::patch::value_at;
use crate::model::json::{Path, Segment};

/// One source of a release's values, such as a values file.
#[derive(Clone, Debug)]
pub struct ValuesLayer {
    pub value: Value,
    /// `None` for values that the user cannot edit, such as the chart's own.
    pub written: Option<Arc<dyn Locate>>,
}

/// All the values of one release.
#[derive(Debug)]
pub struct ReleaseValues {
    /// Each layer overrides those before it.
    layers: Vec<ValuesLayer>,
    /// The values that no later layer overrides, by the last key of their paths.
    by_key: OnceLock<HashMap<String, Vec<Setting>>>,
}

/// A value at any depth of one layer.
#[derive(Debug)]
struct Setting {
    layer: usize,
    path: Path,
}

impl ReleaseValues {
    /// The values that these layers give, of which the last has the highest precedence.
    pub fn new(layers: Vec<ValuesLayer>) -> Self {
        Self {
            layers,
            by_key: OnceLock::new(),
        }
    }

    /// Where the user set the field at `path` of `built`. `template_line` is the line of the
    /// template that made the field, if that is known.
    pub(super) fn locate(
        &self,
        built: &Node,
        path: &Path,
        template_line: Option<&str>,
    ) -> Option<Location> {
        let setting = match template_line {
            Some(line) if line.contains(".Values.") => self.named_in(line),
            // The template itself states the value.
            Some(line) if !has_action(line) && !line.ends_with(':') => None,
            _ => self.resembling(built, path),
        }?;
        let written = self.layers[setting.layer].written.as_ref()?;
        Some(written.locate_line(&setting.path, None))
    }

    /// The first of the user's values that a line of a template refers to.
    fn named_in(&self, line: &str) -> Option<&Setting> {
        line.split(".Values.").skip(1).find_map(|rest| {
            let is_in_name = |it: char| it.is_alphanumeric() || it == '_' || it == '.';
            let reference = rest.split(|it| !is_in_name(it)).next()?;
            let keys = Vec::from_iter(reference.split('.'));
            // The values of a subchart lie below the subchart's name.
            let same = self.ending_in(keys.last()?);
            let same = same.filter(|it| keys_of(&it.path).ends_with(&keys));
            let outermost = same.min_by_key(|it| it.path.segments().len())?;
            let is_editable = self.layers[outermost.layer].written.is_some();
            is_editable.then_some(outermost)
        })
    }

    /// The value that has the field's name and content. Of several, it is the one whose path best
    /// fits the field's path and the names of the object and the container.
    fn resembling(&self, mut node: &Node, path: &Path) -> Option<&Setting> {
        let mut names = Vec::from_iter(node.entry("metadata")?.value.text_at("name"));
        let mut depth = 0;
        while let Some((child, _)) = path.segments().get(depth).and_then(|it| node.child(it)) {
            names.extend(child.text_at("name"));
            (node, depth) = (child, depth + 1);
        }
        let (present, built) = (Path::from(&path.segments()[..depth]), node.to_value());
        let field = keys_of(&present);
        let fit = |setting: &Setting| {
            let keys = keys_of(&setting.path);
            let pairs = keys.iter().rev().zip(field.iter().rev());
            let is_in_a_name = |key: &&&str| names.iter().any(|name| is_word_of(key, name));
            pairs.take_while(|(left, right)| left == right).count()
                + keys.iter().filter(is_in_a_name).count()
        };
        let alike = self.ending_in(field.last()?).filter(|it| {
            let value = value_at(&self.layers[it.layer].value, it.path.segments());
            value.is_some_and(|value| is_source_of(value, &built))
        });
        let mut ranked = Vec::from_iter(alike.map(|it| (fit(it), it)));
        ranked.sort_by_key(|(fit, _)| *fit);
        match ranked[..] {
            [.., (second, _), (best, _)] if second == best => None,
            [.., (_, setting)] => Some(setting),
            [] => None,
        }
    }

    fn ending_in(&self, key: &str) -> impl Iterator<Item = &Setting> + use<'_> {
        let by_key = self.by_key.get_or_init(|| self.index());
        by_key.get(key).into_iter().flatten()
    }

    fn index(&self) -> HashMap<String, Vec<Setting>> {
        let mut by_key: HashMap<_, Vec<_>> = HashMap::new();
        let mut seen = HashSet::new();
        for (layer, ValuesLayer { value, .. }) in self.layers.iter().enumerate().rev() {
            let mut pending = vec![(Path::default(), value)];
            while let Some((path, value)) = pending.pop() {
                let is_overridden = !seen.insert(path.clone());
                for (key, child) in value.as_object().into_iter().flatten() {
                    pending.push((path.clone().key(key.clone()), child));
                }
                // Maps are merged, but a later list replaces an earlier one as a whole.
                if is_overridden {
                    continue;
                }
                for (index, item) in value.as_array().into_iter().flatten().enumerate() {
                    pending.push((path.clone().index(index), item));
                }
                if let Some(key) = keys_of(&path).last().map(|key| (*key).to_owned()) {
                    by_key.entry(key).or_default().push(Setting { layer, path });
                }
            }
        }
        by_key
    }
}

fn keys_of(path: &Path) -> Vec<&str> {
    let segments = path.segments().iter();
    let keys = segments.filter_map(|segment| match segment {
        Segment::Key(key) => Some(&**key),
        Segment::Index(_) | Segment::End => None,
    });
    keys.collect()
}

/// Whether a key of the values, such as `nodeAgent`, names a part of a name such as `x-node-agent`.
fn is_word_of(key: &str, name: &str) -> bool {
    let plain = |text: &str| text.replace(['-', '_'], "").to_lowercase();
    key.len() > 2 && plain(name).contains(&plain(key))
}

/// Whether a template can plainly have made `built` from `value`.
fn is_source_of(value: &Value, built: &Value) -> bool {
    match (value, built) {
        (Value::Object(map), Value::Object(fields)) => {
            let is_kept = |(key, own)| fields.get(key).is_some_and(|it| is_source_of(own, it));
            !map.is_empty() && map.iter().all(is_kept)
        }
        // An image is usually put together from a repository and a tag.
        (Value::Object(parts), Value::String(text)) => {
            let mut parts = parts.values().filter_map(Value::as_str);
            parts.any(|part| part.len() > 2 && text.contains(part))
        }
        // Such as `hostPath: /dev` for `hostPath: {path: /dev}`.
        (Value::String(_), Value::Object(fields)) => fields.values().any(|it| it == value),
        (Value::String(text), Value::Bool(_) | Value::Number(_)) => {
            text.parse().is_ok_and(|parsed: Value| parsed == *built)
        }
        _ => value == built,
    }
}

//! Slim records of one kind, by namespace and name, with an index for finding them by label.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::Bound;
use std::sync::{Arc, LazyLock};

/// A hash of what a record can be looked up by. Tags may collide, so callers check what they get.
pub type Tag = u64;

pub fn tag(namespace: &str, key: &str, value: &str) -> Tag {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    HASHER.hash_one((namespace, key, value))
}

pub trait Record {
    /// Whether the record needs finding by only one of its tags, whichever is rarest.
    const ANY_ONE_TAG: bool = false;

    fn tags(&self, _namespace: &str) -> Vec<Tag> {
        Vec::new()
    }
}

/// Every operation takes time in proportion to its result and the logarithm of the table, never to the cluster.
#[derive(Clone)]
pub struct Table<T> {
    records: BTreeMap<Arc<str>, T>,
    index: BTreeSet<(Tag, Arc<str>)>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            records: BTreeMap::new(),
            index: BTreeSet::new(),
        }
    }
}

fn key(namespace: &str, name: &str) -> String {
    [namespace, "/", name].concat()
}

impl<T: Record> Table<T> {
    /// Stores a record, or with `None` removes it. Cluster-scoped records have an empty namespace.
    pub fn set(&mut self, namespace: &str, name: &str, record: Option<T>) {
        let key: Arc<str> = key(namespace, name).into();
        for tag in self
            .records
            .remove(&key)
            .iter()
            .flat_map(|old| old.tags(namespace))
        {
            self.index.remove(&(tag, key.clone()));
        }
        let Some(record) = record else { return };
        let mut tags = record.tags(namespace);
        if T::ANY_ONE_TAG {
            tags = self.rarest(tags).into_iter().collect();
        }
        self.index
            .extend(tags.into_iter().map(|tag| (tag, key.clone())));
        self.records.insert(key, record);
    }

    pub fn get(&self, namespace: &str, name: &str) -> Option<&T> {
        self.records.get(&*key(namespace, name))
    }

    /// The names and records of one namespace.
    pub fn within<'a>(
        &'a self,
        namespace: &str,
    ) -> impl Iterator<Item = (&'a str, &'a T)> + use<'a, T> {
        let (first, end) = (key(namespace, ""), [namespace, "0"].concat());
        let range = self
            .records
            .range::<str, _>((Bound::Included(&*first), Bound::Excluded(&*end)));
        let prefix = first.len();
        range.map(move |(key, record)| (&key[prefix..], record))
    }

    /// Every namespace, name and record.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, &T)> {
        self.records.iter().filter_map(|(key, record)| {
            key.split_once('/')
                .map(|(space, name)| (space, name, record))
        })
    }

    pub fn tagged<'a>(
        &'a self,
        namespace: &'a str,
        tag: Tag,
    ) -> impl Iterator<Item = (&'a str, &'a T)> {
        self.keys(tag).filter_map(move |key| {
            Some((
                key.strip_prefix(namespace)?.strip_prefix('/')?,
                self.records.get(key)?,
            ))
        })
    }

    /// The tag that the fewest records carry, found by walking all of them in step until one runs out.
    pub fn rarest(&self, tags: Vec<Tag>) -> Option<Tag> {
        let mut walks: Vec<_> = tags.into_iter().map(|tag| (tag, self.keys(tag))).collect();
        while walks.len() > 1 {
            if let Some(tag) = walks
                .iter_mut()
                .find_map(|(tag, keys)| keys.next().is_none().then_some(*tag))
            {
                return Some(tag);
            }
        }
        walks.first().map(|(tag, _)| *tag)
    }

    fn keys(&self, tag: Tag) -> impl Iterator<Item = &str> {
        self.index
            .range((tag, Arc::default())..)
            .take_while(move |entry| entry.0 == tag)
            .map(|entry| &*entry.1)
    }
}

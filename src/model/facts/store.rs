//! The store of facts: a table of records for each kind. This module names no kind and no type of
//! record, so adding either needs no change here.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::lookup_source::LookupSource;
use super::memo::Memo;
use super::registration::Registrations;
use super::served::ServedResource;
use super::table::{Record, Table};
use crate::model::json::{FieldError, Path};
use crate::model::kind::Kind;
use crate::model::views::Object;

/// The records of every kind that some check needs. The module of each type of record adds the
/// method that reads its table.
///
/// A clone shares each table with the original until either of them changes that table.
#[derive(Clone, Default)]
pub struct Facts {
    tables: BTreeMap<Kind, Arc<dyn AnyTable>>,
    /// Results that rules have computed from the current tables.
    pub memo: Memo,
    /// Kinds that a cluster has but that could not be read, or not yet.
    pub unknown: BTreeSet<Kind>,
    /// For each kind that is read one namespace at a time, the namespaces that have been read.
    known_within: BTreeMap<Kind, BTreeSet<String>>,
    /// Whether the facts come from a cluster. Files can leave objects out, so an object that is
    /// absent from files may still exist.
    pub live: bool,
    /// The cluster's minor version, such as 34 for Kubernetes 1.34. Known when files are checked
    /// against a cluster.
    pub kubernetes_minor: Option<u32>,
    /// Which other resources the webhook receives. Known only to `serve`, and only if it was given
    /// the name of its webhook configuration.
    pub registrations: Option<Registrations>,
    /// The name of that configuration, with which the names of the chart's other objects start.
    pub installation: Option<String>,
    /// The resources in the API groups that Policies and Rules name. `None` without discovery.
    pub served: Option<Arc<[ServedResource]>>,
    /// The kinds of which the files are assumed to list every object.
    whole: BTreeSet<Kind>,
    /// The objects that Rules look up, in the form that expressions read.
    looked_up: BTreeMap<LookupSource, Arc<dyn Any + Send + Sync>>,
}

/// The record of one object, with its type erased, to be passed to `Facts::set`.
pub struct Fact(Box<dyn AnyRecord>);

impl Fact {
    /// Wraps a record of any type.
    pub fn new(record: impl Record) -> Self {
        Self(Box::new(record))
    }

    /// Reads an object into a record of type `T`. `None` if no rule needs to know of this object.
    pub fn read<T: Record>(object: &Object, namespace: &str) -> Result<Option<Self>, FieldError> {
        Ok(T::read(object, namespace)?.map(Self::new))
    }
}

impl Facts {
    /// Empty facts, to be filled from a cluster.
    pub fn of_cluster() -> Self {
        Self {
            live: true,
            ..Self::default()
        }
    }

    /// Whether the records of a kind can be relied on. False if the kind could not be read, or has
    /// not been read yet.
    pub fn knows(&self, kind: &Kind) -> bool {
        !self.unknown.contains(kind)
    }

    /// Whether the records of a kind are current in one namespace.
    pub fn knows_within(&self, kind: &Kind, namespace: &str) -> bool {
        let read = self.known_within.get(kind);
        self.knows(kind) && read.is_none_or(|namespaces| namespaces.contains(namespace))
    }

    /// Whether every kind that is read one namespace at a time has been read in this namespace.
    pub fn knows_all_within(&self, namespace: &str) -> bool {
        let mut read = self.known_within.values();
        read.all(|namespaces| namespaces.contains(namespace))
    }

    /// From now on, a kind is known only in the namespaces that `set_known_within` names.
    pub fn read_by_namespace(&mut self, kind: &Kind) {
        self.unknown.remove(kind);
        self.known_within.entry(kind.clone()).or_default();
    }

    /// Records whether a kind that is read one namespace at a time is current in this namespace.
    pub fn set_known_within(&mut self, kind: &Kind, namespace: &str, is_known: bool) {
        let namespaces = self.known_within.entry(kind.clone()).or_default();
        if is_known {
            namespaces.insert(namespace.to_owned());
        } else {
            namespaces.remove(namespace);
        }
    }

    /// Assumes that each kind that has records has no other objects, as is true of files that
    /// describe a whole cluster.
    pub fn take_as_whole(&mut self) {
        self.whole.extend(self.tables.keys().cloned());
    }

    /// Whether every object of this kind is known, so that a missing record proves that the object
    /// does not exist.
    pub fn has_all(&self, kind: &Kind) -> bool {
        self.knows(kind) && (self.live || self.whole.contains(kind))
    }

    /// What API discovery says of a kind. `None` without discovery, or if it did not find the kind.
    pub fn served_resource(&self, kind: &Kind) -> Option<&ServedResource> {
        let served = self.served.as_deref()?;
        served.iter().find(|resource| resource.kind == *kind)
    }

    /// The field that a write to a kind's `scale` changes.
    pub fn replicas_path(&self, kind: &Kind) -> Path {
        match self.served_resource(kind).and_then(|it| it.scale.as_ref()) {
            Some(scale) => scale.replicas_path.clone(),
            None if kind.has_scale() => kind.replicas_path(),
            None => "spec.replicas".into(),
        }
    }

    /// The table of the objects that Rules look up in a source, if anything is known of it.
    pub fn looked_up<T: Any>(&self, source: &LookupSource) -> Option<&T> {
        self.looked_up.get(source)?.downcast_ref()
    }

    /// The same table, for changing it. If a clone of the facts shares it, it is copied first.
    pub fn looked_up_mut<T>(&mut self, source: &LookupSource) -> &mut T
    where
        T: Any + Clone + Default + Send + Sync,
    {
        let table = self.looked_up.entry(source.clone());
        let table = table.or_insert_with(|| Arc::new(T::default()));
        if !Arc::get_mut(table).is_some_and(|it| it.is::<T>()) {
            *table = Arc::new(table.downcast_ref::<T>().cloned().unwrap_or_default());
        }
        let own = Arc::get_mut(table).and_then(|it| it.downcast_mut());
        own.expect("the table is a T that nothing shares")
    }

    /// Drops the table of a source.
    pub fn forget_looked_up(&mut self, source: &LookupSource) {
        self.looked_up.remove(source);
    }

    /// The records of one kind.
    pub fn table<T: Record>(&self, kind: &Kind) -> &Table<T> {
        let table = self.tables.get(kind).and_then(|table| as_table(&**table));
        table.unwrap_or(Table::EMPTY)
    }

    /// Every kind whose records are of this type, with its table.
    pub fn tables<T: Record>(&self) -> impl Iterator<Item = (&Kind, &Table<T>)> {
        self.tables
            .iter()
            .filter_map(|(kind, table)| Some((kind, as_table(&**table)?)))
    }

    /// Stores the record of an object, or removes it if `fact` is `None`.
    pub fn set(&mut self, kind: &Kind, namespace: &str, name: &str, fact: Option<Fact>) {
        match fact {
            Some(Fact(record)) => {
                let table = self
                    .tables
                    .entry(kind.clone())
                    .or_insert_with(|| record.empty_table());
                change(table, |table| table.insert(namespace, name, record));
            }
            None => {
                // Most events are of objects without a record, such as a Deployment's ReplicaSets.
                let table = self.tables.get_mut(kind);
                let Some(table) = table.filter(|table| table.has(namespace, name)) else {
                    return;
                };
                change(table, |table| table.remove(namespace, name));
            }
        }
        self.memo.clear();
    }

    /// Drops all records of one kind.
    pub fn forget(&mut self, kind: &Kind) {
        self.tables.remove(kind);
        self.memo.clear();
    }

    /// Exchanges all records of one kind with `other`'s, in constant time.
    pub fn exchange(&mut self, kind: &Kind, other: &mut Facts) {
        let ours = self.tables.remove(kind);
        let theirs = other.tables.remove(kind);
        self.tables
            .extend(theirs.map(|table| (kind.clone(), table)));
        other.tables.extend(ours.map(|table| (kind.clone(), table)));
        self.memo.clear();
        other.memo.clear();
    }

    /// Replaces the records of one kind in one namespace with copies of `other`'s.
    pub fn replace_within(&mut self, kind: &Kind, namespace: &str, other: &Facts) {
        for (name, _) in self.copies_within(kind, namespace) {
            self.set(kind, namespace, &name, None);
        }
        for (name, fact) in other.copies_within(kind, namespace) {
            self.set(kind, namespace, &name, Some(fact));
        }
    }

    fn copies_within(&self, kind: &Kind, namespace: &str) -> Vec<(String, Fact)> {
        let table = self.tables.get(kind);
        table
            .map(|table| table.copies_within(namespace))
            .unwrap_or_default()
    }
}

/// Edits a table. If a clone of the facts shares the table, it is copied first.
fn change(table: &mut Arc<dyn AnyTable>, edit: impl FnOnce(&mut dyn AnyTable)) {
    if Arc::get_mut(table).is_none() {
        *table = table.copy();
    }
    if let Some(own) = Arc::get_mut(table) {
        edit(own);
    }
}

fn as_table<T: Record>(table: &dyn AnyTable) -> Option<&Table<T>> {
    (table as &dyn Any).downcast_ref()
}

trait AnyRecord: Any + Send {
    fn empty_table(&self) -> Arc<dyn AnyTable>;
}

impl<T: Record> AnyRecord for T {
    fn empty_table(&self) -> Arc<dyn AnyTable> {
        Arc::new(Table::<T>::new())
    }
}

trait AnyTable: Any + Send + Sync {
    fn insert(&mut self, namespace: &str, name: &str, record: Box<dyn AnyRecord>);
    fn remove(&mut self, namespace: &str, name: &str);
    fn has(&self, namespace: &str, name: &str) -> bool;
    fn copy(&self) -> Arc<dyn AnyTable>;
    fn copies_within(&self, namespace: &str) -> Vec<(String, Fact)>;
}

impl<T: Record> AnyTable for Table<T> {
    fn insert(&mut self, namespace: &str, name: &str, record: Box<dyn AnyRecord>) {
        // `each_kind_has_one_type_of_record` in `rules::table` tests that this downcast succeeds.
        if let Ok(record) = (record as Box<dyn Any>).downcast() {
            Table::insert(self, namespace, name, *record);
        }
    }

    fn remove(&mut self, namespace: &str, name: &str) {
        Table::remove(self, namespace, name);
    }

    fn has(&self, namespace: &str, name: &str) -> bool {
        self.get(namespace, name).is_some()
    }

    fn copy(&self) -> Arc<dyn AnyTable> {
        Arc::new(self.clone())
    }

    fn copies_within(&self, namespace: &str) -> Vec<(String, Fact)> {
        let copy = |(name, record): (&str, &T)| (name.to_owned(), Fact::new(record.clone()));
        self.within(namespace).map(copy).collect()
    }
}

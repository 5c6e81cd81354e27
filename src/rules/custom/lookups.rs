//! The objects that Rules look up, trimmed to the fields that their expressions read.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::case::Case;
use crate::expression::{Data, FieldMask};
use crate::model::facts::{Facts, Fetch, LookupSource};
use crate::model::work;
use crate::policy::custom::{CustomRule, Lookup, Projection};
use crate::rules::input::Remarks;

/// The objects of one `LookupSource`. `Facts::looked_up` holds one for each source.
#[derive(Clone, Default)]
pub struct LookedUp {
    /// By `namespace/name`. A cluster-scoped object has an empty namespace.
    objects: BTreeMap<String, Data<'static>>,
    /// The field masks of the lookups for which the objects are complete.
    serves: Vec<Arc<FieldMask>>,
    /// No other table has had this number, and it changes whenever the objects do.
    pub(super) version: u64,
    /// Why the objects are not current.
    pub failure: Option<String>,
}

impl LookedUp {
    /// An empty table, which is to hold the fields of a projection.
    pub fn new(projection: &Projection) -> Self {
        Self {
            serves: projection.of_lookups.clone(),
            ..Self::default()
        }
    }

    /// A table that serves no lookup.
    pub fn failed(cause: String) -> Self {
        Self {
            failure: Some(cause),
            ..Self::default()
        }
    }

    /// The table of a source, if anything is known of the source.
    pub fn of<'a>(facts: &'a Facts, source: &LookupSource) -> Option<&'a Self> {
        facts.looked_up(source)
    }

    /// Stores an object, or removes it if it is `None`.
    pub fn set(&mut self, namespace: &str, name: &str, object: Option<Data<'static>>) {
        let key = [namespace, "/", name].concat();
        static NEXT_VERSION: AtomicU64 = AtomicU64::new(1);
        // Most events change only fields that were trimmed away.
        if self.objects.get(&key) != object.as_ref() {
            self.version = NEXT_VERSION.fetch_add(1, Ordering::Relaxed);
        }
        match object {
            Some(object) => self.objects.insert(key, object),
            None => self.objects.remove(&key),
        };
    }

    /// Whether the objects of a projection have been listed, or that has failed.
    pub fn is_settled(&self, projection: &Projection) -> bool {
        let mut wanted = projection.of_lookups.iter();
        self.failure.is_some() || wanted.all(|fields| self.serves.contains(fields))
    }

    /// The objects that a lookup finds for a request, each with its `namespace/name`.
    pub(super) fn found<'a>(
        &'a self,
        lookup: &Lookup,
        case: &Case,
    ) -> Box<dyn Iterator<Item = (&'a String, &'a Data<'static>)> + 'a> {
        if lookup.is_of_all_namespaces {
            return Box::new(self.objects.iter());
        }
        // The resource is either cluster-scoped or namespaced, so one of these has no objects.
        let namespace = lookup.source.namespace.as_deref().unwrap_or(case.home());
        let namespaced = (!namespace.is_empty()).then(|| self.within(namespace));
        Box::new(self.within("").chain(namespaced.into_iter().flatten()))
    }

    /// The object that is checked, if it is in this table, with its `namespace/name`.
    pub(super) fn own(&self, lookup: &Lookup, case: &Case) -> Option<(&String, &Data<'static>)> {
        let (source, own) = (&lookup.source, &case.attributes);
        let is_alike =
            own.group == source.group && own.plurals.iter().any(|it| *it == source.plural);
        let key = is_alike.then(|| format!("{}/{}", case.namespace, own.name))?;
        self.objects.get_key_value(&key)
    }

    /// The object that is checked is left out. An audit and an update would find it, and so would
    /// `check`, but a creation would not.
    fn find(&self, lookup: &Lookup, case: &Case) -> Data<'_> {
        if lookup.is_of_all_namespaces {
            work::count(work::FOR_A_RECORD * self.objects.len() as u64);
        }
        let own_key = self.own(lookup, case).map(|(key, _)| key);
        let others = self
            .found(lookup, case)
            .filter(|(key, _)| own_key != Some(key));
        let mut objects = others.map(|(_, object)| object);
        match lookup.source.name {
            Some(_) => objects.next().unwrap_or(Data::NULL).borrowed(),
            None => Data::list_of(objects),
        }
    }

    fn within(&self, namespace: &str) -> impl Iterator<Item = (&String, &Data<'static>)> + use<'_> {
        // `0` is the character after `/`.
        let (start, end) = (format!("{namespace}/"), format!("{namespace}0"));
        let bounds = (Bound::Included(&*start), Bound::Excluded(&*end));
        self.objects.range::<str, _>(bounds)
    }
}

/// The value of a lookup: a list of objects, or one object or null. If its objects are not known,
/// `remarks` gets what the caller can do about that.
pub(super) fn value<'a>(
    custom: &CustomRule,
    lookup: &Lookup,
    case: &Case,
    facts: &'a Facts,
    remarks: &mut Remarks,
) -> Result<Data<'a>, String> {
    Ok(table(custom, lookup, facts, remarks)?.find(lookup, case))
}

/// The table that answers a lookup. It fails as `value` does.
pub(super) fn table<'a>(
    custom: &CustomRule,
    lookup: &Lookup,
    facts: &'a Facts,
    remarks: &mut Remarks,
) -> Result<&'a LookedUp, String> {
    static NOTHING: LookedUp = LookedUp {
        version: 0,
        objects: BTreeMap::new(),
        serves: Vec::new(),
        failure: None,
    };
    let (name, source) = (&lookup.name, &lookup.source);
    let table = LookedUp::of(facts, source).unwrap_or(&NOTHING);
    if table.serves.contains(&lookup.fields) {
        return Ok(table);
    }
    if let Some(cause) = &table.failure {
        return Err(format!("lookups.{name} is not known: {cause}"));
    }
    if facts.live {
        remarks.needs.push(Fetch::Lookup(source.clone()));
        return Err(format!(
            "lookups.{name} is not known: Plimsoll has not yet listed {source}"
        ));
    }
    remarks
        .empty_lookups
        .push((custom.rule.clone(), source.clone()));
    Ok(&NOTHING)
}

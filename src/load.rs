//! Turns `--policy` files into configuration, and any file's objects into facts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::{Map, json};

use crate::expression::Data;
use crate::manifest::{self, Document, InputError, InputRole, Inputs};
use crate::model::digest::Digest;
use crate::model::facts::Facts;
use crate::model::findings::RuleRef;
use crate::model::json::{FieldError, Path, decode_value};
use crate::model::kind::{Kind, OWN_GROUP};
use crate::model::words::nearest;
use crate::policy::custom::{AdmissionObject, type_mistakes};
use crate::policy::{API_VERSION, Config, Resource};
use crate::rules::custom::lookups::LookedUp;
use crate::rules::custom::presentation;
use crate::rules::own::rule_type;
use crate::rules::table::{self, CATALOG};

/// Plimsoll's own objects, by kind and name.
pub type Resources = BTreeMap<(Kind, String), Resource>;

/// The digest of each of Plimsoll's own objects, by kind and name, as `digest_of` computes it.
pub type Digests = BTreeMap<(Kind, String), Digest>;

/// The configuration and the facts that were loaded from a set of files.
#[derive(Default)]
pub struct Loaded {
    pub resources: Resources,
    pub digests: Digests,
    pub facts: Facts,
    /// Admission policies, their bindings, and the objects that may be their parameters.
    pub admission: Vec<AdmissionObject>,
    pub warnings: Vec<String>,
    /// The Rules that have a type mistake. `warnings` shows the mistakes.
    pub mistaken: Vec<RuleRef>,
}

/// The first document of each kind and name. PodSecurityPolicies in the API that Kubernetes removed
/// are tracked separately, in `legacy`.
#[derive(Default)]
struct FirstSeen<'a> {
    current: BTreeMap<(&'a Kind, &'a str), &'a Document>,
    legacy: BTreeMap<(&'a Kind, &'a str), &'a Document>,
}

impl Loaded {
    /// Reads and loads `--policy` files and folders. `namespace` is the default for objects that
    /// name none.
    pub fn read(paths: &[PathBuf], namespace: &str) -> Result<Self, Vec<InputError>> {
        let inputs = manifest::read(paths, InputRole::Configuration);
        let mut loaded = Self::from_inputs(&inputs, namespace)?;
        loaded.warnings.extend(empty_path_warnings(paths, &inputs));
        Ok(loaded)
    }

    /// Loads documents that are already parsed. On failure it returns every error, including those
    /// already in `inputs`.
    pub fn from_inputs(inputs: &Inputs, namespace: &str) -> Result<Self, Vec<InputError>> {
        let mut loaded = Self::default();
        let mut errors = inputs.errors.clone();
        let mut first_seen = FirstSeen::default();
        let (own, others): (Vec<_>, Vec<_>) =
            inputs.documents.iter().partition(|it| it.kind.is_own());
        for document in &own {
            errors.extend(loaded.add_resource(document, &mut first_seen).err());
        }
        // Plimsoll's own objects are loaded first, because Policies say which custom kinds are
        // workloads.
        let config = loaded.config();
        for &document in &others {
            let added = loaded
                .pass_over_namesake(document)
                .and_then(|()| add_fact(&mut loaded.facts, document, &config, namespace));
            errors.extend(added.err());
        }
        add_looked_up(&mut loaded.facts, &others, &config, namespace);
        (first_seen.current.values()).for_each(|document| loaded.check_types(document));
        loaded.facts.take_as_whole();
        loaded.admission = admission_objects(&others, &loaded.facts, namespace);
        if errors.is_empty() {
            Ok(loaded)
        } else {
            Err(errors)
        }
    }

    fn add_resource<'a>(
        &mut self,
        document: &'a Document,
        first_seen: &mut FirstSeen<'a>,
    ) -> Result<(), InputError> {
        document.refuse_repeated_key()?;
        let parsed = Resource::parse(&document.kind, &document.json, &CATALOG);
        let resource = parsed.map_err(|error| document.error(error))?;
        first_seen.refuse_conflict(document)?;
        if !first_seen.has_successor_of(document) {
            self.warnings.extend(resource.warning());
            let key = (document.kind.clone(), document.name().to_owned());
            let digest = digest_of(&document.kind, &document.json);
            self.digests.insert(key.clone(), digest);
            self.resources.insert(key, resource);
        }
        Ok(())
    }

    /// Warns of the type mistakes in a document that is a Rule. The CRDs must be loaded already.
    fn check_types(&mut self, document: &Document) {
        let key = (document.kind.clone(), document.name().to_owned());
        let Some(Resource::Rule(custom)) = self.resources.get(&key) else {
            return;
        };
        let mistakes = type_mistakes(custom, &|group, plural| {
            self.facts.definition_of(group, plural)
        });
        self.mistaken
            .extend(mistakes.first().map(|_| custom.rule.clone()));
        for mistake in mistakes.into_iter().map(|it| document.error(it)) {
            self.warnings
                .push(rule_type::warning(&mistake, mistake.excerpt.as_deref()));
        }
    }

    /// Warns that another product's policy is ignored. If its API group looks like a typo of
    /// Plimsoll's, that is an error, since one of Plimsoll's own objects would otherwise be
    /// ignored.
    fn pass_over_namesake(&mut self, document: &Document) -> Result<(), InputError> {
        if let Some(product) = convertible_from(&document.kind) {
            let cause = format!(
                "this {} of {} is not Plimsoll's; passed over. \
                 Try plimsoll migrate --from {product}",
                document.kind.name(),
                document.api_version
            );
            let notice = document.error(FieldError::new("apiVersion", cause));
            self.warnings.push(notice.to_string());
            return Ok(());
        }
        let Some(kind) = Kind::named(document.kind.name()).filter(|kind| kind.is_own()) else {
            return Ok(());
        };
        let written = &document.api_version;
        let at_version = |cause| document.error(FieldError::new("apiVersion", cause));
        if may_mean_own_group(document.kind.group()) {
            return Err(at_version(format!(
                "Plimsoll's {kind} is {API_VERSION}, not {written}"
            )));
        }
        let notice = at_version(format!(
            "this {kind} of {written} is not Plimsoll's; passed over"
        ));
        self.warnings.push(notice.to_string());
        Ok(())
    }

    /// Builds the configuration from Plimsoll's own objects among the files.
    pub fn config(&self) -> Config {
        Config::new(self.resources.values())
    }
}

impl<'a> FirstSeen<'a> {
    fn refuse_conflict(&mut self, document: &'a Document) -> Result<(), InputError> {
        let seen = if is_legacy(document) {
            &mut self.legacy
        } else {
            &mut self.current
        };
        let first = seen
            .entry((&document.kind, document.name()))
            .or_insert(document);
        if first.json == document.json {
            return Ok(());
        }
        let place = first.locate(&Path::default());
        let cause = format!(
            "a different {} of this name is at {}:{}",
            document.kind,
            place.source.name,
            place.line()
        );
        Err(document.error(FieldError::new("metadata.name", cause)))
    }

    /// Whether this is a legacy PodSecurityPolicy whose migrated version has been loaded.
    /// `migrate`'s output is often loaded beside the old files, for their RBAC, and the migrated
    /// policy then wins.
    fn has_successor_of(&self, document: &'a Document) -> bool {
        is_legacy(document)
            && self
                .current
                .contains_key(&(&document.kind, document.name()))
    }
}

/// Warns of each `--policy` file or folder that holds no object. It is no error, because the chart
/// passes an empty file when no policy is set.
pub fn empty_path_warnings(paths: &[PathBuf], inputs: &Inputs) -> Vec<String> {
    let files = inputs.documents.iter().map(|it| it.source.path.as_deref());
    let files = BTreeSet::from_iter(files);
    let holds_an_object = |path: &PathBuf| {
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        files.iter().any(|file| match file {
            None => path.as_os_str() == "-",
            Some(file) => {
                file.starts_with(path) || file.canonicalize().is_ok_and(|it| it.starts_with(&real))
            }
        })
    };
    let warning = |path: &PathBuf| {
        let cause = "this --policy path holds no object, so it sets no policy";
        InputError::in_file(&path.display().to_string(), cause).to_string()
    };
    let empty = paths.iter().filter(|path| !holds_an_object(path));
    empty.map(warning).collect()
}

/// A digest of the parts of an object that affect results: its `spec`, and a PodSecurityPolicy's
/// profile annotations. An object has the same digest in a file as in a cluster.
pub fn digest_of(kind: &Kind, json: &str) -> Digest {
    let whole = decode_value(json).unwrap_or_default();
    let mut profiles = Map::new();
    if *kind == Kind::PodSecurityPolicy {
        profiles = whole["metadata"]["annotations"]
            .as_object()
            .cloned()
            .unwrap_or_default();
        profiles.retain(|key, _| key.contains(".security."));
    }
    Digest::of_json(json!([whole["spec"], profiles]))
}

fn admission_objects(
    documents: &[&Document],
    facts: &Facts,
    namespace: &str,
) -> Vec<AdmissionObject> {
    let of_kinds = |is_wanted: &dyn Fn(&Kind) -> bool| {
        let chosen = documents.iter().filter(|it| is_wanted(&it.kind));
        Vec::from_iter(chosen.filter_map(|it| admission_object(it, facts, namespace)))
    };
    let mut objects = of_kinds(&AdmissionObject::is_policy_or_binding);
    let parameter_kinds: Vec<_> = objects
        .iter()
        .filter_map(AdmissionObject::parameter_kind)
        .collect();
    objects.extend(of_kinds(&|kind| parameter_kinds.contains(kind)));
    objects
}

fn admission_object(
    document: &Document,
    facts: &Facts,
    namespace: &str,
) -> Option<AdmissionObject> {
    let kind = match facts.crd_of(&document.kind) {
        Some(definition) => definition.complete(&document.kind),
        None => document.kind.clone(),
    };
    let namespace = document.namespace(&kind, namespace);
    let whole = presentation::of_file(
        decode_value(&document.json).ok()?,
        &kind,
        namespace,
        facts,
        Timestamp::now(),
    );
    Some(AdmissionObject { kind, whole })
}

/// The other product that this kind of policy belongs to, if `migrate` can convert from it.
fn convertible_from(kind: &Kind) -> Option<&'static str> {
    match kind.group() {
        "constraints.gatekeeper.sh" => Some("gatekeeper"),
        group if group.ends_with("kyverno.io") && kind.name().ends_with("Policy") => {
            Some("kyverno")
        }
        _ => None,
    }
}

fn is_legacy(document: &Document) -> bool {
    document.api_version != API_VERSION
}

fn may_mean_own_group(group: &str) -> bool {
    let is_near = |word: &str, own| nearest(word, [own]).is_some_and(|(_, edits)| edits <= 2);
    let names_us = group.split('.').any(|label| is_near(label, "plimsoll"));
    // Every other product's group has a dot.
    names_us || is_near(group, OWN_GROUP) || !group.contains('.')
}

/// Records an object in `facts`, if it has a name and some check needs to know of it.
pub fn add_fact(
    facts: &mut Facts,
    document: &Document,
    config: &Config,
    default_namespace: &str,
) -> Result<(), InputError> {
    if document.name().is_empty() {
        return Ok(());
    }
    let kind = kind_of(document, config);
    let namespace = document.namespace(&kind, default_namespace);
    let fact = table::fact_of(&kind, &document.json, namespace);
    let fact = fact.map_err(|error| document.error(error))?;
    facts.set(&kind, namespace, document.name(), fact);
    Ok(())
}

/// Records the objects among the documents that some Rule looks up. Their CRDs must be in `facts`
/// already.
pub fn add_looked_up(
    facts: &mut Facts,
    documents: &[&Document],
    config: &Config,
    default_namespace: &str,
) {
    for (source, projection) in &config.custom_rules.lookups {
        for document in documents
            .iter()
            .filter(|it| it.kind.group() == source.group)
        {
            let kind = completed_kind(document, config, facts);
            let (namespace, name) = (
                document.namespace(&kind, default_namespace),
                document.name(),
            );
            if !source.is_of(&kind) || !source.has(namespace, name) || name.is_empty() {
                continue;
            }
            let whole = presentation::of_file(
                document.to_value(),
                &kind,
                namespace,
                facts,
                Timestamp::now(),
            );
            if LookedUp::of(facts, source).is_none() {
                *facts.looked_up_mut(source) = LookedUp::new(projection);
            }
            let object = Data::copy_of(&whole, &projection.fields);
            facts
                .looked_up_mut::<LookedUp>(source)
                .set(namespace, name, Some(object));
        }
    }
}

/// The warnings for the type mistakes in a Rule of a cluster, as far as Kubernetes' own schemas
/// show them. The Rule's status also has those that its CRDs show.
pub fn type_warnings(resource: &Resource) -> Vec<String> {
    let Resource::Rule(custom) = resource else {
        return Vec::new();
    };
    let warning = |mistake: FieldError| {
        let place = format!("Rule {:?}: {mistake}", custom.name());
        rule_type::warning(place, mistake.excerpt.as_deref())
    };
    type_mistakes(custom, &|_, _| None)
        .into_iter()
        .map(warning)
        .collect()
}

/// Like `kind_of`, but completed from the kind's CRD if expressions need its plural and scope.
pub fn completed_kind(document: &Document, config: &Config, facts: &Facts) -> Kind {
    let kind = kind_of(document, config);
    let needs_crd = config.has_expressions() && !kind.is_built_in();
    let crd = needs_crd.then(|| facts.crd_of(&kind)).flatten();
    crd.map_or(kind.clone(), |crd| crd.complete(&kind))
}

/// A document's kind, with what Policies declare about it, such as the path of its pod template.
pub fn kind_of(document: &Document, config: &Config) -> Kind {
    let defined = config.define(&document.kind);
    defined.unwrap_or_else(|| document.kind.clone())
}

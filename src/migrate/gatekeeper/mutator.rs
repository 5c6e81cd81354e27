//! Converts one `Assign`, `AssignImage`, `AssignMetadata` or `ModifySet`.

use serde_json::{Value, json};

use super::location::{self, Node, Step};
use super::matching::{Match, matched_kinds, resource_rules};
use super::patches::{Holder, Setter, literal};
use super::setup::Setup;
use crate::manifest::Document;
use crate::migrate::conversion::{Draft, allow_only, is_empty, items, selector, texts};
use crate::migrate::formula::Formula;
use crate::migrate::resources::Kinds;
use crate::model::kind::Kind;
use crate::model::words::unknown;

const KINDS: [&str; 4] = ["Assign", "AssignImage", "AssignMetadata", "ModifySet"];
const WRITES: [&str; 2] = ["CREATE", "UPDATE"];

/// A mutator that Gatekeeper would accept.
pub struct Mutator<'a> {
    pub document: &'a Document,
    pub spec: Value,
    pub steps: Vec<Step>,
    setter: Setter,
    /// The value that the setter reads as `params`.
    params: Value,
}

impl<'a> Mutator<'a> {
    /// Reads a mutator, or says why it cannot be converted.
    pub fn read(document: &'a Document) -> Result<Self, String> {
        let spec = document.to_value()["spec"].take();
        allow_only(&spec, &["applyTo", "location", "match", "parameters"])?;
        let (kind, parameters) = (document.kind.name(), &spec["parameters"]);
        let mut steps = location::steps(&spec["location"], &parameters["pathTests"])?;
        let (setter, params) = match kind {
            "Assign" | "AssignMetadata" => assigned(parameters)?,
            "AssignImage" => (image(parameters)?, Value::Null),
            "ModifySet" => set(parameters)?,
            _ => return Err(unknown("kind", kind, KINDS)),
        };
        let is_field =
            |step: &Step, name: &str| matches!(&step.node, Node::Field(own) if own == name);
        let mistake = match (kind, &mut steps[..]) {
            (
                "AssignMetadata",
                [
                    first,
                    second,
                    last @ Step {
                        node: Node::Field(_),
                        ..
                    },
                ],
            ) if is_field(first, "metadata")
                && (is_field(second, "labels") || is_field(second, "annotations")) =>
            {
                // It never replaces a value.
                last.must_exist = Some(false);
                let value = parameters["assign"].get("value");
                value
                    .is_some_and(|it| !it.is_string())
                    .then_some("its value is not a string")
            }
            ("AssignMetadata", _) => Some("its location is neither a label nor an annotation"),
            (_, [first, ..]) if is_field(first, "metadata") => {
                Some("only AssignMetadata may change metadata")
            }
            (
                _,
                [
                    ..,
                    Step {
                        node: Node::Items(key, wanted),
                        ..
                    },
                ],
            ) => {
                let is_item = kind == "Assign"
                    && wanted
                        .as_ref()
                        .is_some_and(|it| *it == params["value"][&*key]);
                (!is_item).then_some(
                    "its location ends in a list, and its value is not an item with that key",
                )
            }
            (
                _,
                [
                    ..,
                    Step {
                        node: Node::Items(key, _),
                        ..
                    },
                    last,
                ],
            ) => is_field(last, key).then_some("it changes the key of an item"),
            _ => None,
        };
        match mistake {
            Some(mistake) => Err(format!("Gatekeeper would refuse it, since {mistake}")),
            None => Ok(Self {
                document,
                spec,
                steps,
                setter,
                params,
            }),
        }
    }

    /// Whether it changes a label or an annotation.
    pub fn is_of_metadata(&self) -> bool {
        self.document.kind.name() == "AssignMetadata"
    }

    /// Whether it only removes values from a list.
    pub fn prunes(&self) -> bool {
        matches!(self.setter, Setter::Prune(_))
    }

    fn is_of_ephemeral_containers(&self) -> bool {
        let list = Node::Field("ephemeralContainers".to_owned());
        self.steps.get(1).is_some_and(|it| it.node == list)
    }

    /// The kinds to which it applies, each with its operations.
    pub fn targets(&self) -> Vec<(Kinds<'_>, Vec<&str>)> {
        let matched = matched_kinds(&self.spec["match"]);
        if self.is_of_metadata() {
            return matched.into_iter().map(|it| (it, WRITES.into())).collect();
        }
        let mut all = Vec::new();
        for entry in items(&self.spec["applyTo"]) {
            let listed = texts(&entry["operations"]);
            let is_listed =
                |it: &&str| listed.is_empty() || listed.contains(it) || listed.contains(&"*");
            let operations = Vec::from_iter(WRITES.into_iter().filter(is_listed));
            for group in texts(&entry["groups"]) {
                for kind in texts(&entry["kinds"]) {
                    let versions = texts(&entry["versions"]).into_iter();
                    all.extend(versions.map(|version| {
                        (
                            Kinds {
                                group,
                                version,
                                kind,
                            },
                            operations.clone(),
                        )
                    }));
                }
            }
        }
        // In `applyTo`, `*` is no wildcard.
        all.retain(|(it, operations)| {
            ![it.group, it.version, it.kind].contains(&"*")
                && it.may_exist()
                && !operations.is_empty()
                && matched.iter().any(|other| other.overlaps(it))
        });
        all
    }

    /// Drafts the Rule.
    pub fn draft(&self, setup: &Setup) -> Result<Draft, String> {
        let mut draft = Draft {
            name: self.document.name().to_owned(),
            action: "Enforce",
            checks_made_pods: true,
            params: self.params.clone(),
            ..Draft::default()
        };
        let (written, targets) = (&self.spec["match"], self.targets());
        let mut rules = match self.is_of_metadata() {
            true => resource_rules(&matched_kinds(written), &WRITES, setup.crds, &mut draft),
            false => Vec::from_iter(targets.iter().map(|(kinds, operations)| {
                // A Rule for new pods also runs on the few fields that an update can change.
                let is_of_new_pods = (kinds.group, kinds.kind, operations.len()) == ("", "Pod", 2);
                kinds.rule(
                    if is_of_new_pods {
                        &WRITES[..1]
                    } else {
                        operations
                    },
                    setup.crds,
                    &mut draft,
                )
            })),
        };
        let is_pod_update = |(it, operations): &(Kinds, Vec<&str>)| {
            (it.group, it.kind) == ("", "Pod") && operations.contains(&"UPDATE")
        };
        if self.is_of_ephemeral_containers() && targets.iter().any(is_pod_update) {
            rules.push(json!({
                "apiGroups": [""],
                "apiVersions": ["v1"],
                "operations": ["UPDATE"],
                "resources": ["pods/ephemeralcontainers"],
            }));
        }
        if rules.is_empty() {
            return Err("its applyTo and its match have no kind in common, \
                so it changes nothing; applyTo has no wildcards"
                .to_owned());
        }
        let sees_updates = rules
            .iter()
            .any(|it| texts(&it["operations"]).contains(&"UPDATE"));
        let exempt = setup.exempt_namespaces("mutation-webhook");
        Match {
            written,
            exempt,
            object: "object",
        }
        .add_to(&mut draft, rules)?;
        if sees_updates {
            // An objectSelector also matches the labels that an update removes.
            draft.require(
                "labels",
                Formula::is_selected("object", &selector(&written["labelSelector"])?),
            );
        }

        let has_pods = |(it, _): &(Kinds, _)| {
            Kind::BUILT_IN.iter().any(|own| {
                (own.group(), own.name()) == (it.group, it.kind)
                    && own.is_workload()
                    && it.kind != "PodTemplate"
                    || (it.group, it.kind) == ("", "Pod")
            })
        };
        let has_spec =
            self.steps[0].node == Node::Field("spec".to_owned()) && targets.iter().all(has_pods);
        let expression = self.setter.operations(
            &Holder::object(self.is_of_metadata() || has_spec),
            &self.steps,
        );
        let expression =
            expression.ok_or("its path tests can never hold, so it changes nothing")?;
        draft.description = self.spec["location"]
            .as_str()
            .map(|it| format!("Changes {it}."));
        draft.mutations =
            vec![json!({"patchType": "JSONPatch", "jsonPatch": {"expression": expression}})];
        Ok(draft)
    }
}

/// The setter of an `Assign` or an `AssignMetadata`, and its `params`.
fn assigned(parameters: &Value) -> Result<(Setter, Value), String> {
    allow_only(parameters, &["assign", "pathTests"])?;
    let assign = &parameters["assign"];
    if !is_empty(&assign["externalData"]) {
        return Err(
            "its value comes from a provider, and a Rule calls no other service".to_owned(),
        );
    }
    allow_only(assign, &["fromMetadata", "value"])?;
    let (value, params) =
        match (
            assign.get("value"),
            assign["fromMetadata"]["field"].as_str(),
        ) {
            (Some(value @ (Value::Object(_) | Value::Array(_))), None) => {
                ("params.value".to_owned(), json!({"value": value}))
            }
            (Some(scalar), None) if !scalar.is_null() => (literal(scalar), Value::Null),
            (None, Some("name")) => ("object.metadata.?name.orValue('')".to_owned(), Value::Null),
            (None, Some("namespace")) => (
                "object.metadata.?namespace.orValue('')".to_owned(),
                Value::Null,
            ),
            _ => return Err(
                "its assign needs either a value, or fromMetadata with the field name or namespace"
                    .to_owned(),
            ),
        };
    Ok((Setter::Assign(value), params))
}

fn image(parameters: &Value) -> Result<Setter, String> {
    allow_only(
        parameters,
        &["assignDomain", "assignPath", "assignTag", "pathTests"],
    )?;
    let part = |name: &str| {
        parameters[name]
            .as_str()
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
    };
    match [part("assignDomain"), part("assignPath"), part("assignTag")] {
        [None, None, None] => Err("it assigns no part of an image".to_owned()),
        [_, _, Some(tag)] if !tag.starts_with([':', '@']) => {
            Err("its assignTag must start with : or @".to_owned())
        }
        [Some(domain), ..]
            if domain.contains('/') || !domain.contains(['.', ':']) && domain != "localhost" =>
        {
            Err("its assignDomain is not the name of a host".to_owned())
        }
        [domain, path, tag] => Ok(Setter::Image { domain, path, tag }),
    }
}

/// The setter of a `ModifySet`, and its `params`.
fn set(parameters: &Value) -> Result<(Setter, Value), String> {
    allow_only(parameters, &["operation", "pathTests", "values"])?;
    allow_only(&parameters["values"], &["fromList"])?;
    let values = "params.values".to_owned();
    let setter = match parameters["operation"].as_str().unwrap_or("merge") {
        "merge" => Setter::Merge(values),
        "prune" => Setter::Prune(values),
        other => return Err(unknown("operation", other, ["merge", "prune"])),
    };
    Ok((
        setter,
        json!({"values": items(&parameters["values"]["fromList"])}),
    ))
}

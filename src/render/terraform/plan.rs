//! Finds the resources of a plan that create Kubernetes objects.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::configuration::{expressions_of, owner_of_id, without_indexes};
use super::resource::{Converted, Planned};
use super::{managed_fields, schema, typed};
use crate::manifest::origin::BuildOrigin;
use crate::manifest::{Document, InputError, Inputs, Location, Source, Unknown, Unrendered};
use crate::model::json::{AnyValue, Path, patch};
use crate::render::files::{document_of, first_tree, source_of_text};
use crate::render::options::Options;

/// How the types of resources start that run workloads in a cluster, in a way that a plan does not
/// show.
const DEPLOYING: [&str; 13] = [
    "argocd_application",
    "aws_eks_addon",
    "azurerm_arc_kubernetes_cluster_extension",
    "azurerm_kubernetes_cluster_extension",
    "azurerm_kubernetes_flux_configuration",
    "carvel_kapp",
    "flux_bootstrap",
    "helm_release",
    "helmfile_release",
    "k8s_",
    "kubectl_server_side_apply",
    "kustomization_resource",
    "rancher2_app",
];

/// The objects that a plan will leave in a cluster. `None` if the file is no plan. What cannot be
/// checked is added to `inputs`.
pub fn read(source: &Arc<Source>, options: &Options, inputs: &mut Inputs) -> Option<Vec<Document>> {
    let start = source.text.trim_start();
    let head = &start[..start.floor_char_boundary(200)];
    if head.starts_with("{\"@level\"") && !source.walked {
        let cause = "this is the log of plan -json; check what show -json prints for a saved plan";
        inputs.errors.push(InputError::in_file(&source.name, cause));
        return Some(Vec::new());
    }
    let has = |key: &str| start.contains(&format!("\"{key}\""));
    let is_likely =
        head.contains("\"format_version\"") || has("format_version") && has("resource_changes");
    if !start.starts_with('{')
        || !is_likely
        || !has("terraform_version") && !has("resource_changes")
    {
        return None;
    }
    let mut refuse = |cause: &str| {
        inputs.errors.push(InputError::in_file(&source.name, cause));
        Some(Vec::new())
    };
    let plan = match serde_json::from_str(&source.text) {
        Ok(AnyValue(plan)) if plan.get("format_version").is_none() => return None,
        Ok(AnyValue(plan)) => plan,
        Err(error) => return refuse(&format!("this plan is not valid JSON: {error}")),
    };
    if plan["errored"] == true {
        return refuse("planning failed, so this plan is incomplete");
    }
    if plan.get("resource_changes").is_none() && plan.get("planned_values").is_none() {
        let cause = "this is a state and not a plan; give show -json the file that plan -out wrote";
        return if source.walked { None } else { refuse(cause) };
    }

    let expressions = expressions_of(&plan);
    let changes = plan["resource_changes"].as_array().into_iter().flatten();
    let deferred = plan["deferred_changes"].as_array().into_iter().flatten();
    let namespaces = changes.clone().filter_map(|it| {
        let is_namespace = schema::api_of(it["type"].as_str()?)?.1 == "Namespace";
        let name = it["change"]["after"]["metadata"][0]["name"].as_str();
        Some((it["address"].as_str()?, name.filter(|_| is_namespace)?))
    });
    let namespaces = &HashMap::from_iter(namespaces);
    let mut documents = Vec::new();
    for change in changes.chain(deferred.map(|it| &it["resource_change"])) {
        let address = change["address"].as_str().unwrap_or_default();
        let resource = Resource {
            source,
            namespaces,
            address,
            kind: change["type"].as_str().unwrap_or_default(),
            planned: Planned {
                value: &change["change"]["after"],
                unknown: &change["change"]["after_unknown"],
                expression: expressions
                    .get(&without_indexes(address))
                    .unwrap_or(&Value::Null),
            },
        };
        // A resource that is destroyed or forgotten has no value afterwards.
        if change["mode"] != "data" && !resource.planned.value.is_null() {
            documents.extend(resource.read(options, inputs));
        }
    }
    Some(documents)
}

/// One instance of a resource.
struct Resource<'a> {
    source: &'a Source,
    /// The name of each Namespace in the plan, by its address.
    namespaces: &'a HashMap<&'a str, &'a str>,
    address: &'a str,
    /// Its type, such as `kubernetes_pod_v1`.
    kind: &'a str,
    planned: Planned<'a>,
}

impl Resource<'_> {
    fn read(&self, options: &Options, inputs: &mut Inputs) -> Option<Document> {
        let converted = match (self.kind, schema::api_of(self.kind)) {
            (_, Some(api)) => Ok(self.typed(api)),
            ("kubernetes_manifest", _) => Ok(self.manifest()),
            ("kubectl_manifest", _) => self.yaml(),
            _ => {
                self.report_other(options, inputs);
                return None;
            }
        };
        let is_unknown =
            |path: &Path| path.is_root() || *path == "kind".into() || *path == "apiVersion".into();
        if converted
            .as_ref()
            .is_ok_and(|it| it.unknown.iter().any(is_unknown))
        {
            let reason = "its manifest is known only after apply";
            inputs
                .notices
                .push(self.error(&format!("not checked, because {reason}")));
            inputs.unrendered.push(self.unrendered(reason));
            return None;
        }
        let document = converted.and_then(|it| self.document(it));
        document
            .map_err(|cause| inputs.errors.push(self.error(&cause)))
            .ok()
    }

    fn typed(&self, api: (&str, &str)) -> Converted {
        let mut converted = typed::convert(self.planned, api);
        // The `id` of a Namespace is unknown in a plan, but it will be its name.
        let expression = &self.planned.expression["metadata"][0]["namespace"];
        let owner = owner_of_id(expression, self.address, self.kind);
        if let Some(name) = owner.and_then(|it| self.namespaces.get(&*it)) {
            let path = Path::from("metadata.namespace");
            patch::set(&mut converted.object, path.segments(), &(*name).into());
            converted.unknown.retain(|it| *it != path);
        }
        managed_fields::add(&mut converted.object, "HashiCorp", "Update");
        converted
    }

    fn manifest(&self) -> Converted {
        let mut unknown = Vec::new();
        let mut object = self
            .planned
            .get("manifest")
            .copy(&Path::default(), &mut unknown);
        convert_scalars(&mut object, &self.planned.value["object"]);
        let manager = self.planned.value["field_manager"][0]["name"].as_str();
        managed_fields::add(&mut object, manager.unwrap_or("Terraform"), "Apply");
        Converted { object, unknown }
    }

    fn yaml(&self) -> Result<Converted, String> {
        let (body, namespace) = (
            self.planned.get("yaml_body"),
            self.planned.get("override_namespace"),
        );
        let mut converted = Converted::default();
        converted
            .unknown
            .extend(body.is_unknown().then(Path::default));
        let text = source_of_text("", body.value.as_str().unwrap_or_default());
        let parsed = text
            .and_then(|it| first_tree(&it))
            .map_err(|it| format!("yaml_body: {}", it.cause))?;
        converted.object = parsed.map(|it| it.root.to_value()).unwrap_or_default();
        let path = Path::from("metadata.namespace");
        let stated = namespace.copy(&path, &mut converted.unknown);
        if stated.as_str().is_some_and(|it| !it.is_empty()) {
            patch::set(&mut converted.object, path.segments(), &stated);
        }
        Ok(converted)
    }

    fn document(&self, mut converted: Converted) -> Result<Document, String> {
        // Otherwise the object would be checked, and reported, in the default namespace.
        let namespace = Path::from("metadata.namespace");
        if converted.unknown.contains(&namespace) {
            patch::set(
                &mut converted.object,
                namespace.segments(),
                &"(unknown)".into(),
            );
        }
        let mut document = document_of("", &converted.object).map_err(|error| error.cause)?;
        document.origin = Some(BuildOrigin::at(self.location()));
        document.address = Some(self.address.to_owned());
        let unknown = converted.unknown.into_iter().map(|path| Unknown {
            cause: format!("the value of {path} is known only after apply"),
            placeholder: String::new(),
            path,
        });
        document.caveats.unknown = unknown.collect();
        Ok(document)
    }

    /// Shows a resource as not checked if it concerns a cluster. If it runs workloads that is an
    /// error, unless the user chose to go on without what cannot be rendered.
    fn report_other(&self, options: &Options, inputs: &mut Inputs) {
        if DEPLOYING.iter().any(|start| self.kind.starts_with(start)) {
            let reason = "the plan does not show what it deploys";
            if !options.skip_remote && !options.no_render {
                let advice = "check that by itself, and pass --skip-remote";
                inputs
                    .errors
                    .push(self.error(&format!("{reason}; {advice}")));
            }
            inputs.unrendered.push(self.unrendered(reason));
        } else if self.kind.starts_with("kubernetes_") || self.kind.starts_with("kubectl_") {
            inputs
                .unrendered
                .push(self.unrendered("check does not read this type of resource"));
        }
    }

    fn unrendered(&self, reason: &str) -> Unrendered {
        let value = self.planned.value;
        let text = |key| value[key].as_str().or(value["metadata"][0][key].as_str());
        Unrendered {
            location: self.location(),
            kind: self.kind.to_owned(),
            namespace: text("namespace").unwrap_or_default().to_owned(),
            name: text("name").unwrap_or(self.address).to_owned(),
            address: Some(self.address.to_owned()),
            reason: reason.to_owned(),
        }
    }

    fn error(&self, cause: &str) -> InputError {
        InputError::in_file(&self.source.name, format!("{}: {cause}", self.address))
    }

    /// A plan is one line that holds secrets, so a finding shows the address in place of that line.
    fn location(&self) -> Location {
        Location {
            source: Arc::new(self.source.with_text(self.address.to_owned())),
            span: 0..self.address.len(),
        }
    }
}

/// Gives each scalar of a manifest the type that the provider has converted it to in `typed`, such
/// as 80 for "80".
fn convert_scalars(manifest: &mut Value, typed: &Value) {
    match manifest {
        Value::Object(map) => map
            .iter_mut()
            .for_each(|(key, it)| convert_scalars(it, &typed[key])),
        Value::Array(items) => {
            (items.iter_mut().enumerate()).for_each(|(at, it)| convert_scalars(it, &typed[at]))
        }
        // The provider holds a field that may be a number or a text as a text.
        Value::Number(_) if typed.is_string() => {}
        _ if typed.is_null() || typed.is_object() || typed.is_array() => {}
        _ => *manifest = typed.clone(),
    }
}

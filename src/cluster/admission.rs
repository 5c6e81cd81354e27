//! Reads a cluster's ValidatingAdmissionPolicies, with what they depend on.

use kube::Client;

use super::api::list;
use super::discovery::ServedKinds;
use super::error::Error;
use super::raw_object::RawObject;
use crate::model::facts::Facts;
use crate::model::json::decode_value;
use crate::model::kind::Kind;
use crate::model::kind_name::KindName;
use crate::policy::Config;
use crate::policy::custom::AdmissionObject;
use crate::rules::custom::presentation;

/// Lists the cluster's ValidatingAdmissionPolicies, their bindings and their parameters. Appends
/// `from_files`, so that an object in a file replaces the cluster's object.
pub async fn admission_objects(
    client: &Client,
    from_files: Vec<AdmissionObject>,
) -> Result<Vec<AdmissionObject>, Error> {
    let mut objects = Vec::new();
    for kind in AdmissionObject::kinds() {
        objects.extend(all_of(client, &kind).await?);
    }
    let parameter_kinds = objects
        .iter()
        .chain(&from_files)
        .filter_map(AdmissionObject::parameter_kind);
    let mut names: Vec<_> = parameter_kinds.map(|kind| KindName::from(&kind)).collect();
    names.sort();
    names.dedup();

    let unknown = Vec::from_iter(
        names
            .iter()
            .filter(|name| name.built_in().is_none())
            .cloned(),
    );
    let served = ServedKinds::among(client, &unknown).await?;
    for kind in names
        .iter()
        .flat_map(|it| served.named(it, &Config::default()))
    {
        objects.extend(all_of(client, &kind).await?);
    }
    objects.extend(from_files);
    Ok(objects)
}

async fn all_of(client: &Client, kind: &Kind) -> Result<Vec<AdmissionObject>, Error> {
    let mut objects = Vec::new();
    let keep = |object: RawObject| {
        let mut whole = decode_value(object.json()).unwrap_or_default();
        presentation::name_kind(&mut whole, kind);
        let kind = kind.clone();
        objects.push(AdmissionObject { kind, whole });
    };
    list(client, kind, None, keep).await?;
    Ok(objects)
}

/// Adds the cluster's namespaces that `facts` lacks, since bindings select by namespace labels.
pub async fn add_namespaces(client: &Client, facts: &mut Facts) -> Result<(), Error> {
    let kind = &Kind::Namespace;
    let add = |object: RawObject| {
        if facts.namespace(object.name()).is_none() {
            facts.set(kind, "", object.name(), object.fact(kind));
        }
    };
    list(client, kind, None, add).await
}

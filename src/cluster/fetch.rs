//! Reads from the API server what the engine needs for one request.

use std::time::Duration;

use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec,
};
use kube::Client;
use kube::api::{Api, ListParams, PostParams};

use super::api::{api, call};
use super::error::Error;
use super::pages;
use crate::model::kind::Kind;
use crate::model::views::User;
use crate::model::words::{is_dns_label, is_dns_subdomain};

/// Short, because an admission request is waiting.
pub(super) const DEADLINE: Duration = Duration::from_secs(2);

/// The JSON of one object. It lists by name, since `list` is the verb that Plimsoll is granted on
/// the kinds that it reads.
pub(super) async fn object(
    client: &Client,
    kind: &Kind,
    namespace: &str,
    name: &str,
) -> Result<Option<String>, Error> {
    // The namespace comes from a request and goes into a URL. No served kind lacks a plural.
    if kind.plural().is_empty() || !namespace.is_empty() && !is_dns_label(namespace) {
        return Ok(None);
    }
    let objects = api(client, kind, Some(namespace));
    let escaped = name
        .replace('\\', r"\\")
        .replace(',', r"\,")
        .replace('=', r"\=");
    let parameters = ListParams::default().fields(&format!("metadata.name={escaped}"));
    let mut found = None;
    let reading = pages::read(client, &objects, &parameters, |object| found = Some(object));
    match call(|| format!("list {}", kind.resource()), DEADLINE, reading).await {
        Err(error) if error.code() != Some(404) => Err(error),
        _ => Ok(found.map(|object| object.json().to_owned())),
    }
}

/// The JSON of the CRD with this name.
pub(super) async fn crd(client: &Client, name: &str) -> Result<Option<String>, Error> {
    // The name comes from a Rule and goes into a URL.
    if !is_dns_subdomain(name) {
        return Ok(None);
    }
    let crds = api(client, &Kind::crd(), None);
    let found = call(|| format!("read CRD {name}"), DEADLINE, crds.get_opt(name)).await?;
    Ok(found.map(|it| it.json().to_owned()))
}

/// Whether a user may update the status or the finalizers of an owner, as its controller does.
pub(super) async fn may_control(
    client: &Client,
    owner: &Kind,
    name: &str,
    user: &User<'_>,
    namespace: &str,
) -> Result<bool, Error> {
    let reviews: Api<SubjectAccessReview> = Api::all(client.clone());
    let ask = async |plural: &str, subresource: &str| {
        let attributes = ResourceAttributes {
            verb: Some("update".to_owned()),
            group: Some(owner.group().to_owned()),
            resource: Some(plural.to_owned()),
            subresource: Some(subresource.to_owned()),
            name: Some(name.to_owned()),
            namespace: Some(namespace.to_owned()),
            ..Default::default()
        };
        let spec = SubjectAccessReviewSpec {
            user: Some(user.name.to_string()),
            groups: Some(user.groups.to_strings()),
            resource_attributes: Some(attributes),
            ..Default::default()
        };
        let review = SubjectAccessReview {
            spec,
            ..Default::default()
        };
        let response = reviews.create(&PostParams::default(), &review).await?;
        Ok::<_, kube::Error>(response.status.is_some_and(|status| status.allowed))
    };
    let asking = async {
        // An owner reference names no plural, so it may have to be guessed.
        for plural in owner.possible_plurals() {
            if ask(&plural, "status").await? || ask(&plural, "finalizers").await? {
                return Ok(true);
            }
        }
        Ok(false)
    };
    call(|| "review access".to_owned(), DEADLINE, asking).await
}

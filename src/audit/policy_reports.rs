//! `--write-reports`: one PolicyReport for each namespace that has something to report.

use std::collections::BTreeSet;
use std::time::Duration;

use kube::Client;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams};
use serde_json::{Value, json};

use crate::cluster::{self, api, call};
use crate::engine::Effect;
use crate::model::kind::Kind;
use crate::report::{Judged, Report};

const NAME: &str = "plimsoll";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// Far below etcd's limit for one object, since every client that lists reports pays for their size.
const MOST_RESULTS: usize = 500;
const MOST_BYTES: usize = 400 << 10;
const DEADLINE: Duration = Duration::from_secs(30);

/// Also deletes our reports that are stale, unless the scan had gaps and so cannot tell.
pub async fn write_reports(
    client: &Client,
    report: &Report,
    only: Option<&str>,
) -> Result<(), cluster::Error> {
    let reports = |namespace| api(client, Kind::PolicyReport, namespace);
    let ours = ListParams::default()
        .labels(&format!("{MANAGED_BY}={NAME}"))
        .fields(&format!("metadata.name={NAME}"));
    let action = || {
        "list PolicyReports (is their definition, wgpolicyk8s.io/v1alpha2, installed?)".to_owned()
    };
    let existing = call(action, DEADLINE, reports(only).list_metadata(&ours)).await?;
    let mut stale: BTreeSet<_> = existing
        .items
        .into_iter()
        .filter_map(|found| found.metadata.namespace)
        .collect();

    for objects in report
        .objects
        .chunk_by(|left, right| left.namespace == right.namespace)
    {
        let namespace = &*objects[0].namespace;
        let Some(content) = policy_report(objects).filter(|_| !namespace.is_empty()) else {
            continue;
        };
        stale.remove(namespace);
        let action = || format!("write the PolicyReport of {namespace}");
        match call(
            action,
            DEADLINE,
            reports(Some(namespace)).patch(
                NAME,
                &PatchParams::apply(NAME).force(),
                &Patch::Apply(content),
            ),
        )
        .await
        {
            // The namespace was deleted during the scan, or is being deleted.
            Err(error)
                if error.code() == Some(404) || error.to_string().contains("being terminated") => {}
            other => drop(other?),
        }
    }
    for namespace in stale.iter().filter(|_| report.errors.is_empty()) {
        let action = || format!("delete the stale PolicyReport of {namespace}");
        match call(
            action,
            DEADLINE,
            api(client, Kind::PolicyReport, Some(namespace)).delete(NAME, &DeleteParams::default()),
        )
        .await
        {
            Err(error) if error.code() == Some(404) => {}
            other => drop(other?),
        }
    }
    Ok(())
}

fn policy_report(objects: &[Judged]) -> Option<Value> {
    let mut results = Vec::new();
    for object in objects {
        let resources = json!([{"apiVersion": object.api_version, "kind": object.kind, "namespace": object.namespace, "name": object.name}]);
        let result = |rule: &crate::model::rule::Rule,
                      result,
                      severity,
                      message: &str,
                      properties| {
            json!({"source": NAME, "policy": rule.family(), "rule": rule.id, "result": result, "severity": severity, "message": message,
                   "resources": resources, "properties": properties})
        };
        for finding in object.findings.iter().map(|placed| &placed.finding) {
            let (verdict, severity) = match finding.effect {
                Effect::Deny => ("fail", "high"),
                Effect::Warn => ("warn", "medium"),
                Effect::Audit => ("warn", "info"),
                Effect::Patch => continue,
            };
            let violation = &finding.violation;
            let properties = json!({"field": violation.path.to_string(), "fix": violation.fix});
            results.push(result(
                violation.rule,
                verdict,
                severity,
                &violation.message,
                properties,
            ));
        }
        results.extend(object.excused.iter().map(|excused| {
            result(
                excused.rule,
                "skip",
                "info",
                "excused",
                json!({"exception": excused.exception.name}),
            )
        }));
    }
    let count = |verdict: &str| {
        results
            .iter()
            .filter(|result| result["result"] == verdict)
            .count()
    };
    let passed = objects
        .iter()
        .filter(|object| {
            object
                .findings
                .iter()
                .all(|placed| placed.finding.effect == Effect::Patch)
        })
        .count();
    let (summary, total) = (
        json!({"pass": passed, "fail": count("fail"), "warn": count("warn"), "error": 0, "skip": count("skip")}),
        results.len(),
    );

    results.sort_by_key(|result| {
        ["high", "medium", "info"]
            .iter()
            .position(|severity| result["severity"] == *severity)
    });
    let mut bytes = 0;
    let fits = |result: &Value| {
        bytes += result.to_string().len();
        bytes <= MOST_BYTES
    };
    let kept: Vec<_> = results
        .into_iter()
        .take(MOST_RESULTS)
        .take_while(fits)
        .collect();
    let metadata = json!({"name": NAME, "labels": {MANAGED_BY: NAME}, "annotations": {"plimsoll.dev/omitted-results": (total - kept.len()).to_string()}});
    (total > 0).then(|| json!({"apiVersion": Kind::PolicyReport.api_version(), "kind": "PolicyReport", "metadata": metadata, "summary": summary, "results": kept}))
}

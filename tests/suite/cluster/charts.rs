//! `check --cluster` renders charts for that cluster.

use crate::support::Folder;
use crate::support::cluster::Cluster;
use crate::support::repository::{WEB, deployments};

#[test]
fn a_chart_sees_the_version_and_the_apis_of_the_cluster() {
    let cluster = Cluster::take("charts");
    cluster.install_definitions();
    cluster.define("charts.example.com/v1", "Gadget", "Namespaced");
    let version = cluster.kubectl("get --raw /version").json();
    let conditions = [
        format!(
            "eq .Capabilities.KubeVersion.Version {}",
            version["gitVersion"]
        ),
        r#".Capabilities.APIVersions.Has "charts.example.com/v1""#.to_owned(),
        r#".Capabilities.APIVersions.Has "charts.example.com/v1/Gadget""#.to_owned(),
        r#".Capabilities.APIVersions.Has "v1/Service""#.to_owned(),
    ];
    let template = format!(
        "{{{{ if and ({}) }}}}\n{WEB}{{{{ end }}}}",
        conditions.join(") (")
    );
    let folder = Folder::with(&[
        (
            "web/Chart.yaml",
            "{apiVersion: v2, name: web, version: 1.0.0}",
        ),
        ("web/templates/web.yaml", &template),
    ]);
    let arguments = format!(
        "check --cluster --namespace charts --output json {}",
        folder.path("web")
    );
    assert_eq!(
        deployments(&cluster.plimsoll(&arguments, "").json()),
        ["charts/web"]
    );
    folder
        .check("web")
        .failed(2, &["no Kubernetes objects found"]);
}

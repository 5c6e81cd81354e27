//! The defaults of Services and NetworkPolicies.

use serde_json::{Value, json};

use super::fields::{default_all, default_each, each, set_default};
use crate::model::json::patch::remove;

/// Sets the defaults of a Service. Addresses and node ports stay unset, because only a cluster can
/// allocate them.
pub fn service(object: &mut Value) {
    default_all(
        object,
        json!({"spec.type": "ClusterIP", "spec.sessionAffinity": "None"}),
    );
    each(object, "spec", |spec| {
        if spec["selector"] == json!({}) {
            remove(spec, "selector");
        }
        each(spec, "ports", |port| {
            default_all(port, json!({"protocol": "TCP", "targetPort": port["port"]}));
        });
        if spec["sessionAffinity"] == "ClientIP" {
            set_default(spec, "sessionAffinityConfig.clientIP.timeoutSeconds", 10800);
        }
        if spec["type"] != "ExternalName" {
            addressed(spec);
        }
    });
    object["status"] = json!({"loadBalancer": {}});
}

fn addressed(spec: &mut Value) {
    let is_headless_alone = spec["clusterIP"] == "None" && spec["selector"].is_null();
    let (policy, families) = match is_headless_alone {
        true => ("RequireDualStack", json!(["IPv4", "IPv6"])),
        false => ("SingleStack", json!(["IPv4"])),
    };
    let defaults = json!({
        "internalTrafficPolicy": "Cluster",
        "ipFamilyPolicy": policy,
        "ipFamilies": families,
    });
    default_all(spec, defaults);
    if let Some(address) = spec.get("clusterIP") {
        set_default(spec, "clusterIPs", json!([address]));
    }
    if spec["type"] != "ClusterIP" || spec.get("externalIPs").is_some() {
        set_default(spec, "externalTrafficPolicy", "Cluster");
    }
    if spec["type"] == "LoadBalancer" {
        set_default(spec, "allocateLoadBalancerNodePorts", true);
    }
}

/// Sets the defaults of a NetworkPolicy.
pub fn network_policy(object: &mut Value) {
    let types = match object["spec"].get("egress") {
        Some(_) => json!(["Ingress", "Egress"]),
        None => json!(["Ingress"]),
    };
    default_all(
        object,
        json!({"spec.podSelector": {}, "spec.policyTypes": types}),
    );
    for ports in ["spec.ingress.ports", "spec.egress.ports"] {
        default_each(object, ports, || json!({"protocol": "TCP"}));
    }
}

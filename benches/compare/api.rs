//! Writes through the real API server.

use serde_json::{Value, json};

use crate::measure::{quantile, timed};
use crate::requests::typical_pod;
use crate::support::cluster::Cluster;
use crate::support::http::Connection;
use crate::support::objects::{merged, policy};
use crate::{noop, restricted};

const CLIENTS: usize = 4;
const ROUNDS: usize = 9;
const PODS: usize = 400;

/// Creates `count` objects, each given with its collection's path, and returns how many went
/// through in a second.
pub fn create_all(
    cluster: &Cluster,
    count: usize,
    object: impl Fn(usize) -> (String, Value) + Sync,
) -> f64 {
    let config = cluster.kubectl("config view --raw --output json").json();
    let port = config["clusters"][0]["cluster"]["server"]
        .as_str()
        .unwrap()
        .rsplit(':')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    let token = config["users"][0]["user"]["token"].as_str().unwrap();
    let client = |first| {
        let mut connection = Connection::open(port).unwrap();
        for (path, object) in (first..count).step_by(CLIENTS).map(&object) {
            let body = object.to_string();
            let headers = format!(
                "Host: localhost\r\n\
                 Authorization: Bearer {token}\r\n\
                 Content-Type: application/json"
            );
            connection
                .send(
                    format!(
                        "POST {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}",
                        body.len()
                    )
                    .as_bytes(),
                )
                .unwrap();
            let reply = connection.receive().unwrap();
            assert_eq!(reply.status, 201, "{}", reply.body);
        }
    };
    count as f64
        / timed(|| {
            std::thread::scope(|scope| {
                (0..CLIENTS).for_each(|first| drop(scope.spawn(move || client(first))))
            })
        })
        .1
}

pub fn pod_creates(cluster: &Cluster) {
    let unpatching = merged(restricted(), policy(json!({"rules": {"dns": "Skip"}})));
    let noop = noop::start(None);
    let patching = cluster.serve(&[restricted()]);
    let unpatching = cluster.serve(&[unpatching]);
    let targets = [
        ("no-op", noop.port),
        ("Plimsoll, patching each pod", patching.port),
        ("Plimsoll, with nothing to patch", unpatching.port),
    ];
    let pod = merged(
        typical_pod(4),
        json!({"metadata": {"name": null, "generateName": "web-"}}),
    );
    let rate = |port| {
        cluster.register(port);
        create_all(cluster, PODS, |_| {
            ("/api/v1/namespaces/shop/pods".to_owned(), pod.clone())
        })
    };
    let rounds: Vec<_> = (0..ROUNDS)
        .map(|_| targets.map(|(_, port)| rate(port)))
        .collect();
    println!("\n| webhook | pod creates a second | to no-op |\n|---|---|---|");
    for (index, (name, _)) in targets.iter().enumerate() {
        let median = |of: &dyn Fn(&[f64; 3]) -> f64| {
            quantile(&rounds.iter().map(of).collect::<Vec<_>>(), 0.5)
        };
        println!(
            "| {name} | {:.0} | {:.0}% |",
            median(&|round| round[index]),
            median(&|round| 100.0 * round[index] / round[0])
        );
    }
    cluster.unregister();
}

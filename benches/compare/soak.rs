//! Ten minutes of requests, while the policy and the certificate change every two seconds.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::measure::memory;
use crate::requests::typical_pod;
use crate::support::Folder;
use crate::support::http::Connection;
use crate::support::objects::*;
use crate::support::server::{Server, create};

const MINUTES: u64 = 10;
/// Longer than the API server's 90 seconds.
const IDLE: Duration = Duration::from_secs(100);

pub fn run() {
    let folder = Folder::new();
    let renew = || {
        let pair = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        folder.write("tls.key", pair.signing_key.serialize_pem());
        folder.write("tls.crt", pair.cert.pem());
    };
    renew();
    let server = Server::start(&[], &["--no-cluster", "--cert-dir", &folder.path("")]);
    let done = AtomicBool::new(false);
    let good = create(&typical_pod(4)).to_string();
    let bad = create(&pod(privileged())).to_string();
    let client = || {
        let mut answered = 0_u64;
        while !done.load(Ordering::Relaxed) {
            let mut connection = Connection::open(server.port).unwrap();
            for number in 0..100 {
                let (route, body, verdict) = [
                    ("mutate", &good, "JSONPatch"),
                    ("validate", &good, "\"allowed\":true"),
                    ("validate", &bad, "\"allowed\":false"),
                ][number % 3];
                let reply = connection.post(route, body.as_bytes()).unwrap();
                assert!(reply.body.contains(verdict));
                answered += 1;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        answered
    };
    std::thread::scope(|scope| {
        let clients = [scope.spawn(client), scope.spawn(client)];
        let idler = scope.spawn(|| {
            let mut connection = Connection::open(server.port).unwrap();
            connection.post("validate", good.as_bytes()).unwrap();
            std::thread::sleep(IDLE);
            connection.post("validate", good.as_bytes()).is_ok()
        });
        let started = Instant::now();
        let mut changes = 0;
        let mut samples = Vec::new();
        while started.elapsed() < Duration::from_mins(MINUTES) {
            changes += 1;
            renew();
            server.reconfigure(&[
                policy(json!({"dns": {"ndots": changes % 5}})),
                exception(&format!("e{changes}"), json!({"rules": ["pdb"]})),
            ]);
            server.metrics();
            std::thread::sleep(Duration::from_millis(1500));
            if started.elapsed() >= Duration::from_mins(samples.len() as u64 + 1) {
                samples.push(memory(server.process.id(), "VmRSS"));
            }
        }
        done.store(true, Ordering::Relaxed);
        let answered: u64 = clients
            .into_iter()
            .map(|client| client.join().unwrap())
            .sum();
        let reloads = server.log().matches("reloaded the certificate").count();
        println!(
            "{answered} requests, none failed; \
             {changes} policy changes; {reloads} certificate reloads\n\
             MiB after each minute: {samples:.1?}"
        );
        assert!(
            idler.join().unwrap(),
            "an idle connection was closed within {IDLE:?}"
        );
        assert!(samples[samples.len() - 1] < samples[0] * 1.1, "memory grew");
    });
}

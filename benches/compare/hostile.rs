//! What each hostile load costs a replica, and an ordinary pod in another namespace.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::measure::{quantile, timed};
use crate::support::hostile::Load;
use crate::support::http::Connection;
use crate::support::objects::pod;
use crate::support::server::{Server, create};

/// Clients that do not read leave work behind them.
const LINGER: Duration = Duration::from_secs(3);
const BETWEEN_PODS: Duration = Duration::from_millis(5);

pub fn loads() {
    println!(
        "\n| load | clients | MiB with one | with all | ordinary pod: p99, ms | slowest |\n\
         |---|---|---|---|---|---|"
    );
    for load in Load::all() {
        let (alone, _) = run(&load, 1);
        let (together, latencies) = run(&load, load.clients);
        println!(
            "| {} | {} | {alone:.0} | {together:.0} | {:.0} | {:.0} |",
            load.name,
            load.clients,
            quantile(&latencies, 0.99),
            quantile(&latencies, 1.0)
        );
    }
}

/// The peak of a fresh replica's memory, and the milliseconds that ordinary pods took meanwhile.
fn run(load: &Load, clients: usize) -> (f64, Vec<f64>) {
    let server = Server::offline(&load.configuration);
    let ordinary = create(&pod(json!({}))).to_string();
    let mut connection = Connection::open(server.port).unwrap();
    let mut ask = || {
        let (reply, seconds) = timed(|| connection.post("validate", ordinary.as_bytes()));
        assert_eq!(reply.unwrap().status, 200);
        seconds * 1e3
    };
    let mut latencies = vec![ask()];
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            // Real clients have processors of their own. Their threads inherit this.
            rustix::process::nice(19).unwrap();
            let _open = load.apply(&server, clients);
            std::thread::sleep(LINGER);
            is_over.store(true, Ordering::SeqCst);
        });
        while !is_over.load(Ordering::SeqCst) {
            latencies.push(ask());
            std::thread::sleep(BETWEEN_PODS);
        }
    });
    (server.memory("VmHWM"), latencies)
}

//! What each hostile load costs a replica, and an ordinary pod in another namespace.

use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::measure::{quantile, timed};
use crate::support::Process;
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
    let mut sender = Command::new(std::env::current_exe().unwrap());
    sender.args([
        "send",
        load.name,
        &clients.to_string(),
        &server.port.to_string(),
    ]);
    let mut sender = Process(sender.spawn().unwrap());
    while sender.0.try_wait().unwrap().is_none() {
        latencies.push(ask());
        std::thread::sleep(BETWEEN_PODS);
    }
    assert!(sender.0.wait().unwrap().success());
    (server.memory("VmHWM"), latencies)
}

/// In a process of its own and at the lowest priority, since real clients have their own machines.
pub fn send(arguments: &[String]) {
    let [name, clients, port] = arguments else {
        panic!("usage: send LOAD CLIENTS PORT");
    };
    rustix::process::nice(19).unwrap();
    let load = Load::all().into_iter().find(|it| it.name == name).unwrap();
    let _open = load.apply_to(port.parse().unwrap(), clients.parse().unwrap());
    std::thread::sleep(LINGER);
}

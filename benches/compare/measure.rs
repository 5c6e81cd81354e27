//! Load, and what it costs the process that answers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::support::http::Connection;
pub use crate::support::memory;
use crate::support::server::Server;
use crate::support::{Process, children};

const ROUNDS: usize = 15;
const ROUND: Duration = Duration::from_millis(400);
const CONNECTIONS: usize = 4;

pub struct Target {
    name: &'static str,
    pid: u32,
    port: u16,
    route: &'static str,
}

impl Target {
    pub fn of(name: &'static str, server: &Server, route: &'static str) -> Self {
        Self {
            name,
            pid: server.process.id(),
            port: server.port,
            route,
        }
    }
}

/// A server other than Plimsoll.
pub struct Peer {
    pub process: Process,
    pub port: u16,
}

impl Peer {
    /// Returns once it completes a handshake.
    pub fn await_port(process: Process, port: u16) -> Self {
        crate::support::eventually("the peer listens", || Connection::open(port).is_ok());
        Self { process, port }
    }

    pub fn target(&self, name: &'static str, route: &'static str) -> Target {
        Target {
            name,
            pid: self.process.0.id(),
            port: self.port,
            route,
        }
    }
}

/// The result, and the seconds that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), started.elapsed().as_secs_f64())
}

/// Of all threads, in user and kernel mode, with those of the processes that it has started.
pub fn cpu_nanoseconds(pid: u32) -> f64 {
    children(pid)
        .into_iter()
        .chain([pid])
        .map(own_cpu_nanoseconds)
        .sum()
}

fn own_cpu_nanoseconds(pid: u32) -> f64 {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task"))
        .unwrap()
        .flatten();
    threads
        .filter_map(|thread| {
            let statistics = std::fs::read_to_string(thread.path().join("schedstat")).ok()?;
            statistics.split(' ').next()?.parse::<f64>().ok()
        })
        .sum()
}

pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}

/// Of one round, in microseconds.
struct Costs {
    cpu_for_each_request: f64,
    latencies: Vec<f64>,
}

fn round(target: &Target, bodies: &[Vec<u8>]) -> Costs {
    let connections: Vec<_> = (0..CONNECTIONS)
        .map(|_| Connection::open(target.port).unwrap())
        .collect();
    let before = cpu_nanoseconds(target.pid);
    let started = Instant::now();
    let sent = &AtomicUsize::new(0);
    let client = |mut connection: Connection| {
        let mut latencies = Vec::new();
        while started.elapsed() < ROUND {
            let body = &bodies[sent.fetch_add(1, Ordering::Relaxed) % bodies.len()];
            let (reply, seconds) = timed(|| connection.post(target.route, body).unwrap());
            assert_eq!(reply.status, 200, "{}", reply.body);
            latencies.push(seconds * 1e6);
        }
        latencies
    };
    let latencies: Vec<_> = std::thread::scope(|scope| {
        let clients: Vec<_> = connections
            .into_iter()
            .map(|connection| scope.spawn(move || client(connection)))
            .collect();
        clients
            .into_iter()
            .flat_map(|client| client.join().unwrap())
            .collect()
    });
    let cpu = (cpu_nanoseconds(target.pid) - before) / 1e3;
    Costs {
        cpu_for_each_request: cpu / latencies.len() as f64,
        latencies,
    }
}

pub fn compare(title: &str, targets: &[Target], body: &[u8]) {
    compare_on(title, targets, &[body.to_vec()]);
}

/// Interleaves the targets, so that a noisy machine slows all alike. The first round only warms
/// them up. The bodies are sent in turn.
pub fn compare_on(title: &str, targets: &[Target], bodies: &[Vec<u8>]) {
    let rounds: Vec<Vec<_>> = (0..=ROUNDS)
        .map(|_| targets.iter().map(|target| round(target, bodies)).collect())
        .collect();
    let rounds = &rounds[1..];
    println!(
        "\n{title} ({} bytes)\n\n\
         | server | CPU, µs | to {} | p50, µs | p99, µs |\n\
         |---|---|---|---|---|",
        bodies[0].len(),
        targets[0].name
    );
    for (index, target) in targets.iter().enumerate() {
        let median = |of: &dyn Fn(&[Costs]) -> f64| {
            let values: Vec<_> = rounds.iter().map(|round| of(round)).collect();
            quantile(&values, 0.5)
        };
        let cpu = median(&|round| round[index].cpu_for_each_request);
        let ratio =
            median(&|round| round[index].cpu_for_each_request / round[0].cpu_for_each_request);
        let latencies: Vec<_> = rounds
            .iter()
            .flat_map(|round| round[index].latencies.iter().copied())
            .collect();
        println!(
            "| {} | {cpu:.0} | {ratio:.2}x | {:.0} | {:.0} |",
            target.name,
            quantile(&latencies, 0.5),
            quantile(&latencies, 0.99)
        );
    }
}

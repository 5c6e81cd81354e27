//! `check` of many HelmReleases, beside `helm template` for each of them in turn.

use crate::measure::{quantile, timed};
use crate::support::repository::local_release;
use crate::support::{BINARY, Folder, run};

const ROUNDS: usize = 3;

pub fn compare() {
    let (few, many) = (repository(100), repository(1000));
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push([in_turn(&few, 100), check(&few, 100), check(&many, 1000)]);
    }
    let [helm, few, many] = [0, 1, 2].map(|column| {
        let values = Vec::from_iter(rounds.iter().map(|round| round[column]));
        quantile(&values, 0.5)
    });
    println!("\n| HelmReleases | wall time, s | ratio |\n|---|---|---|");
    println!("| 100, helm template in turn | {helm:.2} | |");
    println!("| 100, check | {few:.2} | {:.2}x helm |", few / helm);
    println!("| 1,000, check | {many:.2} | {:.1}x 100 |", many / few);
}

/// Releases of the chart that `helm create` makes, each with values of its own.
fn repository(count: usize) -> Folder {
    let folder = Folder::new();
    folder.shell("mkdir charts; helm create charts/web");
    for number in 0..count {
        let values = format!("{{replicaCount: 2, image: {{tag: v{number}}}}}");
        let release = local_release(&format!("app-{number}"), &format!("values: {values}"));
        folder.write(&format!("apps/{number}/release.yaml"), release);
        folder.write(&format!(".values/{number}.yaml"), values);
    }
    folder
}

fn check(folder: &Folder, count: usize) -> f64 {
    let mut check = folder.isolated(BINARY);
    check
        .env_remove("GOGC")
        .args(["check", "--output=json", "."]);
    let (ran, seconds) = timed(|| run(&mut check, ""));
    assert_eq!(ran.json()["summary"]["workloads"], count);
    seconds
}

fn in_turn(folder: &Folder, count: usize) -> f64 {
    let render = |number| {
        let mut helm = folder.isolated("helm");
        helm.env_remove("GOGC")
            .args(["template", &format!("app-{number}"), "charts/web"]);
        run(helm.arg(format!("--values=.values/{number}.yaml")), "").ok();
    };
    timed(|| (0..count).for_each(render)).1
}

//! Runs every example of the rule reference.

use crate::support::signing::{SAMPLES, trust_flag};
use crate::support::{Folder, repository, run};

#[test]
fn each_bad_example_draws_its_rule_and_each_good_one_does_not() {
    let reference = std::fs::read_to_string(repository("docs/reference/rules.md")).unwrap();
    let next_week = (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(7 * 24)).to_string();
    let folder = Folder::new();
    let entries = reference.split("\n### ").skip(1).collect::<Vec<_>>();
    assert_eq!(
        entries.len(),
        folder.plimsoll("rules", "").ok().lines().count() - 1
    );
    for entry in entries {
        let id = entry.lines().next().unwrap();
        let mut blocks: Vec<_> = entry
            .split("```yaml\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap())
            .collect();
        let good = blocks.pop().unwrap();
        let bad = blocks.pop().unwrap();
        folder.write(
            "policy.yaml",
            blocks.concat().replace("2027-06-30T00:00:00Z", &next_week),
        );
        let draws = |manifest| {
            let mut check = SAMPLES.registry.plimsoll();
            check.args([
                "check",
                "--policy=policy.yaml",
                "--output=json",
                &trust_flag(),
                "-",
            ]);
            let ran = run(check.current_dir(folder.path("")), manifest);
            assert!(
                ran.status < 2 || id == "plimsoll/cannot-judge",
                "{id}: {}",
                ran.stderr
            );
            ran.status == 2
                || ran
                    .stdout
                    .contains(&format!("\"rule\": \"{id}\",\n          \"action\""))
        };
        assert!(draws(bad), "the bad example of {id} passes");
        assert!(!draws(good), "the good example of {id} fails");
    }
}

#[test]
fn an_unknown_rule_names_the_nearest() {
    Folder::new()
        .plimsoll("rules pss/priviliged", "")
        .failed(2, &["did you mean \"pss/privileged\"?"]);
}

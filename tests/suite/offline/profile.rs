//! `--profile`.

use serde_json::json;

use crate::support::objects::*;
use crate::support::{Folder, NONE, check, rules};

#[test]
fn a_profile_sets_the_level_that_no_policy_does() {
    let denied = |configuration: &[_], spec, flags| {
        let results = check(configuration, &[pod(spec)], flags);
        rules(&results[0], "deny").join(" ")
    };
    assert!(denied(&[], json!({}), "--profile restricted").contains("pss/seccomp"));
    assert_eq!(denied(&[], json!({}), "--profile baseline"), "");
    assert_eq!(
        denied(&[], privileged(), "--profile baseline"),
        "pss/privileged"
    );

    let own = policy(json!({"priority": -5, "podSecurity": {"enforce": "baseline"}}));
    let results = check(&[own], &[pod(json!({}))], "--profile restricted");
    assert_eq!(rules(&results[0], "deny"), NONE);
    Folder::new()
        .plimsoll("check --profile strict -", "")
        .failed(2, &["baseline, restricted"]);
}

//! The opening lines that rules' examples share.

macro_rules! pod {
    ($ending:literal) => {
        concat!(
            "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n",
            "  containers:\n    - name: app\n      image: example.com/app:1\n",
            $ending
        )
    };
}

pub const POD: &str = pod!("  ");
pub const CONTAINER: &str = pod!("      ");
pub const BUDGET: &str =
    "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec:\n  ";
pub const WEB_BUDGET: &str = "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec:\n  selector: {matchLabels: {app: web}}\n  ";
pub const CLAIM: &str =
    "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec:\n  ";

/// A Deployment of `app: web` pods, whose `spec` goes on with `$ending`.
macro_rules! web_deployment {
    ($ending:literal) => {
        concat!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n",
            "  selector: {matchLabels: {app: web}}\n  template:\n    metadata: {labels: {app: web}}\n",
            "    spec: {containers: [{name: app, image: example.com/app:1}]}\n  ",
            $ending
        )
    };
}
pub(super) use web_deployment;

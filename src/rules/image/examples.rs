//! The opening lines of the family's examples.

pub const POD: &str = concat!(
    "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n",
    "spec:\n  containers:\n    - name: app\n      ",
);

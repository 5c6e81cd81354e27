//! The opening lines that the examples of several families share.

macro_rules! pod {
    ($indentation:literal) => {
        concat!(
            indoc::indoc! {"
                apiVersion: v1
                kind: Pod
                metadata: {name: web}
                spec:
                  containers:
                    - name: app
                      image: example.com/app:1
            "},
            $indentation
        )
    };
}

pub const POD: &str = pod!("  ");
pub const CONTAINER: &str = pod!("      ");

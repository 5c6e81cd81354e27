//! The project's Rust files.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Each file below a folder of the repository, by its path from that folder.
pub fn below(folder: &str) -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let mut files = Vec::new();
    for entry in WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            files.push((path.strip_prefix(&root).unwrap().to_owned(), text));
        }
    }
    assert!(!files.is_empty(), "{folder} holds no Rust");
    files
}

/// rustfmt breaks neither strings nor comments, and leaves alone a statement that holds a long one.
#[test]
fn no_line_is_past_100_columns() {
    let mut long = Vec::new();
    for folder in ["src", "tests", "benches"] {
        for (path, text) in below(folder) {
            for (index, line) in text.lines().enumerate() {
                if line.chars().count() > 100 {
                    long.push(format!("{folder}/{}:{}", path.display(), index + 1));
                }
            }
        }
    }
    assert_eq!(long, [""; 0]);
}

//! Finds the words that an `import` stands for, in snippets and files.

use std::collections::BTreeMap;

use wildmatch::WildMatch;

use super::fault::Fault;
use super::lexer::{self, Token};
use crate::model::words::nearest;

/// CoreDNS's own limit on imports, and ours on the words that they may bring in.
const MOST_IMPORTS: usize = 1000;
const MOST_WORDS: usize = 200_000;
const MOST_BYTES: usize = 4 << 20;

/// What lies around a Corefile.
#[derive(Clone, Copy, Default)]
pub struct Surroundings<'a> {
    /// The files that it can import, by their paths from its own folder.
    pub files: &'a [(String, String)],
    /// The plugins of a custom build.
    pub extra_plugins: &'a [String],
}

/// What can be imported, and how much has been.
#[derive(Default)]
pub(super) struct Imports<'a> {
    files: &'a [(String, String)],
    snippets: BTreeMap<String, Vec<Token>>,
    spent: Spent,
}

/// Imports, and the words and bytes that they brought in.
#[derive(Default)]
struct Spent {
    imports: usize,
    words: usize,
    bytes: usize,
}

impl Spent {
    fn add_import(&mut self, words: &[Token]) {
        self.imports += 1;
        self.words += words.len();
        self.bytes += words.iter().map(|word| word.text.len()).sum::<usize>();
    }

    fn is_over_a_limit(&self) -> bool {
        self.imports > MOST_IMPORTS || self.words > MOST_WORDS || self.bytes > MOST_BYTES
    }
}

impl<'a> Imports<'a> {
    /// With no snippets yet.
    pub fn new(surroundings: Surroundings<'a>) -> Self {
        Self {
            files: surroundings.files,
            ..Self::default()
        }
    }

    /// Whether a snippet of this name has been defined.
    pub fn has_snippet(&self, name: &str) -> bool {
        self.snippets.contains_key(name)
    }

    /// Makes a snippet known to the imports that follow.
    pub fn define_snippet(&mut self, name: &str, body: Vec<Token>) {
        self.snippets.insert(name.to_owned(), body);
    }

    /// The words of `import TARGET`, or `None` if no snippet or file that we can see matches.
    /// A fault after which parsing can go on is added to `faults`.
    pub fn expand(
        &mut self,
        import: &Token,
        target: &Token,
        faults: &mut Vec<Fault>,
    ) -> Result<Option<Vec<Token>>, Fault> {
        let pattern = target
            .text
            .trim_start_matches("/etc/coredns/")
            .trim_start_matches("./");
        if has_too_many_wildcards(pattern) {
            return Err(Fault::at(
                import,
                "an import pattern may have only one wildcard",
                "use a single *",
            ));
        }

        let words = match self.snippets.get(&target.text) {
            Some(body) => Some(body.clone()),
            None => self.read_files(pattern),
        };
        let must_exist = !pattern.contains(['*', '?']) && !target.is_placeholder();
        if words.is_none() && must_exist {
            faults.push(self.missing(target));
        }

        self.spent.add_import(words.as_deref().unwrap_or_default());
        if self.spent.is_over_a_limit() {
            return Err(Fault::at(
                import,
                format!("imports expand without end at {:?}", target.text),
                "break the cycle of snippets or files that import each other",
            ));
        }
        Ok(words)
    }

    /// The words of every file that matches, or `None` if none does.
    fn read_files(&mut self, pattern: &str) -> Option<Vec<Token>> {
        let glob = WildMatch::new(pattern);
        // In Go, a wildcard never matches a slash.
        let depth = |path: &str| path.matches('/').count();
        let wanted_depth = depth(pattern);

        let mut words: Option<Vec<Token>> = None;
        for (position, (path, text)) in self.files.iter().enumerate() {
            if depth(path) == wanted_depth && glob.matches(path) {
                // Comments bring in no words, but take time to read.
                self.spent.bytes += text.len();
                words
                    .get_or_insert_default()
                    .extend(lexer::tokens(text, Some(position)));
            }
        }
        words
    }

    fn missing(&self, target: &Token) -> Fault {
        let name = &target.text;
        let message = format!("{name:?} is neither a snippet defined above nor a known file");
        let fault = |fix: &str| Fault::at(target, message, fix);

        let snippets = self.snippets.keys().map(String::as_str);
        if let Some((snippet, 1..=2)) = nearest(name, snippets) {
            return fault(&format!("did you mean {snippet:?}?"));
        }
        let looks_like_a_path = name.contains(['/', '.']);
        // A fragment may use a snippet of the Corefile that imports it.
        let is_in_a_fragment = target.file.is_some();
        if looks_like_a_path || is_in_a_fragment {
            return fault("make sure that the pod mounts it").doubtful();
        }
        fault("define the snippet before it is imported")
    }
}

fn has_too_many_wildcards(pattern: &str) -> bool {
    let has_class = pattern.contains('[') && pattern.contains(']');
    pattern.matches('*').count() > 1 || pattern.matches('?').count() > 1 || has_class
}

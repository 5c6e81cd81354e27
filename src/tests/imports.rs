//! Imports point one way: among the top modules, and among the files of each folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree};

use super::sources;

/// A module or an item, from the crate's root.
type Name = Vec<String>;

/// By module, the siblings or the parent that it imports from.
type Graph = BTreeMap<Name, BTreeSet<Name>>;

/// The top modules. Each may import only from the layers after its own.
const LAYERS: [&[&str]; 15] = [
    &["cli"],
    &["serve", "check", "audit", "drain", "suggest", "migrate"],
    &["report"],
    &["certs"],
    &["cluster"],
    &["registry"],
    &["load"],
    &["render"],
    &["manifest"],
    &["engine"],
    &["rules"],
    &["policy"],
    &["rego"],
    &["corefile", "expression"],
    &["model", "flags", "interrupts", "proxy", "turns"],
];

#[test]
fn the_top_modules_keep_to_their_layers() {
    let layer = |module: &str| {
        let found = LAYERS.iter().position(|layer| layer.contains(&module));
        found.unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    for (from, targets) in graph(&product()) {
        for to in targets {
            if let ([from], [to]) = (&from[..], &to[..]) {
                assert!(layer(from) < layer(to), "{from} imports from {to}");
            }
        }
    }
}

#[test]
fn no_files_import_each_other() {
    assert_eq!(in_cycles(&graph(&product())), [""; 0]);
}

#[test]
fn a_cycle_is_seen_whichever_way_it_is_written() {
    let cycles = |one: &str, two: &str| {
        let files = [("a", "mod one; mod two;"), ("a/one", one), ("a/two", two)];
        let parse = |(path, text): (&str, &str)| (module_of(Path::new(path)), text.to_owned());
        in_cycles(&graph(&files.map(parse)))
    };
    assert_eq!(cycles("use super::two::B;", ""), [""; 0]);
    assert_eq!(
        cycles("use super::{two::B};", "fn f() { crate::a::one::g() }"),
        ["a::one", "a::two"]
    );
    assert_eq!(cycles("use super::InParent;", ""), ["a", "a::one"]);
}

/// Each file that is built into the binary, with its text.
fn product() -> Vec<(Name, String)> {
    let files = sources::below("src").into_iter();
    let modules = files.map(|(path, text)| (module_of(&path), text));
    let is_product = |name: &Name| name != &["main"] && !name.contains(&"tests".to_owned());
    modules.filter(|(name, _)| is_product(name)).collect()
}

fn module_of(file: &Path) -> Name {
    let path = file.with_extension("");
    let parts = path.iter().map(|part| part.to_str().unwrap().to_owned());
    parts
        .filter(|part| part != "mod" && part != "lib")
        .collect()
}

fn graph(files: &[(Name, String)]) -> Graph {
    let modules: BTreeSet<_> = files.iter().map(|(name, _)| name.as_slice()).collect();
    let mut graph = Graph::new();
    for (module, text) in files {
        let mut paths = Paths::default();
        paths.visit_file(&syn::parse_file(text).unwrap());
        for target in paths.0.iter().filter_map(|path| resolve(path, module)) {
            let shared = module
                .iter()
                .zip(&target)
                .take_while(|(ours, theirs)| ours == theirs)
                .count();
            let (Some(from), Some(to)) = (module.get(..=shared), target.get(..=shared)) else {
                continue;
            };
            let parent = &module[..shared];
            if modules.contains(to) {
                graph.entry(from.into()).or_default().insert(to.into());
            } else {
                // The item is the parent's, and a parent depends on all its children.
                graph.entry(from.into()).or_default().insert(parent.into());
                graph.entry(parent.into()).or_default().insert(from.into());
            }
        }
    }
    graph
}

/// `None` for a path that stays within the module, or leaves the crate.
fn resolve(path: &[String], module: &[String]) -> Option<Name> {
    if let Some((first, rest)) = path.split_first()
        && first == "crate"
    {
        return Some(rest.into());
    }
    let steps_up = path.iter().take_while(|part| *part == "super").count();
    let ancestor = &module[..module.len().checked_sub(steps_up)?];
    (steps_up > 0).then(|| [ancestor, &path[steps_up..]].concat())
}

fn in_cycles(graph: &Graph) -> Vec<String> {
    let returns = |start: &&Name| {
        let mut seen = BTreeSet::new();
        let mut pending = vec![*start];
        while let Some(module) = pending.pop() {
            let next = graph.get(module).into_iter().flatten();
            pending.extend(next.filter(|next| seen.insert(*next)));
        }
        seen.contains(start)
    };
    graph
        .keys()
        .filter(returns)
        .map(|name| name.join("::"))
        .collect()
}

/// Every path that a file names, outside its tests.
#[derive(Default)]
struct Paths(Vec<Name>);

impl Paths {
    fn add_tree(&mut self, prefix: &[String], tree: &UseTree) {
        let longer = |part: &syn::Ident| [prefix, &[part.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.add_tree(&longer(&path.ident), &path.tree),
            UseTree::Name(name) => self.0.push(longer(&name.ident)),
            UseTree::Rename(rename) => self.0.push(longer(&rename.ident)),
            UseTree::Glob(_) => self.0.push([prefix, &["*".to_owned()]].concat()),
            UseTree::Group(group) => {
                for item in &group.items {
                    self.add_tree(prefix, item);
                }
            }
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(
            path.segments
                .iter()
                .map(|segment| segment.ident.to_string())
                .collect(),
        );
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, module: &ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }
}

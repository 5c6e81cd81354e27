//! Keeps track of which roots are deployed from which others.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::output::Uses;
use super::root::Root;

/// For each root, the roots whose deployers use it.
pub struct Claims<'a> {
    roots: &'a [Root<'a>],
    /// A folder may be both a chart and a kustomization.
    by_path: HashMap<&'a Path, Vec<usize>>,
    claimants: Vec<BTreeSet<usize>>,
}

impl<'a> Claims<'a> {
    /// No root is claimed yet.
    pub fn new(roots: &'a [Root<'a>]) -> Self {
        let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
        for (number, root) in roots.iter().enumerate() {
            by_path.entry(&*root.path).or_default().push(number);
        }
        Self {
            by_path,
            claimants: vec![BTreeSet::new(); roots.len()],
            roots,
        }
    }

    /// Records what a deployer that is reached from the root `claimant` uses.
    pub fn add(&mut self, claimant: usize, uses: &Uses) {
        for &root in uses
            .paths()
            .filter_map(|path| self.by_path.get(&**path))
            .flatten()
        {
            if self.roots[root].is_among(uses) {
                self.claimants[root].insert(claimant);
            }
        }
    }

    /// Whether a root is claimed by another root for which `counts` is true.
    pub fn is_claimed_by(&self, root: usize, counts: impl Fn(usize) -> bool) -> bool {
        self.claimants[root]
            .iter()
            .any(|&it| it != root && counts(it))
    }

    /// Whether a root is deployed by a deployer within itself, as after `flux bootstrap`.
    pub fn claims_itself(&self, root: usize) -> bool {
        self.claimants[root].contains(&root)
    }
}

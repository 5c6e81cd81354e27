//! Lists kinds for a scan, showing its progress and noting what it could not see.

use std::collections::BTreeSet;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kube::Client;

use crate::cluster::{self, Error, RawObject};
use crate::manifest::InputError;
use crate::model::kind::Kind;
use crate::policy::Config;

/// How many objects pass between two redrawings of the count.
const COUNT_EVERY: u64 = 100;

/// A kind to list, and where.
pub(super) struct Listing {
    pub kind: &'static Kind,
    pub is_only_in_coredns_namespaces: bool,
}

pub(super) struct Lister<'a> {
    client: &'a Client,
    /// `None` lists all.
    namespace: Option<&'a str>,
    progress: ProgressBar,
    gaps: Vec<InputError>,
}

impl<'a> Lister<'a> {
    pub fn new(client: &'a Client, namespace: Option<&'a str>) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}");
        let progress = ProgressBar::no_length()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_finish(ProgressFinish::AndClear);
        Self {
            client,
            namespace,
            progress,
            gaps: Vec::new(),
        }
    }

    pub fn expect_lists(&self, count: usize) {
        self.progress.set_length(count as u64);
    }

    pub async fn list(
        &self,
        listing: &Listing,
        config: &Config,
        mut visit: impl FnMut(RawObject),
    ) -> Result<(), Error> {
        self.progress.inc(1);
        let mut count = 0_u64;
        let mut count_and_visit = |object| {
            if count.is_multiple_of(COUNT_EVERY) {
                self.progress
                    .set_message(format!("{}: {count}", listing.kind.plural()));
            }
            count += 1;
            visit(object);
        };
        for namespace in self.namespaces_of(listing, config) {
            let listed = cluster::list(self.client, listing.kind, namespace, &mut count_and_visit);
            // A kind that is not installed has no objects.
            if let Err(error) = listed.await
                && !cluster::is_not_installed(self.client, listing.kind, error.code()).await
            {
                return Err(error);
            }
        }
        Ok(())
    }

    fn namespaces_of<'s>(
        &'s self,
        listing: &Listing,
        config: &'s Config,
    ) -> BTreeSet<Option<&'s str>> {
        if !listing.is_only_in_coredns_namespaces {
            return BTreeSet::from([self.namespace]);
        }
        let is_scanned = |name: &&str| self.namespace.is_none_or(|only| only == *name);
        config
            .coredns_namespaces()
            .filter(is_scanned)
            .map(Some)
            .collect()
    }

    /// A refusal leaves a gap in the report, and gives `None`. Any other failure, such as a lost
    /// connection, ends the scan.
    pub fn unless_refused<T>(
        &mut self,
        what: &str,
        read: Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        match read {
            Err(error) if matches!(error.code(), Some(403 | 404)) => {
                // A kind is listed twice where it is both a fact and judged.
                if self.gaps.iter().all(|gap| gap.file != what) {
                    self.note_gap(what, &format!("not scanned: {error}"));
                }
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    pub fn note_gap(&mut self, what: &str, cause: &str) {
        self.gaps.push(InputError::in_file(what, cause));
    }

    pub fn into_gaps(self) -> Vec<InputError> {
        self.gaps
    }
}

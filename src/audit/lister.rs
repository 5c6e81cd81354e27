//! Lists objects for a scan, shows a progress bar, and records what could not be listed.

use std::collections::BTreeSet;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kube::Client;

use crate::cluster::{self, ApiGroups, Error, RawObject};
use crate::manifest::InputError;
use crate::model::kind::Kind;
use crate::policy::Config;

/// The progress bar's count is updated once for this many objects.
const COUNT_EVERY: u64 = 100;

/// A kind to list, and where.
pub(super) struct Listing {
    pub kind: Kind,
    pub namespaces: NamespaceSet,
}

/// The namespaces in which a kind is listed.
#[derive(Clone, PartialEq)]
pub(super) enum NamespaceSet {
    /// The scanned namespaces in which CoreDNS may run.
    CoreDnsNamespaces,
    Scanned,
    /// Every namespace, even if only one is scanned.
    Cluster,
    /// This namespace, whichever are scanned.
    One(String),
}

/// The result of listing one `Listing`.
#[derive(Default)]
pub(super) struct Listed {
    /// The namespaces that were listed successfully, if the kind was listed by namespace.
    pub namespaces: Vec<String>,
    pub has_gap: bool,
}

/// Lists the objects of one scan, and collects the gaps: the resources that could not be read.
pub(super) struct Lister<'a> {
    pub client: &'a Client,
    /// The namespaces to scan. `None` means all.
    pub only: Option<&'a [String]>,
    pub groups: ApiGroups,
    progress: ProgressBar,
    gaps: Vec<InputError>,
}

impl<'a> Lister<'a> {
    /// A lister for the namespaces in `only`, or for all namespaces.
    pub fn new(client: &'a Client, only: Option<&'a [String]>) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}");
        let progress = ProgressBar::no_length()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_finish(ProgressFinish::AndClear);
        Self {
            client,
            only,
            groups: ApiGroups::default(),
            progress,
            gaps: Vec::new(),
        }
    }

    /// Tells the progress bar how many calls of `list` to expect.
    pub fn expect_lists(&self, count: usize) {
        self.progress.set_length(count as u64);
    }

    /// Calls `visit` for each object of a listing. If the API server refuses a list, the report
    /// gets a gap and the other namespaces are still listed. The same happens after a server
    /// failure for a kind that depends on an add-on's conversion webhook or API server.
    pub async fn list(
        &mut self,
        listing: &Listing,
        config: &Config,
        mut visit: impl FnMut(RawObject),
    ) -> Result<Listed, Error> {
        self.progress.inc(1);
        let kind = &listing.kind;
        let mut listed = Listed::default();
        for namespace in self.namespaces_of(listing, config) {
            let read = self.list_in(kind, namespace.as_deref(), &mut visit).await;
            // Plimsoll's own kinds were read earlier, and a failure to list them was recorded then.
            let is_noted = kind.is_own() && read.is_err();
            let is_listed = match read {
                _ if is_noted => false,
                Err(error) if error.is_server_failure() && !kind.is_of_kubernetes() => {
                    self.note_unscanned(&kind.resource(), &error);
                    false
                }
                read => self.unless_refused(&kind.resource(), read)?.is_some(),
            };
            match is_listed {
                true => listed.namespaces.extend(namespace),
                false => listed.has_gap = true,
            }
        }
        Ok(listed)
    }

    async fn list_in(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        visit: &mut impl FnMut(RawObject),
    ) -> Result<(), Error> {
        let mut count = 0_u64;
        let count_and_visit = |object| {
            if count.is_multiple_of(COUNT_EVERY) {
                self.progress
                    .set_message(format!("{}: {count}", kind.plural()));
            }
            count += 1;
            visit(object);
        };
        let preferred = self
            .groups
            .preferred_version(kind)
            .filter(|_| kind.is_add_on());
        let as_served = &preferred.map_or(kind.clone(), |it| kind.in_version(it));
        let listed = cluster::list(self.client, as_served, namespace, count_and_visit).await;
        // A kind that is not installed has no objects.
        if let Err(error) = listed
            && !cluster::is_not_installed(self.client, as_served, error.code()).await
        {
            return Err(error);
        }
        Ok(())
    }

    fn namespaces_of(&self, listing: &Listing, config: &Config) -> BTreeSet<Option<String>> {
        match (&listing.namespaces, self.only) {
            (NamespaceSet::One(name), _) => return BTreeSet::from([Some(name.clone())]),
            (NamespaceSet::CoreDnsNamespaces, _) => {}
            (NamespaceSet::Scanned, Some(only)) if listing.kind.is_namespaced() => {
                return only.iter().cloned().map(Some).collect();
            }
            _ => return BTreeSet::from([None]),
        }
        let is_scanned = |name: &&str| {
            self.only
                .is_none_or(|only| only.iter().any(|it| it == name))
        };
        config
            .coredns_namespaces()
            .filter(is_scanned)
            .map(|name| Some(name.to_owned()))
            .collect()
    }

    /// Turns a refusal (403 or 404) into `None` and a gap in the report. Any other failure, such as
    /// a lost connection, ends the scan.
    pub fn unless_refused<T>(
        &mut self,
        what: &str,
        read: Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        match read {
            Err(error) if error.is_refusal() => {
                self.note_unscanned(what, &error);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// Records a gap only once, although a kind that is both a fact and checked is listed twice.
    fn note_unscanned(&mut self, what: &str, error: &Error) {
        let cause = format!("not scanned: {error}");
        let is_noted = |gap: &InputError| gap.file == what && gap.cause == cause;
        if !self.gaps.iter().any(is_noted) {
            self.note_gap(what, &cause);
        }
    }

    /// Records that `what` could not be scanned, and why.
    pub fn note_gap(&mut self, what: &str, cause: &str) {
        self.gaps.push(InputError::in_file(what, cause));
    }

    /// Returns the recorded gaps, which become errors in the report.
    pub fn into_gaps(self) -> Vec<InputError> {
        self.gaps
    }
}

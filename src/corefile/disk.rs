//! What CoreDNS's container has on disk, as far as is known.

use std::sync::Arc;

use super::fault::{Doubt, Fault};

/// What the image or the kubelet provides, or may.
const PROVIDED: [&str; 7] = [
    "/etc/resolv.conf",
    "/etc/hosts",
    "/etc/ssl",
    "/run/secrets",
    "/var/run/secrets",
    "/proc",
    "/dev",
];

/// The files around a Corefile. All paths are absolute, with no `.`, `..` or final slash.
#[derive(Clone, Debug, Default)]
pub struct Disk {
    /// The path of the Corefile itself.
    pub corefile: String,
    pub files: Vec<File>,
    pub mounts: Vec<Mount>,
    /// Where the keys that a volume's `items` leave out would be.
    pub unlisted: Vec<String>,
    /// Whether the image is known to hold no configuration, so that there is only what is mounted.
    pub is_bare: bool,
}

#[derive(Clone, Debug)]
pub struct File {
    pub path: String,
    pub text: Arc<str>,
}

/// A volume's place in the container.
#[derive(Clone, Debug)]
pub struct Mount {
    pub path: String,
    /// Whether it is a ConfigMap whose files are all among `Disk::files`.
    pub is_seen: bool,
}

/// What is known of a path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presence {
    /// It is a file that we can see, or on a volume that we cannot see into.
    Likely,
    Absent,
    Unknown,
}

impl Disk {
    /// A relative path depends on the image's working folder, so it is never known.
    pub(super) fn presence(&self, path: &str) -> Presence {
        if !path.starts_with('/') {
            return Presence::Unknown;
        }
        let path = resolve("/", path);
        let is_file = self.files.iter().any(|file| file.path == path);
        if is_file || PROVIDED.iter().any(|provided| is_within(&path, provided)) {
            return Presence::Likely;
        }
        match self.mount_of(&path) {
            Some(Mount { is_seen: false, .. }) => Presence::Likely,
            Some(_) => Presence::Absent,
            None if self.is_bare => Presence::Absent,
            None => Presence::Unknown,
        }
    }

    /// Whether the container is sure to have nothing at this path.
    pub fn lacks(&self, path: &str) -> bool {
        self.presence(path) == Presence::Absent
    }

    /// Weighs the fault of a file that is not there. It is certain only if the file belongs beside
    /// the Corefile, in a ConfigMap that lacks it.
    pub(super) fn missing_file(&self, path: &str, mut fault: Fault) -> Fault {
        if !path.starts_with('/') {
            return fault.unless(Doubt::UnseenFile);
        }
        let path = resolve("/", path);
        // The workload may be the next thing to be written.
        if self.unlisted.contains(&path) {
            fault.fix = "list its key in the items of the pod's volume".to_owned();
            return fault.unless(Doubt::UnseenFile);
        }
        let folder = folder_of(&self.corefile);
        let mount = self.mount_of(folder);
        let is_seen = mount.is_some_and(|mount| mount.is_seen && mount.path == folder);
        let is_certain = is_seen && folder_of(&path) == folder;
        fault.unless((!is_certain).then_some(Doubt::UnseenFile))
    }

    /// The innermost volume that holds a path.
    pub(super) fn mount_of(&self, path: &str) -> Option<&Mount> {
        self.mounts
            .iter()
            .filter(|mount| is_within(path, &mount.path))
            .max_by_key(|mount| mount.path.len())
    }

    /// The path of an imported file, or with `None` of the Corefile.
    pub(super) fn path_of(&self, file: Option<usize>) -> &str {
        let imported = file.and_then(|position| self.files.get(position));
        imported.map_or(&self.corefile, |file| &file.path)
    }
}

/// The absolute path that `path` names from within `folder`.
pub fn resolve(folder: &str, path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}

pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn is_within(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

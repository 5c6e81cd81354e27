//! Corefiles that a distribution writes, and whose users therefore cannot follow advice.

use crate::corefile::Corefile;
use crate::model::views::Metadata;

/// Whether something will put the ConfigMap back if it is edited.
pub fn is_put_back(metadata: &Metadata) -> bool {
    let by_aks = metadata.label("addonmanager.kubernetes.io/mode") == Some("Reconcile");
    let by_gardener = metadata
        .label("resources.gardener.cloud/managed-by")
        .is_some();
    let by_k3s = metadata.label("objectset.rio.cattle.io/hash").is_some();
    by_aks || by_gardener || by_k3s || metadata.has_controller()
}

/// OpenShift's operator offers no way to add a plugin. Its Corefile is known by the block for
/// `hostname.bind`.
pub fn is_openshifts(corefile: &Corefile) -> bool {
    let mut zones = corefile.blocks.iter().flat_map(|block| &block.zones);
    zones.any(|zone| zone.name == "hostname.bind." && zone.port == 5353)
}

/// AKS, k3s and Gardener let users add plugins in fragments, but not change those that are there.
pub fn takes_only_additions(corefile: &Corefile) -> bool {
    let mut files = corefile.plugins("hosts").flat_map(|it| it.arguments());
    let has_k3s_hosts = files.any(|file| file.text == "/etc/coredns/NodeHosts");
    has_k3s_hosts || corefile.main_block().is_some_and(|it| it.imports_pattern)
}

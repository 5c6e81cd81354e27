# Both hooks check whole folders, and not only the changed files, because the result for a PDB depends on its workload's file.
# A commit should not need the network, so remote sources are shown as not checked unless args has --allow-remote.
- id: plimsoll
  name: plimsoll check
  description: Builds Plimsoll with the newest versions of its dependencies. Prefer plimsoll-system.
  language: rust
  language_version: 1.95.0
  entry: plimsoll check --skip-remote
  args: [.]
  files: (\.(ya?ml|json|tpl|tgz|env)|Kustomization|\.sourceignore|Chart\.lock|Corefile)$
  pass_filenames: false
- id: plimsoll-system
  name: plimsoll check
  description: Checks Kubernetes manifests with the plimsoll on PATH. Set args to your policy and folders.
  language: system
  entry: plimsoll check --skip-remote
  args: [.]
  files: (\.(ya?ml|json|tpl|tgz|env)|Kustomization|\.sourceignore|Chart\.lock|Corefile)$
  pass_filenames: false

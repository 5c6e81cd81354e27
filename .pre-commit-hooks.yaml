# Both judge whole folders, and not just the changed files, because a budget's verdict depends on its workload's file.
- id: plimsoll
  name: plimsoll check
  description: Judges Kubernetes manifests. Set args to your policy and folders.
  language: rust
  entry: plimsoll check
  args: [.]
  files: (\.(ya?ml|json|tpl|tgz|env)|Kustomization|Chart\.lock|Corefile)$
  pass_filenames: false
- id: plimsoll-system
  name: plimsoll check
  description: The same, with a plimsoll that is already on PATH.
  language: system
  entry: plimsoll check
  args: [.]
  files: (\.(ya?ml|json|tpl|tgz|env)|Kustomization|Chart\.lock|Corefile)$
  pass_filenames: false

name: Plimsoll check
description: Checks Kubernetes manifests, kustomizations, charts and what Flux or Argo CD deploys, and reports to code scanning.
branding: {icon: anchor, color: blue}

inputs:
  paths:
    description: The files and folders to check, one on each line.
    default: .
  policy:
    description: Files and folders of Policies, Rules and Exceptions, one on each line.
    default: ""
  flags:
    description: More flags for plimsoll check, one on each line. Put = between a flag and its value, as in --fail-on=warn. Remote charts need --allow-remote.
    default: ""
  sarif:
    description: Where to write the report.
    default: plimsoll.sarif
  upload:
    description: Whether to send the report to code scanning, which needs the permission security-events write.
    default: "true"
  category:
    description: The report's category in code scanning. Each use of the action in one workflow needs its own.
    default: plimsoll
  binary:
    description: The path of a plimsoll binary to run. By default, the release that this action belongs to is downloaded.
    default: ""

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        POLICY: ${{ inputs.policy }}
        FLAGS: ${{ inputs.flags }}
        SARIF: ${{ inputs.sarif }}
        BINARY: ${{ inputs.binary }}
        REPOSITORY: ${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
    - if: inputs.upload == 'true' && steps.check.outputs.reported == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ inputs.sarif }}
        category: ${{ inputs.category }}
    - shell: bash
      env:
        STATUS: ${{ steps.check.outputs.status }}
      run: exit "$STATUS"

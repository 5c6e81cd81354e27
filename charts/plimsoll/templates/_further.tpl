{{/* Whether Plimsoll fills in the two further entries: "true", or nothing. */}}
{{- define "plimsoll.fills" -}}
{{- $webhook := .Values.webhook }}
{{- if kindIs "bool" $webhook.fillRules }}
{{- if and $webhook.fillRules $webhook.extraRules }}
{{- fail "webhook.fillRules would overwrite webhook.extraRules; set only one" }}
{{- end }}
{{- if $webhook.fillRules }}true{{ end }}
{{- else if and (eq .Values.certificate.source "self") (not $webhook.extraRules) }}true
{{- end }}
{{- end }}

{{/* How Plimsoll learns of these values. Filling in, without Secrets, needs none. */}}
{{- define "plimsoll.furtherAnnotations" -}}
{{- if not (include "plimsoll.fills" .) }}
plimsoll.dev/fill-rules: "false"
{{- end }}
{{- if .Values.webhook.allowSecrets }}
plimsoll.dev/allow-secrets: "true"
{{- end }}
{{- end }}

{{/* The control plane writes these in order to start, or sends them to no webhook at all. */}}
{{- define "plimsoll.neverSent" -}}
apiservices bindings csinodes certificatesigningrequests events flowschemas ipaddresses leases leasecandidates
localsubjectaccessreviews mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations
nodes prioritylevelconfigurations selfsubjectaccessreviews selfsubjectreviews selfsubjectrulesreviews servicecidrs
subjectaccessreviews tokenreviews validatingadmissionpolicies validatingadmissionpolicybindings
validatingwebhookconfigurations
{{- end }}

{{/* webhook.extraRules as one rule for each resource, by entry. */}}
{{- define "plimsoll.extraRules" -}}
{{- $never := include "plimsoll.neverSent" . | replace "\n" " " | splitList " " }}
{{- $guarded := list "services" "ingresses" "httproutes" "roles" "rolebindings" "pods" "pods/resize" }}
{{- $byEntry := dict "security" list "advice" list }}
{{- range $rule := .Values.webhook.extraRules }}
{{- $isOfKubernetes := false }}
{{- range .apiGroups }}
{{- if contains "*" . }}{{ fail "webhook.extraRules cannot hold *; name each group" }}{{ end }}
{{- if or (not (contains "." .)) (hasSuffix ".k8s.io" .) }}{{ $isOfKubernetes = true }}{{ end }}
{{- end }}
{{- range $resource := .resources }}
{{- $plural := splitList "/" $resource | first }}
{{- if contains "*" $resource }}
{{- fail "webhook.extraRules cannot hold *; name each resource" }}
{{- else if and $isOfKubernetes (has $plural $never) }}
{{- fail (printf "webhook.extraRules cannot hold %s, which the control plane depends on" $plural) }}
{{- else if and $isOfKubernetes (eq $plural "secrets") (not $.Values.webhook.allowSecrets) }}
{{- fail "webhook.extraRules can hold secrets only with webhook.allowSecrets" }}
{{- end }}
{{- $isConnection := has $resource (list "pods/attach" "pods/exec" "pods/portforward") }}
{{- $isGuarded := or $rule.failClosed (and $isOfKubernetes (or $isConnection (has $resource $guarded))) }}
{{- $entry := ternary "security" "advice" (not (not $isGuarded)) }}
{{- $one := merge (dict "resources" (list $resource)) $rule (dict "scope" "*") }}
{{- if eq $plural "pods" }}{{ $_ := set $one "operations" (list (ternary "CONNECT" "UPDATE" $isConnection)) }}{{ end }}
{{- $_ := set $byEntry $entry (append (get $byEntry $entry) $one) }}
{{- end }}
{{- end }}
{{- toJson $byEntry }}
{{- end }}

{{/*
The entries for the kinds that only some Policy needs. Neither is sent the control plane's own requests, nor an update
of finalizers alone. The one that fails closed is not sent a pod's new labels.
*/}}
{{- define "plimsoll.furtherEntries" -}}
{{- $extra := include "plimsoll.extraRules" . | fromJson }}
{{- $outsider := `!(request.userInfo.?username.orValue('') in [
    'system:apiserver', 'system:cloud-controller-manager', 'system:kube-controller-manager', 'system:kube-scheduler'])
  && !(request.userInfo.?username.orValue('').startsWith('system:node:')
    && 'system:nodes' in request.userInfo.?groups.orValue([]))
  && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:')
    && request.userInfo.username.split(':')[3] in [
    'attachdetach-controller', 'bootstrap-signer', 'clusterrole-aggregation-controller', 'cronjob-controller',
    'daemon-set-controller', 'deployment-controller', 'endpoint-controller', 'endpointslice-controller',
    'endpointslicemirroring-controller', 'ephemeral-volume-controller', 'expand-controller',
    'generic-garbage-collector', 'horizontal-pod-autoscaler', 'job-controller',
    'legacy-service-account-token-cleaner', 'namespace-controller', 'persistent-volume-binder',
    'pv-protection-controller', 'pvc-protection-controller', 'replicaset-controller', 'replication-controller',
    'resource-claim-controller', 'root-ca-cert-publisher', 'service-account-controller', 'service-controller',
    'statefulset-controller'])` }}
{{- $relabelled := `['labels', 'annotations'].exists(field, object.metadata[?field] != oldObject.metadata[?field])` }}
{{- $edited := `[object, oldObject].exists(o,
  o.exists(field, !(field in ['metadata', 'status']) && object[?field] != oldObject[?field]))` }}
{{- $isPod := `request.resource.group == '' && request.resource.resource == 'pods'` }}
{{- $regrown := `request.?subResource.orValue('') == 'resize' || object.spec.?tolerations != oldObject.spec.?tolerations` }}
{{- $security := printf `oldObject == null || (%s ? %s : %s || %s)` $isPod $regrown $relabelled $edited }}
{{- $advice := printf `oldObject == null || %s || %s` $relabelled $edited }}
{{- range $name, $changed := dict "security" $security "advice" $advice }}
- name: {{ $name }}
  closed: {{ eq $name "security" }}
  rules: {{ get $extra $name | toJson }}
  who: {{ regexReplaceAll "\\s+" $outsider " " | quote }}
  when: {{ regexReplaceAll "\\s+" $changed " " | quote }}
{{- end }}
{{- end }}

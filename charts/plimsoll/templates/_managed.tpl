{{/* Whether Plimsoll writes the rules of the managed webhooks: "true", or nothing. */}}
{{- define "plimsoll.managesRules" -}}
{{- $webhook := .Values.webhook }}
{{- if kindIs "bool" $webhook.fillRules }}
{{- if and $webhook.fillRules $webhook.extraRules }}
{{- fail "webhook.fillRules would overwrite webhook.extraRules; set only one" }}
{{- end }}
{{- if $webhook.fillRules }}true{{ end }}
{{- else if and (eq .Values.certificate.source "self") (not $webhook.extraRules) }}true
{{- end }}
{{- end }}

{{/* How the replicas, audit and check --cluster learn of these values. The defaults need none. */}}
{{- define "plimsoll.settingAnnotations" -}}
{{- if not (include "plimsoll.managesRules" .) }}
plimsoll.dev/fill-rules: "false"
{{- end }}
{{- if .Values.webhook.allowSecrets }}
plimsoll.dev/allow-secrets: "true"
{{- end }}
{{- if not .Values.webhook.mutatePods }}
plimsoll.dev/mutate-pods: "false"
{{- end }}
{{- end }}

{{/* webhook.extraRules as one rule for each resource, by webhook. */}}
{{- define "plimsoll.extraRules" -}}
{{- $lists := .Files.Get "files/lists.yaml" | fromYaml }}
{{- $byWebhook := dict "security" list "pod-tolerations" list "advice" list "mutate-security" list "mutate-pod-updates" list "mutate-advice" list }}
{{- range $rule := .Values.webhook.extraRules }}
{{- $isOfKubernetes := false }}
{{- range .apiGroups }}
{{- if contains "*" . }}{{ fail "webhook.extraRules cannot hold *; name each group" }}{{ end }}
{{- if or (not (contains "." .)) (hasSuffix ".k8s.io" .) (eq . "gateway.networking.x-k8s.io") }}{{ $isOfKubernetes = true }}{{ end }}
{{- end }}
{{- range $resource := .resources }}
{{- $plural := splitList "/" $resource | first }}
{{- if contains "*" $resource }}
{{- fail "webhook.extraRules cannot hold *; name each resource" }}
{{- else if and $isOfKubernetes (has $plural $lists.neverSent) }}
{{- fail (printf "webhook.extraRules cannot hold %s, which the control plane depends on" $plural) }}
{{- else if and $isOfKubernetes (eq $plural "secrets") (not $.Values.webhook.allowSecrets) }}
{{- fail "webhook.extraRules can hold secrets only with webhook.allowSecrets" }}
{{- end }}
{{- $isConnection := has $resource (list "pods/attach" "pods/exec" "pods/portforward") }}
{{- $isGuarded := or $rule.failClosed (and $isOfKubernetes (or $isConnection (has $resource $lists.failClosed))) }}
{{- $webhook := ternary "security" "advice" (not (not $isGuarded)) }}
{{- $one := merge (dict "resources" (list $resource)) $rule (dict "scope" "*") }}
{{- if eq $plural "pods" }}
{{- $deletion := ternary (list "DELETE") list (and (eq $resource "pods") (has "DELETE" ($rule.operations | default list))) }}
{{- $_ := set $one "operations" (prepend $deletion (ternary "CONNECT" "UPDATE" $isConnection)) }}
{{- end }}
{{- if and (eq $resource "pods") (not $isGuarded) }}
{{- $_ := set $byWebhook "pod-tolerations" (append (get $byWebhook "pod-tolerations") $one) }}
{{- end }}
{{- $_ := set $byWebhook $webhook (append (get $byWebhook $webhook) $one) }}
{{- if and $rule.mutate (eq $resource $plural) }}
{{- /* The fixed webhooks get every new pod and PVC. */}}
{{- $isFixed := and $isOfKubernetes (has $plural (list "pods" "persistentvolumeclaims")) }}
{{- $mutated := merge (ternary (dict "operations" (list "UPDATE")) dict $isFixed) $one }}
{{- $mutating := printf "mutate-%s" $webhook }}
{{- $_ := set $byWebhook $mutating (append (get $byWebhook $mutating) $mutated) }}
{{- end }}
{{- /* A write to one of these subresources changes the object too. */}}
{{- if and (eq $resource $plural) (or (not $one.operations) (has "UPDATE" $one.operations) (has "*" $one.operations)) }}
{{- $paths := list (printf "%s/status" $plural) (printf "%s/%s" $plural (ternary "finalize" "scale" (eq $plural "namespaces"))) }}
{{- $_ := set $byWebhook $webhook (append (get $byWebhook $webhook) (merge (dict "resources" $paths "operations" (list "UPDATE")) $one)) }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson $byWebhook }}
{{- end }}

{{/* A condition that is true unless Kubernetes itself makes the request: a node, the scheduler or a controller. */}}
{{- define "plimsoll.notControlPlane" -}}
{{- $lists := .Files.Get "files/lists.yaml" | fromYaml }}
{{- $outsider := printf `!(request.userInfo.?username.orValue('') in ['%s'])
  && !(request.userInfo.?username.orValue('').startsWith('system:node:')
    && 'system:nodes' in request.userInfo.?groups.orValue([]))
  && !(request.userInfo.?username.orValue('').startsWith('system:serviceaccount:kube-system:')
    && request.userInfo.username.split(':')[3] in ['%s'])`
  (join "', '" $lists.controlPlaneUsers) (join "', '" $lists.controlPlaneAccounts) }}
{{- regexReplaceAll "\\s+" $outsider " " }}
{{- end }}

{{/*
The managed webhooks by route, for the kinds that only some Policy or Rule needs. Of the control plane's own requests, they get only the
creation of an object from a user's template. They get no update that only removes finalizers, and a write to /status
only if it changes the metadata.
*/}}
{{- define "plimsoll.managedWebhooks" -}}
{{- $extra := include "plimsoll.extraRules" . | fromJson }}
{{- $lists := .Files.Get "files/lists.yaml" | fromYaml }}
{{- $fromTemplate := printf `request.operation == 'CREATE'
  && (request.resource.group + '/' + request.resource.resource) in ['%s']` (join "', '" $lists.createdFromTemplates) }}
{{- $who := printf "%s || %s" (include "plimsoll.notControlPlane" .) $fromTemplate }}
{{- $changed := `oldObject == null || object == null
  || ['labels', 'annotations', 'ownerReferences', 'generateName'].exists(field,
    object.metadata[?field] != oldObject.metadata[?field])
  || object.metadata.?finalizers != oldObject.metadata.?finalizers
    && (size(object.metadata.?finalizers.orValue([])) > 100
      || !sets.contains(oldObject.metadata.?finalizers.orValue([]), object.metadata.?finalizers.orValue([])))
  || !(request.?subResource.orValue('') in ['status', 'finalize'])
    && [object, oldObject].exists(o, o.exists(field, field != 'metadata' && object[?field] != oldObject[?field]))` }}
{{- $tolerations := `object != null && object.spec.?tolerations != oldObject.spec.?tolerations` }}
{{- $closed := dict "security" true "pod-tolerations" true "pod-updates" (not (include "plimsoll.outageLevel" .)) }}
{{- range $route, $webhooks := dict
  "validate" (dict "security" $changed "pod-tolerations" $tolerations "advice" $changed)
  "mutate" (dict "security" $changed "pod-updates" "object.spec != oldObject.spec" "advice" $changed) }}
{{ $route }}:
  {{- range $name, $when := $webhooks }}
  - name: {{ $name }}
    closed: {{ get $closed $name | default false }}
    rules: {{ get $extra (printf "%s%s" (ternary "mutate-" "" (eq $route "mutate")) $name) | toJson }}
    who: {{ regexReplaceAll "\\s+" $who " " | quote }}
    when: {{ regexReplaceAll "\\s+" $when " " | quote }}
  {{- end }}
{{- end }}
{{- end }}

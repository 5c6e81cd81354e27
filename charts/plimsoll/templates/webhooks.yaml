{{- if .Values.webhook.enabled }}
{{- $lists := .Files.Get "files/lists.yaml" | fromYaml }}
{{- $webhooks := include "plimsoll.fixedWebhooks" . | fromYaml }}
{{- $managed := include "plimsoll.managedWebhooks" . | fromYaml }}
{{- range $route, $kind := dict "mutate" "Mutating" "validate" "Validating" }}
{{- $source := $.Values.certificate.source }}
{{- $handover := include "plimsoll.handover" (dict "root" $ "kind" (printf "%sWebhookConfiguration" $kind)) | fromJson }}
{{- $bundle := $handover.keep }}
{{- if or $.Values.webhook.url (eq $source "secret") }}
{{- $bundle = required "certificate.caBundle must hold your CA in PEM" $.Values.certificate.caBundle }}
{{- with $handover.earlier }}{{ $bundle = printf "%s\n%s" (trim $bundle) (b64dec .) }}{{ end }}
{{- $bundle = b64enc $bundle }}
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  name: {{ include "plimsoll.name" $ }}
  labels: {{- include "plimsoll.labels" $ | nindent 4 }}
  {{- $annotations := deepCopy ($.Values.webhook.annotations | default dict) }}
  {{- $_ := set $annotations "plimsoll.dev/certificate-source" $source }}
  {{- with $handover.earlier }}
  {{- $_ := set $annotations "plimsoll.dev/earlier-ca-bundle" . }}
  {{- end }}
  {{- if eq $source "cert-manager" }}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" $.Release.Namespace (include "plimsoll.name" $)) }}
  {{- end }}
  {{- if eq $route "validate" }}
  {{- $annotations = merge $annotations (include "plimsoll.settingAnnotations" $ | fromYaml) }}
  {{- end }}
  annotations: {{- toYaml $annotations | nindent 4 }}
webhooks:
  {{- range concat (get $webhooks $route) (get $managed $route) }}
  {{- if or (not .coreDNS) $.Values.coreDNSNamespaces }}
  {{- /* An audit annotation's key holds the webhook's name, and the API server keeps only the first of a key. */}}
  {{- $name := printf "%s%s.plimsoll.dev" (ternary "mutate-" "" (eq $route "mutate")) .name }}
  {{- $isNew := not (has $name ($handover.installed | default list)) }}
  - name: {{ $name }}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: {{ $.Values.webhook.timeoutSeconds }}
    failurePolicy: {{ if .closed }}{{ $.Values.failurePolicy }}{{ else }}Ignore{{ end }}
    {{- if eq $route "mutate" }}
    reinvocationPolicy: IfNeeded
    {{- end }}
    clientConfig:
      {{- if $.Values.webhook.url }}
      url: {{ printf "%s/%s" (trimSuffix "/" $.Values.webhook.url) (.route | default $route) | quote }}
      {{- else }}
      service:
        name: {{ include "plimsoll.name" $ }}
        namespace: {{ $.Release.Namespace | quote }}
        port: {{ $.Values.service.port }}
        path: /{{ .route | default $route }}
      {{- end }}
      {{- with or $bundle (and $isNew $handover.forNewWebhooks) }}
      caBundle: {{ . }}
      {{- end }}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: {{ if .coreDNS }}In{{ else }}NotIn{{ end }}
          values: {{ if .coreDNS }}{{ toJson $.Values.coreDNSNamespaces }}{{ else }}{{ include "plimsoll.excluded" $ }}{{ end }}
    {{- with .rules | default (get (get $lists $route) .name) }}
    rules:
      {{- range . }}
      - apiGroups: {{ toJson .apiGroups }}
        apiVersions: {{ .apiVersions | default (list "v1") | toJson }}
        operations: {{ .operations | default (list "CREATE" "UPDATE") | toJson }}
        resources: {{ toJson .resources }}
        scope: {{ .scope | default "Namespaced" | quote }}
      {{- end }}
    {{- end }}
    {{- if .when }}
    matchConditions:
      {{- with .who }}
      - name: not-the-control-plane
        expression: {{ quote . }}
      {{- end }}
      - name: checked
        expression: {{ quote .when }}
      {{- with .unless }}
      - name: not-proven-safe
        expression: {{ printf "!%s" . | quote }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}

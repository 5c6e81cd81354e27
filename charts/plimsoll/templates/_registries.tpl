{{/* The settings for image signatures, which the webhook and both audits share. */}}

{{- define "plimsoll.registryFlags" -}}
{{- $registries := .Values.registries | default dict }}
{{- range $registries.insecure }}
- {{ printf "--insecure-registry=%s" . | quote }}
{{- end }}
{{- range $host, $url := $registries.mirrors }}
- {{ printf "--registry-mirror=%s=%s" $host $url | quote }}
{{- end }}
{{- range $registries.privateHosts }}
- {{ printf "--registry-private-host=%s" . | quote }}
{{- end }}
{{- if $registries.ca }}
- --registry-ca=/etc/plimsoll/registry-ca.crt
{{- end }}
{{- range $name, $_ := $registries.trustedRoots }}
- {{ printf "--trusted-root=%s=/etc/plimsoll/trusted-root-%s.json" $name $name | quote }}
{{- end }}
{{- end }}

{{/* A container's env, if it needs one, and its mounts. */}}
{{- define "plimsoll.mounts" -}}
{{- $registries := .Values.registries | default dict }}
{{- if or $registries.credentialsSecret $registries.proxy -}}
env:
  {{- if $registries.credentialsSecret }}
  - {name: DOCKER_CONFIG, value: /etc/plimsoll-docker}
  {{- end }}
  {{- with $registries.proxy }}
  - {name: HTTPS_PROXY, value: {{ quote . }}}
  - {name: NO_PROXY, value: {{ prepend ($registries.noProxy | default list) "$(KUBERNETES_SERVICE_HOST)" | join "," | quote }}}
  {{- end }}
{{ end -}}
volumeMounts:
  - {name: policy, mountPath: /etc/plimsoll, readOnly: true}
  {{- if $registries.credentialsSecret }}
  - {name: docker, mountPath: /etc/plimsoll-docker, readOnly: true}
  {{- end }}
{{- end }}

{{/* The Secret is optional, so that a missing one cannot keep the webhook from starting. */}}
{{- define "plimsoll.volumes" -}}
volumes:
  - {name: policy, configMap: {name: {{ include "plimsoll.name" . }}}}
  {{- with (.Values.registries).credentialsSecret }}
  - name: docker
    secret: {secretName: {{ quote . }}, optional: true, items: [{key: .dockerconfigjson, path: config.json}]}
  {{- end }}
{{- end }}

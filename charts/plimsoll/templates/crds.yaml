{{- /* In templates, and not in crds/, because Helm never upgrades those. */ -}}
{{- if .Values.crds }}
{{ .Files.Get "files/crds.yaml" }}
{{- end }}

{{- $name := include "plimsoll.name" . }}
{{- if eq (int .Values.ports.webhook) (int .Values.ports.metrics) }}
{{- fail "ports.webhook and ports.metrics must differ" }}
{{- end }}
{{- $certificate := .Values.certificate -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "plimsoll.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    {{- if .Values.hostNetwork }}
    # A new pod may need the ports of the one that it replaces.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 1}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels: {{- include "plimsoll.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "plimsoll.selector" . | nindent 8 }}
      {{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
      {{- with $certificate.clientCA }}
      {{- $_ := set $annotations "plimsoll.dev/client-ca-sha256" (sha256sum .) }}
      {{- end }}
      {{- with (.Values.registries).ca }}
      {{- $_ := set $annotations "plimsoll.dev/registry-ca-sha256" (sha256sum .) }}
      {{- end }}
      {{- /* If no Policy needs other resources, a replica reads these values only when it starts. */}}
      {{- if or .Values.webhook.extraRules .Values.webhook.allowSecrets (kindIs "bool" .Values.webhook.fillRules) }}
      {{- $further := pick .Values.webhook "extraRules" "allowSecrets" "fillRules" }}
      {{- $_ := set $annotations "plimsoll.dev/further-kinds-sha256" (toJson $further | sha256sum) }}
      {{- end }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      priorityClassName: {{ .Values.priorityClassName | default $name }}
      {{- include "plimsoll.pod" . | nindent 6 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      # The API server is reached by address, so Plimsoll starts even while cluster DNS is down.
      dnsPolicy: Default
      affinity:
        {{- $affinity := .Values.affinity | default dict }}
        {{- with $affinity }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        {{- if not (hasKey $affinity "podAntiAffinity") }}
        # The scheduler skips both constraints below on nodes without a zone label.
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "plimsoll.selector" . | nindent 20 }}
                # The pods that a rollout is about to remove must not count.
                matchLabelKeys: [pod-template-hash]
        {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "plimsoll.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: plimsoll
          {{- include "plimsoll.container" . | nindent 10 }}
          args:
            - serve
            - --listen=:{{ .Values.ports.webhook }}
            - --metrics-listen=:{{ .Values.ports.metrics }}
            {{- include "plimsoll.policyFlags" . | nindent 12 }}
            {{- if eq $certificate.source "self" }}
            - --manage-certs={{ .Release.Namespace }}/{{ $name }}
            - --cert-lifetime={{ $certificate.lifetime }}
            {{- else }}
            - --cert-dir=/etc/plimsoll-tls
            - --webhook-configuration={{ $name }}
            {{- end }}
            {{- with include "plimsoll.outageLevel" . }}
            - --outage-mode={{ . }}
            {{- end }}
            {{- if not .Values.webhook.mutatePods }}
            - --no-pod-patches
            {{- end }}
            {{- if $certificate.clientCA }}
            - --client-ca=/etc/plimsoll/client-ca.crt
            {{- end }}
          ports:
            - {name: webhook, containerPort: {{ .Values.ports.webhook }}}
            - {name: metrics, containerPort: {{ .Values.ports.metrics }}}
          {{- include "plimsoll.liveness" "metrics" | nindent 10 }}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
          resources: {{- toYaml .Values.resources | nindent 12 }}
          {{- include "plimsoll.mounts" . | nindent 10 }}
            {{- if ne $certificate.source "self" }}
            - {name: tls, mountPath: /etc/plimsoll-tls, readOnly: true}
            {{- end }}
      {{- include "plimsoll.volumes" . | nindent 6 }}
        {{- if eq $certificate.source "secret" }}
        - {name: tls, secret: {secretName: {{ required "certificate.secretName must name your Secret" $certificate.secretName }}}}
        {{- else if eq $certificate.source "cert-manager" }}
        - {name: tls, secret: {secretName: {{ $name }}-tls}}
        {{- end }}

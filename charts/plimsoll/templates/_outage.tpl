{{/* The level of outage mode, or nothing. */}}
{{- define "plimsoll.outageLevel" -}}
{{- with .Values.outageMode }}
{{- if ne $.Values.failurePolicy "Fail" }}
{{- fail "outageMode needs failurePolicy: Fail; under Ignore every pod starts in an outage" }}
{{- end }}
{{- . }}
{{- end }}
{{- end }}

{{/*
A condition that is true only for a pod that meets a level, which it takes. False proves nothing. An error would refuse
the pod even while Plimsoll is up, so every optional field is guarded, and a pod that is large enough to pass the API
server's limit on cost is not looked into.
*/}}
{{- define "plimsoll.meetsLevel" -}}
{{- $restricted := eq . "restricted" }}
{{- $pod := "object.spec.?securityContext" }}
{{- $volumes := "object.spec.?volumes.orValue([])" }}
{{- $annotations := "object.metadata.?annotations.orValue({})" }}
{{- $sysctls := printf "%s.?sysctls.orValue([])" $pod }}
{{- $added := "c.?securityContext.?capabilities.?add.orValue([])" }}
{{- $dropped := "c.?securityContext.?capabilities.?drop.orValue([])" }}

{{- $isSmall := join " && " (list
  "size(containers) <= 100"
  (printf "size(%s) <= 250" $volumes)
  (printf "size(%s) <= 250" $annotations)
  (printf "size(%s) <= 20" $sysctls)
  (printf "containers.all(c, size(c.?ports.orValue([])) <= 64 && size(%s) <= 20 && size(%s) <= 50)" $added $dropped)) }}

{{- $capabilities := "['NET_BIND_SERVICE']" }}
{{- if not $restricted }}
{{- $capabilities = `['AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'MKNOD', 'NET_BIND_SERVICE',
  'SETFCAP', 'SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT']` }}
{{- end }}
{{- $safeSysctls := `['kernel.shm_rmid_forced', 'net.ipv4.ip_local_port_range', 'net.ipv4.ip_local_reserved_ports',
  'net.ipv4.ip_unprivileged_port_start', 'net.ipv4.ping_group_range', 'net.ipv4.tcp_fin_timeout',
  'net.ipv4.tcp_keepalive_intvl', 'net.ipv4.tcp_keepalive_probes', 'net.ipv4.tcp_keepalive_time', 'net.ipv4.tcp_rmem',
  'net.ipv4.tcp_syncookies', 'net.ipv4.tcp_wmem']` }}

{{- $ofPod := list
  "['hostNetwork', 'hostPID', 'hostIPC'].all(field, !object.spec[?field].orValue(false))"
  (printf "%s.all(sysctl, sysctl.name in %s)" $sysctls $safeSysctls)
  (printf `%s.all(key, !key.startsWith('container.apparmor.security.beta.kubernetes.io/')
    || object.metadata.annotations[key] in ['', 'runtime/default']
    || object.metadata.annotations[key].startsWith('localhost/'))` $annotations) }}

{{- $ofContainer := list
  "c.?ports.orValue([]).all(port, port.?hostPort.orValue(0) == 0)"
  (printf "%s.all(name, name in %s)" $added $capabilities)
  `[c.?startupProbe, c.?livenessProbe, c.?readinessProbe, c.?lifecycle.?postStart, c.?lifecycle.?preStop].all(handler,
    handler.?httpGet.?host.orValue('') == '' && handler.?tcpSocket.?host.orValue('') == '')` }}

{{- /* These hold for the pod's security context, and for each container's. */}}
{{- $ofContext := list
  "!context.?privileged.orValue(false)"
  "!context.?windowsOptions.?hostProcess.orValue(false)"
  "context.?procMount.orValue('Default') == 'Default'"
  "context.?seccompProfile.?type.orValue('RuntimeDefault') in ['RuntimeDefault', 'Localhost']"
  "context.?appArmorProfile.?type.orValue('RuntimeDefault') in ['RuntimeDefault', 'Localhost']"
  "context.?seLinuxOptions.?user.orValue('') == ''"
  "context.?seLinuxOptions.?role.orValue('') == ''"
  `context.?seLinuxOptions.?type.orValue('')
    in ['', 'container_t', 'container_engine_t', 'container_init_t', 'container_kvm_t']` }}

{{- if $restricted }}
{{- $ofPod = append $ofPod (printf `%s.all(volume, volume.all(field, field in ['name', 'projected', 'configMap', 'csi',
  'downwardAPI', 'emptyDir', 'ephemeral', 'image', 'persistentVolumeClaim', 'secret']))` $volumes) }}
{{- $ofContext = concat $ofContext (list "context.?runAsNonRoot.orValue(true)" "context.?runAsUser.orValue(1) != 0") }}
{{- $onLinux := join " && " (list
  "!c.?securityContext.?allowPrivilegeEscalation.orValue(true)"
  (printf "'ALL' in %s" $dropped)
  (printf "c.?securityContext.?seccompProfile.or(%s.?seccompProfile).hasValue()" $pod)) }}
{{- $ofContainer = concat $ofContainer (list
  (printf "c.?securityContext.?runAsNonRoot.or(%s.?runAsNonRoot).hasValue()" $pod)
  (printf "(object.spec.?os.?name.orValue('') == 'windows' || %s)" $onLinux)) }}
{{- else }}
{{- $ofPod = append $ofPod (printf "%s.all(volume, !has(volume.hostPath))" $volumes) }}
{{- end }}

{{- $isProven := join " && " (concat $ofPod (list
  (printf "containers.all(c, %s)" (join " && " $ofContainer))
  (printf `(containers + [object.spec]).map(holder, holder.?securityContext.orValue({})).all(context, %s)`
    (join " && " $ofContext)))) }}
{{- /* A list of one item is CEL's only way to name a value. */}}
{{- $condition := printf `[object.spec.containers + object.spec.?initContainers.orValue([])
  + object.spec.?ephemeralContainers.orValue([])].all(containers, %s ? %s : false)` $isSmall $isProven }}
{{- regexReplaceAll "\\s+" $condition " " }}
{{- end }}

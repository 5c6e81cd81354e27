# Fifty checks of the kinds that policy libraries have. Each becomes a Rule for new pods, in which variables.containers is all of
# the pod's containers.
host-namespaces: "!object.spec.?hostNetwork.orValue(false) && !object.spec.?hostPID.orValue(false) && !object.spec.?hostIPC.orValue(false)"
host-paths: object.spec.?volumes.orValue([]).all(volume, !has(volume.hostPath))
host-ports: variables.containers.all(c, c.?ports.orValue([]).all(port, port.?hostPort.orValue(0) == 0))
host-aliases: "!has(object.spec.hostAliases)"
host-process: variables.containers.all(c, !c.?securityContext.?windowsOptions.?hostProcess.orValue(false))
privileged: variables.containers.all(c, !c.?securityContext.?privileged.orValue(false))
escalation: variables.containers.all(c, c.?securityContext.?allowPrivilegeEscalation.orValue(true) == false)
added-capabilities: >-
  variables.containers.all(c, c.?securityContext.?capabilities.?add.orValue([]).all(name,
  name in ['CHOWN', 'KILL', 'NET_BIND_SERVICE', 'SETGID', 'SETUID']))
dropped-capabilities: variables.containers.all(c, c.?securityContext.?capabilities.?drop.orValue([]).exists(name, name.upperAscii() == 'ALL'))
proc-mount: variables.containers.all(c, c.?securityContext.?procMount.orValue('Default') == 'Default')
selinux: >-
  variables.containers.all(c, !has(c.securityContext) || !has(c.securityContext.seLinuxOptions)
  || c.securityContext.seLinuxOptions.?type.orValue('') in ['', 'container_t', 'container_init_t'])
seccomp: >-
  variables.containers.all(c, c.?securityContext.?seccompProfile.?type.or(object.spec.?securityContext.?seccompProfile.?type)
  .orValue('') in ['RuntimeDefault', 'Localhost'])
apparmor: >-
  object.metadata.?annotations.orValue({}).all(key, !key.startsWith('container.apparmor.security.beta.kubernetes.io/')
  || object.metadata.annotations[key] == 'runtime/default')
sysctls: object.spec.?securityContext.?sysctls.orValue([]).all(sysctl, sysctl.name in ['kernel.shm_rmid_forced', 'net.ipv4.tcp_syncookies'])
non-root: >-
  object.spec.?securityContext.?runAsNonRoot.orValue(false)
  && variables.containers.all(c, c.?securityContext.?runAsNonRoot.orValue(true))
high-user: variables.containers.all(c, c.?securityContext.?runAsUser.or(object.spec.?securityContext.?runAsUser).orValue(0) >= 1000)
groups: >-
  object.spec.?securityContext.?fsGroup.orValue(1) > 0
  && object.spec.?securityContext.?supplementalGroups.orValue([]).all(group, group > 0)
read-only-root: variables.containers.all(c, has(c.securityContext) && c.securityContext.?readOnlyRootFilesystem.orValue(false))
volume-types: >-
  object.spec.?volumes.orValue([]).all(v, has(v.configMap) || has(v.csi) || has(v.downwardAPI) || has(v.emptyDir)
  || has(v.ephemeral) || has(v.persistentVolumeClaim) || has(v.projected) || has(v.secret))
runtime-socket: object.spec.?volumes.orValue([]).all(v, !v.?hostPath.?path.orValue('').matches('/(docker|containerd|crio)\\.sock$'))
empty-dir-size: object.spec.?volumes.orValue([]).all(v, !has(v.emptyDir) || has(v.emptyDir.sizeLimit))
mount-propagation: variables.containers.all(c, c.?volumeMounts.orValue([]).all(mount, mount.?mountPropagation.orValue('') != 'Bidirectional'))
mount-paths: variables.containers.all(c, c.?volumeMounts.orValue([]).all(mount, !mount.mountPath.startsWith('/proc')))
registries: variables.containers.all(c, ['example.com/', 'registry.example.org/'].exists(prefix, c.image.startsWith(prefix)))
old-registry: variables.containers.all(c, !c.image.startsWith('k8s.gcr.io/'))
tagged: variables.containers.all(c, c.image.contains(':') && !c.image.endsWith(':latest'))
tag-form: variables.containers.all(c, c.image.matches(':v?[0-9]+(\\.[0-9]+)*$'))
no-tiller: variables.containers.all(c, !c.image.contains('tiller'))
pull-policy: variables.containers.all(c, c.?imagePullPolicy.orValue('') != 'Never')
requests: variables.containers.all(c, has(c.resources.requests) && 'cpu' in c.resources.requests && 'memory' in c.resources.requests)
limits: variables.containers.all(c, c.?resources.?limits.?memory.hasValue())
largest-limit: variables.containers.all(c, quantity(c.resources.limits.memory).isLessThan(quantity('8Gi')))
overcommit: >-
  object.spec.containers.all(c,
  quantity(c.resources.limits.memory).asApproximateFloat() <= 4.0 * quantity(c.resources.requests.memory).asApproximateFloat())
probes: object.spec.containers.exists(c, has(c.livenessProbe) || has(c.readinessProbe) || has(c.startupProbe))
exec-probes: object.spec.containers.all(c, !c.?livenessProbe.?exec.hasValue() && !c.?readinessProbe.?exec.hasValue())
secrets-in-env: variables.containers.all(c, c.?env.orValue([]).all(variable, !variable.?valueFrom.?secretKeyRef.hasValue()))
secrets-in-env-from: variables.containers.all(c, c.?envFrom.orValue([]).all(source, !has(source.secretRef)))
passwords-in-env: variables.containers.all(c, c.?env.orValue([]).all(variable, !variable.name.lowerAscii().contains('password')))
low-ports: variables.containers.all(c, c.?ports.orValue([]).all(port, port.containerPort >= 1024))
container-count: size(object.spec.containers) <= 4
container-names: variables.containers.all(c, c.name.matches('^[a-z][a-z0-9-]{0,30}$'))
app-label: "['app', 'version'].all(key, key in object.metadata.?labels.orValue({}))"
team-annotation: object.metadata.?annotations[?'example.com/team'].orValue('').matches('^[a-z-]+$')
reserved-annotations: object.metadata.?annotations.orValue({}).all(key, !key.startsWith('fluxcd.io/'))
default-namespace: object.metadata.?namespace.orValue('') != 'default'
owned: size(object.metadata.?ownerReferences.orValue([])) > 0
node-selection: "!has(object.spec.nodeName) && !('kubernetes.io/hostname' in object.spec.?nodeSelector.orValue({}))"
control-plane: >-
  object.spec.?tolerations.orValue([]).all(toleration,
  !(toleration.?key.orValue('') in ['', 'node-role.kubernetes.io/master', 'node-role.kubernetes.io/control-plane']))
priority-class: "!object.spec.?priorityClassName.orValue('').startsWith('system-')"
grace-period: object.spec.?terminationGracePeriodSeconds.orValue(30) <= 600

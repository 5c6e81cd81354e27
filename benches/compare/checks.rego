# Ten modules, each as a ConstraintTemplate would have it. The benchmark splits them apart.

package checks.empty_dir_size

violation contains {"msg": msg} if {
	some volume in input.review.object.spec.volumes
	volume.emptyDir
	not volume.emptyDir.sizeLimit
	msg := sprintf("volume %v has no sizeLimit", [volume.name])
}

package checks.memory_overcommit

containers contains container if {
	some list in ["containers", "initContainers", "ephemeralContainers"]
	some container in input.review.object.spec[list]
}

violation contains {"msg": msg} if {
	some container in containers
	resources := container.resources
	units.parse(resources.limits.memory) > units.parse(resources.requests.memory) * 2
	msg := sprintf("container %v has a limit above twice its request", [container.name])
}

package checks.no_bare_pods

violation contains {"msg": msg} if {
	not input.review.object.metadata.ownerReferences[0]
	msg := "the pod has no owner"
}

package checks.no_default_namespace

violation contains {"msg": msg} if {
	input.review.namespace == "default"
	msg := "the pod is in the default namespace"
}

package checks.no_secrets_in_env

containers contains container if {
	some list in ["containers", "initContainers", "ephemeralContainers"]
	some container in input.review.object.spec[list]
}

reads_secret(container) if container.envFrom[_].secretRef

reads_secret(container) if container.env[_].valueFrom.secretKeyRef

violation contains {"msg": msg} if {
	some container in containers
	reads_secret(container)
	msg := sprintf("container %v has a Secret in its environment", [container.name])
}

package checks.known_registry

containers contains container if {
	some list in ["containers", "initContainers", "ephemeralContainers"]
	some container in input.review.object.spec[list]
}

violation contains {"msg": msg} if {
	some container in containers
	not startswith(container.image, "example.com/")
	msg := sprintf("container %v is from another registry", [container.name])
}

package checks.unprivileged_ports

containers contains container if {
	some list in ["containers", "initContainers", "ephemeralContainers"]
	some container in input.review.object.spec[list]
}

violation contains {"msg": msg} if {
	some container in containers
	container.ports[_].containerPort < 1024
	msg := sprintf("container %v listens on a privileged port", [container.name])
}

package checks.team_annotation

violation contains {"msg": msg} if {
	team := object.get(input.review.object.metadata, ["annotations", "example.com/team"], "")
	not regex.match(`^[a-z-]+$`, team)
	msg := "the pod names no team"
}

package checks.app_label

violation contains {"msg": msg} if {
	provided := {label | input.review.object.metadata.labels[label]}
	missing := {"app"} - provided
	count(missing) > 0
	msg := sprintf("the labels %v are missing", [missing])
}

package checks.short_grace_period

violation contains {"msg": msg} if {
	input.review.object.spec.terminationGracePeriodSeconds > 600
	msg := "the grace period is too long"
}

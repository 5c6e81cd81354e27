# Beside restricted.rego: what the starter Policy asks of a pod, and the ten Rules.
package system

pod := input.request.object

broken contains "image-tag" if {
	image := containers[_].image
	not contains(image, "@")
	not regex.match(`:[^/]+$`, image)
}

broken contains "image-tag" if endswith(containers[_].image, ":latest")

broken contains "resources" if {
	some container in containers
	some path in [["requests", "cpu"], ["requests", "memory"], ["limits", "memory"]]
	object.get(container, array.concat(["resources"], path), "") == ""
}

broken contains "tolerations" if {
	some toleration in spec.tolerations
	object.get(toleration, "key", "") in {"", "node-role.kubernetes.io/control-plane"}
}

broken contains "empty-dir-size" if {
	folder := spec.volumes[_].emptyDir
	not folder.sizeLimit
}

broken contains "memory-overcommit" if {
	resources := containers[_].resources
	units.parse(resources.limits.memory) > units.parse(resources.requests.memory) * 2
}

broken contains "no-bare-pods" if not pod.metadata.ownerReferences[0]

broken contains "no-default-namespace" if input.request.namespace == "default"

broken contains "no-secrets-in-env" if containers[_].envFrom[_].secretRef

broken contains "no-secrets-in-env" if containers[_].env[_].valueFrom.secretKeyRef

broken contains "known-registry" if {
	some container in containers
	not startswith(container.image, "example.com/")
}

broken contains "unprivileged-ports" if containers[_].ports[_].containerPort < 1024

broken contains "team-annotation" if {
	not regex.match(`^[a-z-]+$`, object.get(pod.metadata, ["annotations", "example.com/team"], ""))
}

broken contains "app-label" if not pod.metadata.labels.app

broken contains "short-grace-period" if spec.terminationGracePeriodSeconds > 600

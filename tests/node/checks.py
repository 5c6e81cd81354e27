"""The smoke test: Plimsoll is installed as the README says, and what it patches runs."""

import json
from pathlib import Path
from typing import Any

from cluster import Cluster
from guest import REGISTRY
from system import Failure, attempt, run, say

HERE = Path(__file__).parent
CHART = HERE.parent.parent / "charts/plimsoll"


def expect(holds: bool, what: str, seen: object) -> None:
    if not holds:
        raise Failure(f"expected that {what}, and got: {seen}")


def pod(name: str, image: str, **container: object) -> str:
    spec = {
        "terminationGracePeriodSeconds": 1,
        "containers": [{"name": "app", "image": f"example.com/{image}", **container}],
    }
    return json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})


class Checks:
    def __init__(self, cluster: Cluster, image: Path, binary: Path) -> None:
        self.cluster, self.image, self.binary = cluster, image, binary
        self.kubectl = cluster.kubectl

    def get(self, what: str) -> Any:
        return json.loads(self.kubectl(f"get {what} --output json"))

    def helm(self, command: str, *flags: str) -> None:
        run(
            self.cluster.enter,
            "helm",
            command,
            "plimsoll",
            CHART,
            "--namespace=plimsoll",
            "--wait",
            "--timeout=10m",
            *flags,
        )

    def smoke(self) -> None:
        self.install()
        self.cluster.wait_for("a privileged pod is denied through the Service", self.expect_denial)
        self.apply_policy()
        self.start_coredns()
        self.start_hardened_pod("glibc")
        self.expect_names_to_resolve("glibc")

    def install(self) -> None:
        version = run(self.binary, "--version").split()[1]
        self.cluster.push(self.image, f"plimsoll:{version}")
        mirror = rf"--set=registries.mirrors.example\.com=http://{REGISTRY}"
        self.helm("install", "--create-namespace", "--set=image.repository=example.com/plimsoll", mirror)
        ready = self.get("deployment plimsoll --namespace plimsoll")["status"].get("readyReplicas")
        expect(ready == 2, "two replicas are Ready", ready)
        say("both replicas are Ready")

    def expect_denial(self) -> None:
        privileged = pod("privileged", "busybox:1", securityContext={"privileged": True})
        tried = attempt(self.cluster.enter, "kubectl", "create", "--filename=-", stdin=privileged)
        expect(tried.returncode == 1 and "pss/privileged" in tried.stderr, "it is denied", tried.stderr)

    def apply_policy(self) -> None:
        self.kubectl(f"apply --filename '{HERE}/policy.yaml'")
        self.kubectl("wait --for=condition=Ready policy/nodes --timeout=2m")

    def start_coredns(self) -> None:
        """Its Corefile and its Deployment come in one apply."""
        self.kubectl(f"apply --filename '{HERE}/coredns.yaml'")
        spec = self.get("deployment coredns --namespace kube-system")["spec"]["template"]["spec"]
        probes = [spec["containers"][0].get(probe) for probe in ("livenessProbe", "readinessProbe")]
        expect(all(probes), "CoreDNS has got both probes", spec)
        self.kubectl("rollout status deployment coredns --namespace kube-system --timeout=10m")
        say("the patched CoreDNS passes its readiness probe")

    def start_hardened_pod(self, library: str) -> None:
        self.kubectl("create --filename -", pod(library, f"resolve:{library}"))
        self.kubectl(f"wait --for=condition=Ready pod/{library} --timeout=10m")
        status = self.kubectl(f"exec {library} -- cat /proc/1/status").splitlines()
        hardened = ["NoNewPrivs:\t1", "Seccomp:\t2", "CapEff:\t0000000000000000"]
        expect(all(line in status for line in hardened), "the kernel confines the pod", status)
        say(f"the hardened pod with {library} runs")

    def expect_names_to_resolve(self, library: str) -> None:
        settings = self.kubectl(f"exec {library} -- cat /etc/resolv.conf")
        expect("ndots:" in settings and "ndots:5" not in settings, "the pod has Plimsoll's ndots", settings)
        names = ["kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"]
        addresses = {name: "10.96.0.1" for name in names} | {"www.example.com": "192.0.2.1"}

        def resolve() -> None:
            lines = self.kubectl(f"exec {library} -- resolve {' '.join(addresses)}").splitlines()
            expect(lines == [f"{name} {address}" for name, address in addresses.items()], "they resolve", lines)

        self.cluster.wait_for(f"short, full and outside names resolve with {library}", resolve, 120)

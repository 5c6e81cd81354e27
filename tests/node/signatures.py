"""A signed image starts, and moving its tag afterwards does not change what runs."""

import json

import images
from checks import Checks, expect, pod
from guest import REGISTRY
from system import Link, attempt, run, say, write

IMAGE = "shop/web:1"


class Signatures:
    def __init__(self, checks: Checks) -> None:
        self.checks, self.cluster, self.kubectl = checks, checks.cluster, checks.kubectl
        self.folder = self.cluster.dir / "signing"

    def run_all(self) -> None:
        digest = self.push("signed")
        self.require(self.sign(digest))
        self.start(digest)
        self.push("moved")
        self.restart()
        self.cluster.wait_for("a new pod of the moved tag is denied", self.expect_denial, 120)
        self.kubectl("delete pod/signed policy/signed --wait=false")

    def push(self, content: str) -> str:
        """Pushes an image whose file /content has this text, and returns its digest."""
        busybox = self.cluster.cache / "busybox"
        applets = {f"bin/{applet}": Link("busybox") for applet in ("sh", "sleep", "cat")}
        layout = self.folder / content
        images.image(layout, {"bin/busybox": busybox, **applets, "content": content}, Cmd=images.IDLE, User="1000")
        self.cluster.push(layout, IMAGE)
        return run(self.cluster.enter, "crane", "digest", "--insecure", f"{REGISTRY}/{IMAGE}").strip()

    def sign(self, digest: str) -> str:
        """Signs with a new key, and with no service of Sigstore. Returns the public key."""
        offline = "--signing-config services.json --trusted-root root.json"
        for arguments in (
            "generate-key-pair",
            "signing-config create --out services.json",
            "trusted-root create --out root.json",
            f"sign --yes --key cosign.key {offline} --allow-http-registry {REGISTRY}/shop/web@{digest}",
        ):
            settings = ["COSIGN_PASSWORD=", f"HOME={self.folder}"]
            run(self.cluster.enter, "env", *settings, "cosign", *arguments.split(), cwd=self.folder)
        return (self.folder / "cosign.pub").read_text()

    def require(self, key: str) -> None:
        spec = {"images": {"signers": {"release": {"images": ["example.com/shop/*"], "keys": [key]}}}}
        policy = {"apiVersion": "plimsoll.dev/v1", "kind": "Policy", "metadata": {"name": "signed"}, "spec": spec}
        self.kubectl(f"apply --filename {write(self.folder / 'policy.json', json.dumps(policy))}")
        self.kubectl("wait --for=condition=Ready policy/signed --timeout=2m")

    def start(self, digest: str) -> None:
        def create() -> None:
            self.kubectl("delete pod signed --ignore-not-found")
            self.kubectl("create --filename -", pod("signed", IMAGE, imagePullPolicy="Always"))
            image = self.checks.get("pod signed")["spec"]["containers"][0]["image"]
            expect(image == f"example.com/{IMAGE}@{digest}", "the pod has the verified digest", image)

        self.cluster.wait_for("a pod of the signed image is pinned", create, 120)
        self.kubectl("wait --for=condition=Ready pod/signed --timeout=10m")
        self.expect_signed_content()
        say("the signed image runs")

    def restart(self) -> None:
        """Ends the container, so that the kubelet pulls its image and starts it again."""
        attempt(self.cluster.enter, "kubectl", "exec", "signed", "--", "sh", "-c", "kill 1")
        self.kubectl("wait --for=jsonpath={.status.containerStatuses[0].restartCount}=1 pod/signed --timeout=5m")
        self.cluster.wait_for("after its tag has moved, it restarts with the signed image", self.expect_signed_content)

    def expect_signed_content(self) -> None:
        content = self.kubectl("exec signed -- cat /content")
        expect(content == "signed", "the signed image runs", content)

    def expect_denial(self) -> None:
        create = ["kubectl", "create", "--dry-run=server", "--filename=-"]
        tried = attempt(self.cluster.enter, *create, stdin=pod("moved", IMAGE))
        expect("which is unsigned" in tried.stderr, "it is denied", tried.stderr)

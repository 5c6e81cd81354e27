"""Runs Plimsoll's image on real nodes. scripts/test-node starts this as root."""

import argparse
import hashlib
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import guest
import images
from checks import Checks
from cluster import Cluster
from disruptions import Disruptions
from signatures import Signatures
from system import Failure, Packages, attempt, run, say, write

QEMU_PACKAGES = ["qemu-system-x86", "qemu-system-common", "qemu-system-data", "seabios"]


def fill_cache(cache: Path) -> None:
    """Builds the guest and the images, unless the cache has those of this recipe."""
    sources = [Path(__file__).with_name(name).read_text() for name in ("guest.py", "images.py")]
    recipe = hashlib.sha256(repr([sources, run("kubelet", "--version")]).encode()).hexdigest()
    stamp = cache / "complete"
    if stamp.exists() and stamp.read_text() == recipe:
        return
    say(f"building the guest in {cache}")
    shutil.rmtree(cache, ignore_errors=True)
    cache.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=cache) as work:
        packages = Packages(Path(work))
        packages.unpack(cache / "qemu", packages.with_dependencies(QEMU_PACKAGES, beside_this_machine=True))
        guest.build(cache, Path(work), packages)
        images.build(cache, Path(work), packages)
    stamp.write_text(recipe)


def keep_logs(cluster: Cluster, nodes: range, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for log in cluster.dir.glob("*.log"):
        shutil.copy(log, folder)
    for n in nodes:
        write(folder / f"kubelet{n}.log", cluster.on_node(n, "tail -n 500 /var/log/kubelet.log"))
    described = attempt(cluster.enter, "kubectl", "describe", "pods", "--all-namespaces", "--request-timeout=30s")
    write(folder / "pods.log", described.stdout)
    say(f"the logs are in {folder}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="use two nodes, and also disrupt them")
    parser.add_argument("image", type=Path, help="the OCI layout from scripts/image")
    parser.add_argument("binary", type=Path, help="the binary that the image holds")
    parser.add_argument("folder", type=Path, help="for the cache, and the logs of a failure")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    cache = arguments.folder.resolve() / "cache"
    fill_cache(cache)
    nodes = range(1, 3 if arguments.full else 2)
    with tempfile.TemporaryDirectory(prefix="run-", dir=arguments.folder) as state:
        cluster = Cluster(cache, Path(state).resolve())
        try:
            cluster.start(nodes)
            checks = Checks(cluster, arguments.image, arguments.binary)
            checks.smoke()
            Signatures(checks).run_all()
            if arguments.full:
                Disruptions(checks).run_all()
            say("all checks passed")
        except Failure:
            keep_logs(cluster, nodes, arguments.folder / "logs")
            raise
        finally:
            cluster.stop()


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)

"""The images that the tests' pods run, built without a container engine."""

import hashlib
import json
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from system import Link, Packages, program, run, tar, write

IDLE = ["/bin/sh", "-c", "trap exit TERM; sleep 86400 & wait"]

# Built against both C libraries, so that their resolvers can be compared.
RESOLVE = r"""#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
int main(int count, char **names) {
  for (int i = 1; i < count; i++) {
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM};
    int error = getaddrinfo(names[i], 0, &hints, &found);
    printf("%s %s\n", names[i],
           error ? gai_strerror(error) : inet_ntoa(((struct sockaddr_in *)found->ai_addr)->sin_addr));
  }
}
"""


def libraries(binary: Path) -> dict[str, Path]:
    listed = run("ldd", binary)
    return {path: Path(path) for path in re.findall(r"(/\S+) \(0x", listed)}


def image(folder: Path, files: Mapping[str, Path | str], **config: object) -> None:
    """An OCI layout of one layer. It is not compressed, since an emulated CPU would have to undo that."""

    def blob(kind: str, content: bytes) -> dict[str, object]:
        digest = hashlib.sha256(content).hexdigest()
        write(folder / "blobs/sha256" / digest, content)
        return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": f"sha256:{digest}", "size": len(content)}

    layer = blob("layer.v1.tar", tar(files))
    settings = {
        "architecture": "amd64",
        "os": "linux",
        "config": config,
        "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "config": blob("config.v1+json", json.dumps(settings).encode()),
        "layers": [layer],
    }
    write(
        folder / "index.json",
        json.dumps({"schemaVersion": 2, "manifests": [blob("manifest.v1+json", json.dumps(manifest).encode())]}),
    )
    write(folder / "oci-layout", '{"imageLayoutVersion": "1.0.0"}')


def build(cache: Path, work: Path, packages: Packages) -> None:
    """Writes each image as `images/NAME/TAG` into the cache, and `busybox` for further images.

    The guest must have been built in `work`.
    """
    packages.unpack(work / "musl", ["musl", "musl-dev"])
    source, musl = write(work / "resolve.c", RESOLVE), work / "musl/usr/lib/x86_64-linux-musl"
    run("gcc", "-o", work / "with-glibc", source)
    run(
        "gcc",
        "-o",
        work / "with-musl",
        "-static",
        "-nostdinc",
        "-nostdlib",
        "-isystem",
        work / "musl/usr/include/x86_64-linux-musl",
        musl / "crt1.o",
        source,
        musl / "libc.a",
        "-lgcc",
    )
    base: dict[str, Path | str] = {
        "bin/busybox": work / "root/bin/busybox",
        **{f"bin/{applet}": Link("busybox") for applet in ("sh", "sleep", "cat")},
        "etc/passwd": "root:x:0:0::/:/bin/sh\napp:x:1000:1000::/:/bin/sh\n",
        "etc/group": "root:x:0:\napp:x:1000:\n",
    }
    shutil.copy(work / "root/bin/busybox", cache)
    images = cache / "images"
    image(images / "pause/1", base, Entrypoint=["/bin/sleep", "86400"], User="65535")
    image(images / "busybox/1", base, Cmd=IDLE, User="1000")
    image(
        images / "resolve/glibc",
        {**base, "bin/resolve": work / "with-glibc", **libraries(work / "with-glibc")},
        Cmd=IDLE,
    )
    image(images / "resolve/musl", {**base, "bin/resolve": work / "with-musl"}, Cmd=IDLE)
    image(images / "coredns/1.8.4", {"coredns": program("coredns")}, Entrypoint=["/coredns"])

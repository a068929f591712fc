"""A scheduler, workers, an S3 server and a driver, each in a network namespace of its own. It needs root.

The hosts meet on a bridge in one more namespace, and have no route to anywhere else. They talk over TLS, and
share no folder but the code. Each worker is started again when it ends, as Kubernetes would start it.
"""

import ipaddress
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from dctx.runtime.cluster import WORKER_CONFIG, WORKER_ENVIRONMENT, as_environment
from dctx.runtime.keys import tls_config, write_keys
from tests.deployment.processes import Process, eventually
from tests.deployment.s3_server import S3Server
from tests.support import missing

NETWORK = ipaddress.ip_network("198.51.100.0/24")  # set aside for examples
WORKERS = ("worker-1", "worker-2", "worker-3")
NAMES = ("driver", "scheduler", "storage", *WORKERS)
QUICK_TO_NOTICE = {"distributed.comm.timeouts.tcp": "11s"}  # the least that Dask allows
SECONDS_TO_START_FACTORISING = 1
MAKE_BUCKET = "import fsspec; fsspec.filesystem('s3').makedirs('bucket', exist_ok=True)"
COPY = "import fsspec, sys; getattr(fsspec.filesystem('s3'), sys.argv[1])(*sys.argv[2:], recursive=True)"


def ip(*arguments):
    return subprocess.run(["ip", *arguments], check=True, capture_output=True, text=True).stdout


class Hosts:
    def __init__(self, folder):
        if os.geteuid() != 0 or not shutil.which("ip"):
            missing("root and iproute2, to make network namespaces")
        self._folder, self._prefix, self._stack = folder, f"dctx-{uuid.uuid4().hex[:6]}", ExitStack()
        self.addresses = dict(zip(NAMES, map(str, NETWORK.hosts()), strict=False))
        self.scheduler_address = f"tls://{self.addresses['scheduler']}:8786"

    def __enter__(self):
        with ExitStack() as self._stack:
            self._connect()
            write_keys(self._folder / "keys")
            self._start_storage()
            self._start_scheduler()
            self.workers = {name: self._start_worker(name) for name in WORKERS}
            self.await_workers()
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def dctx(self, *arguments):
        """Start a command on the driver's host."""
        command = ["dctx", *arguments, "--scheduler", self.scheduler_address]
        return self._start("driver", command, DCTX_MIN_WORKERS=len(WORKERS))

    def copy(self, direction, source, target):
        """`put` a folder into the bucket, or `get` one from it."""
        copying = self._start(
            "driver", [sys.executable, "-c", COPY, direction, source, target], AWS_MAX_ATTEMPTS=9
        )
        assert copying.wait() == 0, copying.output

    def await_workers(self):
        """Wait until all the workers are known to the scheduler."""

        def present():
            said = self._scheduler.output
            return said.count("Register worker") - said.count("Remove worker") == len(WORKERS)

        self._scheduler.until(present)

    def cut_off(self, worker):
        """Take a worker's link down until the scheduler has given it up, and then let it come back."""
        given_up = self._scheduler.output.count("Remove worker")
        ip("-n", self._namespace("switch"), "link", "set", worker, "down")
        self._scheduler.until(lambda: self._scheduler.output.count("Remove worker") > given_up)
        ip("-n", self._namespace("switch"), "link", "set", worker, "up")

    def restart_scheduler(self):
        self._scheduler.stop(signal.SIGKILL)
        self._start_scheduler()

    def traffic(self):
        """Give the bytes that each host has sent and received so far."""
        links = json.loads(ip("-n", self._namespace("switch"), "-json", "-statistics", "link"))
        counts = {link["ifname"]: link["stats64"] for link in links}
        return {name: (counts[name]["rx"]["bytes"], counts[name]["tx"]["bytes"]) for name in NAMES}

    def _namespace(self, name):
        return f"{self._prefix}-{name}"

    def _inside(self, name):
        return shutil.which("ip"), "netns", "exec", self._namespace(name)

    def _connect(self):
        for name in "switch", *NAMES:
            ip("netns", "add", self._namespace(name))
            self._stack.callback(ip, "netns", "delete", self._namespace(name))
        switch = "-n", self._namespace("switch"), "link"
        ip(*switch, "add", "bridge", "up", "type", "bridge")
        for name, address in self.addresses.items():
            own = self._namespace(name)
            ip(*switch, "add", name, "up", "master", "bridge", "type", "veth", "peer", "eth0", "netns", own)
            ip("-n", own, "address", "add", f"{address}/{NETWORK.prefixlen}", "dev", "eth0")
            for device in "lo", "eth0":
                ip("-n", own, "link", "set", device, "up")

    def _start_storage(self):
        (folder := self._folder / "storage").mkdir()
        certificate, key = _write_certificate(folder, self.addresses["storage"])
        server = S3Server(folder, f"https://{self.addresses['storage']}")
        self._storage = server.environment | {"AWS_CA_BUNDLE": certificate}
        options = {"s3.ip.bind": self.addresses["storage"], "s3.cert.file": certificate, "s3.key.file": key}
        server.launch(self._inside("storage"), options)
        self._stack.enter_context(server.process).until_it_says("Start Seaweed S3")
        eventually(
            lambda: self._start("driver", [sys.executable, "-c", MAKE_BUCKET]).wait() == 0, "the bucket"
        )

    def _start_scheduler(self):
        command = ["dask", "scheduler", "--protocol=tls", "--port=8786", *self._listening("scheduler")]
        self._scheduler = self._start("scheduler", command)

    def _start_worker(self, name):
        command = [
            "dask",
            "worker",
            self.scheduler_address,
            "--nthreads=1",
            "--no-nanny",
            *self._listening(name),
        ]
        supervised = ["sh", "-c", 'for turn in $(seq 20); do "$@"; done', "sh", *command]
        return self._start(name, supervised, **WORKER_ENVIRONMENT, **as_environment(WORKER_CONFIG))

    def _listening(self, name):
        return f"--host={self.addresses[name]}", "--no-dashboard", "--dashboard-address=127.0.0.1:0"

    def _start(self, name, command, **environment):
        role = "client" if name == "driver" else name.partition("-")[0]
        environment |= as_environment(tls_config(str(self._folder / "keys"), role) | QUICK_TO_NOTICE)
        # A calm run outside must round as these do, or its encoder would differ.
        environment |= {key: value for key, value in os.environ.items() if key.startswith("OPENBLAS_")}
        home = self._folder / f"{name}-{uuid.uuid4().hex[:6]}"
        return self._stack.enter_context(
            Process(home, [*self._inside(name), *command], self._storage | environment)
        )


def troubled_job(hosts, building, annotating):
    """Build and annotate with these arguments, while workers are cut off and the scheduler is restarted.

    Returns what the two commands said.
    """
    with _to_its_end(hosts.dctx("run", *building)) as build:
        build.until_it_says("Choosing features")
        hosts.cut_off("worker-1")
        assert "Done: raw_counts" not in build.output, "the counting ended before the cut"
        build.until_it_says("seed:")
        time.sleep(SECONDS_TO_START_FACTORISING)
        hosts.cut_off("worker-2")
        build.until_it_says("Done: terms")
        hosts.restart_scheduler()
    hosts.await_workers()
    with _to_its_end(hosts.dctx("annotate", *annotating)) as annotation:
        annotation.until_it_says("Listing words")
        hosts.cut_off("worker-3")
        assert "rows are in" not in annotation.output, "the annotation ended before the cut"
    return build.output, annotation.output


@contextmanager
def _to_its_end(process):
    yield process
    assert process.wait() == 0, process.output


def _write_certificate(folder, address):
    """Write a self-signed certificate for an address, which an S3 client checks, and its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, address)])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    known_as = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    certificate = builder.add_extension(known_as, critical=False).sign(key, hashes.SHA256())
    pem, files = serialization.Encoding.PEM, (folder / "s3.crt", folder / "s3.key")
    files[0].write_bytes(certificate.public_bytes(pem))
    files[1].write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return files

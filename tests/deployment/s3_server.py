"""SeaweedFS as an S3 server that can be stopped, and started again on the same data."""

import json
import signal
import uuid

from tests.deployment.processes import Process, free_port, program
from tests.support import missing

KEY, SECRET = "made-up-key", "made-up/secret"
READER = {"AWS_ACCESS_KEY_ID": "made-up-reader", "AWS_SECRET_ACCESS_KEY": SECRET}


class S3Server:
    def __init__(self, folder, host="http://127.0.0.1"):
        try:
            import s3fs
        except ImportError:
            missing("s3fs")
        self._folder = folder
        self._ports = {
            f"{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        endpoint = f"{host}:{self._ports['s3.port']}"
        self.environment = {
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_MAX_ATTEMPTS": "1",  # so that it is dctx, and not botocore, that outlasts an outage
        }
        self.files = s3fs.S3FileSystem(
            key=KEY,
            secret=SECRET,
            endpoint_url=endpoint,
            use_listings_cache=False,
            config_kwargs={"retries": {"total_max_attempts": 1}},
        )
        users = {KEY: ["Admin", "Read", "Write", "List"], READER["AWS_ACCESS_KEY_ID"]: ["Read", "List"]}
        identities = [
            {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
            for key, actions in users.items()
        ]
        (folder / "keys.json").write_text(json.dumps({"identities": identities}))

    def start(self):
        self.launch()
        self.process.until(self._takes_writes)

    def launch(self, prefix=(), more_options=None):
        options = {
            "dir": self._folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 100,
            "volume.preStopSeconds": 0,
            "s3": "true",
            "s3.port.iceberg": 0,
            "s3.config": "keys.json",
            **self._ports,
            **(more_options or {}),
        }
        command = [program("weed"), "server", *(f"-{name}={value}" for name, value in options.items())]
        self.process = Process(self._folder, [*prefix, *command])

    def stop(self):
        self.process.stop(signal.SIGKILL)

    def new_folder(self):
        return f"s3://bucket/{uuid.uuid4().hex}"

    def _takes_writes(self):
        try:
            self.files.makedirs("bucket", exist_ok=True)
            self.files.pipe_file("bucket/ready", b"yes")
        except Exception:
            return False
        return True

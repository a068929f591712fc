"""What can be checked of the image and the Compose file without a container engine."""

import json
import subprocess
import tomllib
from pathlib import Path

from dask.utils import parse_bytes
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dctx.runtime.cluster import WORKER_CONFIG, WORKER_ENVIRONMENT, as_environment
from dctx.runtime.keys import KEY, tls_config, write_keys
from tests.deployment.processes import program

ROOT = Path(__file__).parents[2]


def test_the_compose_file_is_valid_and_keeps_to_this_machine(tmp_path):
    command = [program("docker-compose"), "-f", ROOT / "docker/compose.yaml", "--profile=job", "config"]
    environment = {"HOME": str(tmp_path), "DCTX_S3_KEY": "made-up", "DCTX_S3_SECRET": "made-up"}
    result = subprocess.run([*command, "--format=json"], capture_output=True, text=True, env=environment)
    assert (result.returncode, result.stderr) == (0, "")
    services = json.loads(result.stdout)["services"]
    published = {
        (port["host_ip"], port["target"]) for each in services.values() for port in each.get("ports", ())
    }
    assert published == {("127.0.0.1", 8333)}
    worker = services["worker"]
    assert int(worker["deploy"]["resources"]["limits"]["memory"]) == parse_bytes(worker["command"][-1])
    assert {name: str(value) for name, value in WORKER_ENVIRONMENT.items()}.items() <= worker[
        "environment"
    ].items()
    assert as_environment(WORKER_CONFIG).items() <= worker["environment"].items()
    for service, role in {"scheduler": "scheduler", "worker": "worker", "dctx": "client"}.items():
        assert as_environment(tls_config("/keys", role)).items() <= services[service]["environment"].items()
        assert [volume["target"] for volume in services[service]["volumes"]] == ["/keys"]


def test_composes_keys_are_private_and_made_once(tmp_path):
    write_keys(tmp_path)
    key = (tmp_path / KEY).read_text()
    write_keys(tmp_path)
    assert (tmp_path / KEY).read_text() == key
    assert (tmp_path / KEY).stat().st_mode & 0o077 == 0


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    lines = (ROOT / "docker/constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    assert '".[s3]"' in (ROOT / "docker/install.sh").read_text()
    for needed in map(Requirement, project["dependencies"] + extras["s3"]):
        assert pins[canonicalize_name(needed.name)] in needed.specifier

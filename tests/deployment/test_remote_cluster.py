"""`dask scheduler` and `dask worker`, started apart, that share no folder and talk over TLS."""

import json
import shutil
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

import pytest
from distributed import Security

import dctx
from dctx.demo.tour import CORPUS, GOLD, ITEMS
from dctx.errors import DctxError
from dctx.io.folder import Folder
from dctx.preflight import check_for_building
from dctx.runtime.tasks import run_tasks
from tests.deployment.processes import Process, eventually, free_port
from tests.deployment.reference import assert_same_model, build_options
from tests.deployment.s3_server import READER, SECRET

OWN_FOLDER = "/proc/self/cwd"
"""Another folder in each process, as on machines that share no disk."""


class RemoteCluster:
    def __init__(self, folders, certificates, storage):
        self._folders, self._port = folders, free_port()
        self.address = f"tls://127.0.0.1:{self._port}"
        cert, key = map(str, certificates)
        self.security = Security(tls_ca_file=cert, tls_client_cert=cert, tls_client_key=key)
        self._environment = {**storage, "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": cert}
        for role in ("CLIENT", "SCHEDULER", "WORKER"):
            self._environment[f"DASK_DISTRIBUTED__COMM__TLS__{role}__CERT"] = cert
            self._environment[f"DASK_DISTRIBUTED__COMM__TLS__{role}__KEY"] = key

    def process(self, *command, **environment):
        return Process(self._folders.mktemp(command[1]), command, self._environment | environment)

    def scheduler(self):
        return self._serving("scheduler", "--protocol=tls", f"--port={self._port}")

    @contextmanager
    def worker(self, **environment):
        others = len(self.client.dask.nthreads())
        with self._serving("worker", self.address, "--nthreads=1", "--no-nanny", **environment) as worker:
            worker.until_it_says("Registered to")
            yield worker
        eventually(lambda: len(self.client.dask.nthreads()) == others, "the worker to go")

    def _serving(self, *arguments, **environment):
        loopback = ("--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard")
        return self.process("dask", *arguments, *loopback, **environment)


@pytest.fixture(scope="module")
def remote(tmp_path_factory, certificates, s3_server):
    """A scheduler without workers, and a client of it."""
    cluster = RemoteCluster(tmp_path_factory, certificates, s3_server.environment)
    with cluster.scheduler() as scheduler:
        scheduler.until_it_says("Scheduler at")
        with dctx.Client(cluster.address, security=cluster.security) as cluster.client:
            yield cluster


def test_the_whole_job_runs_on_s3_through_an_outage(remote, s3, synthetic, cluster, demo_workspace):
    workspace, results = s3.new_folder(), s3.new_folder()
    with ExitStack() as stack:
        workers = [stack.enter_context(remote.worker()) for _ in range(2)]
        run = remote.process(
            "dctx", "run", "--scheduler", remote.address, *build_options(synthetic, workspace)
        )
        stack.enter_context(run)
        run.until_it_says("Examining files")
        s3.stop()
        run.until(lambda: any("does not answer" in each.output for each in (run, *workers)))
        s3.start()
        assert run.wait() == 0, run.output

        evaluation = remote.process(
            *("dctx", "evaluate", "--workspace", workspace, "--out", results),
            *("--items", f"{synthetic}/{ITEMS}", "--gold", f"{synthetic}/{GOLD}"),
            DASK_SCHEDULER_ADDRESS=remote.address,
        )
        assert stack.enter_context(evaluation).wait() == 0, evaluation.output
        assert {address for each in (*workers, s3.process) for address in each.listens_on()} == {"127.0.0.1"}

    assert_same_model(workspace, demo_workspace)
    data = demo_workspace / "synthetic"
    expected = dctx.Client(cluster).evaluate(demo_workspace, data / ITEMS, data / GOLD)
    scores = json.loads(s3.files.cat_file(f"{results}/scores.json"))
    assert scores.keys() == expected.keys()
    for model, row in expected.items():
        for measure in ("gap", "tau_b", "best", "oot"):
            assert scores[model][measure] == pytest.approx(row[measure], abs=0.01)

    assert all(list(worker.folder.rglob("*.block")) for worker in workers)
    manifests = [name for name in s3.files.find(workspace) if name.endswith(".json")]
    texts = [
        *(each.output for each in (run, evaluation, *workers)),
        *map(str, s3.files.cat(manifests).values()),
    ]
    assert not [text for text in texts if SECRET in text]


def test_waiting_for_workers_has_a_limit(remote, demo_workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("DCTX_WORKER_TIMEOUT", "1s")
    monkeypatch.setenv("DCTX_MIN_WORKERS", "3")
    with pytest.raises(DctxError, match=rf"after 1 s: 0 of 3 workers have joined .* {remote.address}"):
        remote.client.build(demo_workspace / "synthetic" / CORPUS, tmp_path)


def test_a_tls_address_without_certificates_says_what_to_set(remote):
    with pytest.raises(DctxError, match="DASK_DISTRIBUTED__COMM__TLS__CA_FILE"):
        _ = dctx.Client(remote.address).dask


def test_a_worker_with_other_code_is_refused(remote, demo_workspace, tmp_path):
    other = tmp_path / "other" / "dctx"
    shutil.copytree(Path(dctx.__file__).parent, other)
    with remote.worker(PYTHONPATH=other.parent):
        (other / "preflight.py").rename(tmp_path / "preflight.py")
        with pytest.raises(DctxError, match="has no dctx, or another version"):
            remote.client.build(demo_workspace / "synthetic" / CORPUS, tmp_path / "work")
        (tmp_path / "preflight.py").rename(other / "preflight.py")
        (other / "added.py").write_text("# A later commit of the same version.\n")
        with pytest.raises(DctxError, match=r"has dctx \S+ \(code \w+\), but this process has dctx"):
            remote.client.build(demo_workspace / "synthetic" / CORPUS, tmp_path / "work")


def install_pipeline(cache, version):
    """Just enough of one to be found, since the build must stop before it is loaded."""
    folder = cache / "pipelines" / "en_own"
    folder.mkdir(parents=True)
    (folder / "config.cfg").touch()
    (folder / "meta.json").write_text(json.dumps({"lang": "en", "name": "own", "version": version}))


@pytest.mark.skipif(not Path(OWN_FOLDER).exists(), reason="needs /proc")
def test_what_a_worker_lacks_is_named_before_any_work(remote, s3, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DCTX_CACHE", str(tmp_path / "here"))
    install_pipeline(tmp_path / "here", "1.0")
    corpus = tmp_path / "raw.txt"
    corpus.write_text("The singer hums a tune.\n")

    def refused(message, corpus=corpus, workspace=tmp_path / "work"):
        with pytest.raises(DctxError, match=f"worker tls://.*{message}"):
            remote.client.build(corpus, workspace, settings={"corpus.pipeline": "en_own"})
        assert "tokens" not in Folder.at(workspace).names()

    with remote.worker(DCTX_CACHE=tmp_path / "there", **READER):
        refused(f"does not see the workspace {OWN_FOLDER}/work", workspace=f"{OWN_FOLDER}/work")
        refused("cannot use the workspace. Access to .* is denied", workspace=s3.new_folder())
        refused(f"{OWN_FOLDER}/raw.txt", corpus=f"{OWN_FOLDER}/raw.txt")
        refused("lacks the spaCy pipeline")
        install_pipeline(tmp_path / "there", "2.0")
        refused(r"en_own-2\.0, but this process en_own-1\.0")


def test_tasks_do_not_wait_for_ever_once_all_workers_are_gone(remote, monkeypatch):
    monkeypatch.setenv("DCTX_WORKER_TIMEOUT", "1s")
    monkeypatch.setattr("dctx.runtime.workers.QUIET_SECONDS", 0.1)
    with pytest.raises(DctxError, match="0 of 1 workers"):
        run_tasks(remote.client.dask, "nothing", int, [()])


@pytest.mark.parametrize("is_fit", [True, False])
def test_a_worker_that_joins_later_is_checked_before_it_works(remote, tmp_path, is_fit):
    code = tmp_path / "other" / "dctx"
    shutil.copytree(Path(dctx.__file__).parent, code, ignore=shutil.ignore_patterns("__pycache__"))
    if not is_fit:
        (code / "added.py").write_text("# A later commit of the same version.\n")
    with remote.worker():
        check_for_building(remote.client.dask, Folder.at(tmp_path / "work"))
    refusal = pytest.raises(DctxError, match=r"has dctx \S+ \(code \w+\), but this process has dctx")
    with remote.worker(PYTHONPATH=code.parent), nullcontext() if is_fit else refusal:
        run_tasks(remote.client.dask, "marking", Path.touch, [(tmp_path / "marked",)])
    assert (tmp_path / "marked").exists() == is_fit

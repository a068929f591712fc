import asyncio
import os
import pickle
import signal
import ssl
import sys

import dask
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, Security, rpc

import dctx
from dctx.nmf.cluster.pinning import PinnedCall
from dctx.runtime import workers
from dctx.runtime.preload import private_memory, release_free_memory
from dctx.runtime.tasks import TaskLoop
from dctx.runtime.workers import check_memory
from tests.corpora import write_corpus
from tests.faults.runs import wait_for

MEMORY = 10**9


def fill(dask_worker, share=0.85):
    """Take memory that Dask cannot spill, as a parser does."""
    dask_worker.ballast = None
    release_free_memory()
    dask_worker.ballast = np.ones(int(share * MEMORY) - private_memory(), np.uint8)


async def look_at_memory(dask_worker):
    await dask_worker.memory_manager.memory_monitor(dask_worker)


def environment():
    return {name: value for name, value in os.environ.items() if not name.startswith(("__DASK", "PYTEST"))}


def statuses(cluster):
    return {facts["status"] for facts in cluster.scheduler_info()["workers"].values()}


@pytest.fixture(scope="module")
def local():
    """A cluster that dctx started, and the environment before it did."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "MALLOC_TRIM_THRESHOLD_"):
            patch.delenv(name, raising=False)
        patch.setenv("MKL_NUM_THREADS", "3")
        before = environment()
        hasty = dask.config.set({"distributed.deploy.lost-worker-timeout": "1ms"})
        with hasty, dctx.Client(workers=1, memory=MEMORY) as client:
            yield client.dask, before


@pytest.mark.parametrize("stranger", ["plain", "no certificate", "other keys"])
def test_a_client_without_the_key_cannot_run_a_task(local, stranger, tmp_path):
    cluster, proof = local[0], tmp_path / "ran"
    authority, other = cluster.security.tls_ca_file, Security.temporary()
    other.tls_ca_file = authority  # it trusts the cluster, so only the cluster can refuse
    no_certificate = ssl.create_default_context(cadata=authority)
    no_certificate.check_hostname = False
    connection = {
        "plain": {},
        "no certificate": {"ssl_context": no_certificate},
        "other keys": other.get_connection_args("client"),
    }[stranger]

    async def run_at(address, **connection):
        async with rpc(address, connection_args=connection, timeout=1) as server:
            await server.run(function=pickle.dumps(proof.touch))

    [(worker, facts)] = cluster.scheduler_info()["workers"].items()
    for address in (worker, facts["nanny"], cluster.scheduler.address):
        with pytest.raises(OSError):  # noqa: PT011
            asyncio.run(run_at(address if connection else address.replace("tls:", "tcp:"), **connection))
    assert not proof.exists()
    asyncio.run(run_at(worker, **cluster.security.get_connection_args("client")))
    assert proof.exists()


def test_a_local_cluster_serves_no_http_and_shows_its_key_to_nobody(local):
    cluster = local[0]
    [(address, pid)] = cluster.run(os.getpid).items()
    worker = psutil.Process(pid)
    listening = {each.laddr.port for each in worker.net_connections() if each.status == psutil.CONN_LISTEN}
    assert listening == {int(address.rpartition(":")[2])}
    port = cluster.cluster.scheduler.http_server.port
    assert port not in {each.laddr.port for each in psutil.Process().net_connections()}
    secret = cluster.security.tls_worker_key.splitlines()[1]
    assert secret not in str([worker.cmdline(), worker.environ()])


def test_a_killed_worker_comes_back_and_the_users_environment_is_left_alone(local):
    cluster, before = local
    [(first, process)] = cluster.run(os.getpid).items()
    assert environment() == before
    os.kill(process, signal.SIGKILL)
    wait_for(lambda: cluster.nthreads().keys() - {first}, lambda: cluster.cluster.workers)
    assert list(cluster.run(os.getenv, "NUMBA_NUM_THREADS").values()) == ["1"]
    assert list(cluster.run(os.getenv, "MKL_NUM_THREADS").values()) == ["3"]
    wait_for(lambda: environment() == before)


def test_work_that_cannot_fit_is_refused_with_both_numbers(local):
    check_memory(local[0], MEMORY, "This")
    with pytest.raises(dctx.DctxError, match=r"needs about 2\.5 GB .* have 1\.0 GB.*memory='3GB'"):
        check_memory(local[0], 2_500_000_000, "This")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells mapped pages apart")
def test_a_worker_goes_on_with_full_memory_and_mapped_files_and_ends_past_its_limit(local, tmp_path):
    cluster = local[0]
    [address] = cluster.nthreads()
    [nanny] = cluster.cluster.workers.values()
    np.ones(MEMORY // 4, np.uint8).tofile(tmp_path / "table")

    def map_table(dask_worker):
        dask_worker.table = np.memmap(tmp_path / "table", mode="r")
        dask_worker.table[::4096].sum()
        return psutil.Process().memory_info().rss

    cluster.run(fill)
    assert cluster.run(map_table)[address] > MEMORY
    cluster.run(look_at_memory)
    nanny.periodic_callbacks["memory_monitor"].callback()
    assert cluster.submit(abs, -1, workers=[address]).result(timeout=30) == 1
    cluster.run(fill, share=1.1, on_error="ignore")
    wait_for(lambda: address not in cluster.nthreads())


def wait_for_a_pinned_task(cluster):
    """As a factorisation does."""
    [address], loop = cluster.nthreads(), TaskLoop(cluster, "factorize")
    loop.gather([PinnedCall(cluster, address)(int)])
    loop.run(pinned_to=[address])


@pytest.fixture(scope="module")
def paused():
    """A cluster of the user's own, whose worker Dask has paused."""
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        # `local` is still open, and has turned pausing off.
        dask.config.set(
            {"distributed.worker.memory.pause": 0.8, "distributed.worker.memory.terminate": False}
        ),
        LocalCluster(n_workers=1, memory_limit=MEMORY, **options) as local,
        Client(local, set_as_default=False) as cluster,
    ):
        cluster.run(fill)
        wait_for(lambda: statuses(cluster) == {"paused"})
        yield cluster


@pytest.mark.parametrize("work", ["build", "factorize"])
def test_a_paused_worker_stops_the_work_with_both_numbers_and_the_remedy(paused, work, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "PAUSED_SECONDS", 1)
    monkeypatch.setattr(workers, "QUIET_SECONDS", 0.1)
    run = {
        "build": lambda: dctx.Client(paused).build(write_corpus(tmp_path / "corpus"), tmp_path / "work"),
        "factorize": lambda: wait_for_a_pinned_task(paused),
    }[work]
    with pytest.raises(dctx.DctxError, match=r"holds [\d.]+ [MG]B of its 1.0 GB.*more memory"):
        run()

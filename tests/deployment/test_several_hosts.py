"""The whole job across a network that fails."""

import pandas as pd

import dctx
from dctx.demo.tour import CORPUS, SETTINGS
from tests.deployment.hosts import Hosts, troubled_job
from tests.deployment.reference import SEVERAL_SHARDS, assert_same_counts

SMALL_TASKS = {"counts.batch_tokens": 16_000, "counts.block_rows": 50, "nmf.iterations": 150}
BUILD = SETTINGS | SEVERAL_SHARDS | SMALL_TASKS


def test_workers_that_are_cut_off_and_a_restarted_scheduler_change_nothing(cluster, demo_workspace, tmp_path):
    data, work, rows = "s3://bucket/synthetic", "s3://bucket/work", "s3://bucket/rows"
    building = ["--corpus", f"{data}/{CORPUS}", "--workspace", work]
    building += [f"--set={key}={value}" for key, value in BUILD.items()]
    with Hosts(tmp_path) as hosts:
        hosts.copy("put", demo_workspace / "synthetic", data)
        said, _ = troubled_job(hosts, building, ["--workspace", work, "--out", rows, "--top=2", "--pos=noun"])
        for name, folder in {"work": work, "rows": rows}.items():
            hosts.copy("get", folder, tmp_path / name)
        assert all(sent and received for sent, received in hosts.traffic().values())
    assert "A worker was lost" in said

    client = dctx.Client(cluster)
    calm = client.build(demo_workspace / "synthetic" / CORPUS, tmp_path / "calm", settings=BUILD)
    assert_same_counts(dctx.open(tmp_path / "work"), calm, ("noun", "verb", "adjective", "adverb"))
    client.annotate(calm, out=tmp_path / "calm-rows", top=2, pos="noun")
    found, expected = (
        pd.read_parquet(tmp_path / name).drop(columns="file") for name in ("rows", "calm-rows")
    )
    pd.testing.assert_frame_equal(found, expected)

"""Read and parse a corpus into a workspace."""

import argparse
import logging

import dctx

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--workspace", required=True)
parser.add_argument("--corpus", action="append", required=True, help="a file, folder, glob or URL")
parser.add_argument("--config", help="a preset or a YAML file")
options = parser.parse_args()
logging.basicConfig(format="%(message)s")
logging.getLogger("dctx").setLevel(logging.INFO)

with dctx.Client() as client:  # the cluster at DASK_SCHEDULER_ADDRESS, or a local one
    client.build(options.corpus, options.workspace, options.config, until="ingest")

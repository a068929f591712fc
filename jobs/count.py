"""Count the corpus that a workspace holds."""

import argparse
import logging

import dctx

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--workspace", required=True)
parser.add_argument("--config", help="a preset or a YAML file")
options = parser.parse_args()
logging.basicConfig(format="%(message)s")
logging.getLogger("dctx").setLevel(logging.INFO)

with dctx.Client() as client:  # the cluster at DASK_SCHEDULER_ADDRESS, or a local one
    client.build(None, options.workspace, options.config, until="count")

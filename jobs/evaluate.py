"""Score a workspace's models on a lexical substitution gold set."""

import argparse
import logging

import dctx

parser = argparse.ArgumentParser(description=__doc__)
for name in ("--workspace", "--items", "--gold", "--out"):
    parser.add_argument(name, required=True)
options = parser.parse_args()
logging.basicConfig(format="%(message)s")
logging.getLogger("dctx").setLevel(logging.INFO)

with dctx.Client() as client:  # the cluster at DASK_SCHEDULER_ADDRESS, or a local one
    scores = client.evaluate(options.workspace, options.items, options.gold, out=options.out)
for model, summary in scores.items():
    print(f"{model}: GAP {summary['gap']}, oot {summary['oot']}")

"""Score a workspace's models on a gold set, on the cluster at DASK_SCHEDULER_ADDRESS or a local one."""

import argparse
import json
import logging

import dctx

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--workspace", "--items", "--gold", "--out"):
        parser.add_argument(name, required=True)
    parser.add_argument("--candidates")
    parser.add_argument("--model", action="append", default=[])
    given = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("dctx").setLevel(logging.INFO)
    with dctx.Client() as client:
        scores = client.evaluate(
            given.workspace,
            given.items,
            given.gold,
            candidates=given.candidates,
            models=given.model,
            out=given.out,
        )
    print(json.dumps(scores, indent=1))

"""Every speed ratio, one after the other, on real data.

python -m benchmarks WORKSPACE TEXTS.jsonl PARSED_FILE...

WORKSPACE is built with the paper's sizes. The peer for counting takes 160 MB for each million parsed tokens.
Counting and queries are also timed for the first three parsed files alone.
Peers get the allocator's settings that dctx gives its workers, which speed them up too.
"""

import os
import subprocess
import sys
import tempfile

import dctx
from dctx.runtime.cluster import WORKER_ENVIRONMENT

if len(sys.argv) < 4:
    sys.exit(__doc__)
workspace, texts, *parsed = sys.argv[1:]
few = parsed[:3]
allocator = {name: str(value) for name, value in WORKER_ENVIRONMENT.items() if not name.endswith("_THREADS")}
with tempfile.TemporaryDirectory() as folder:
    with dctx.Client() as client:
        client.build(few, small := f"{folder}/small", until="factorize")
    for name, *arguments in [
        ("nmf_peers", workspace),
        ("nmf_convergence", workspace),
        ("nmf_kernel", workspace),
        ("nmf_workers", workspace),
        ("nmf_traffic", workspace),
        ("parsing", texts),
        ("ingest", parsed[0]),
        ("counting", *few),
        ("counting", *parsed),
        ("queries", small),
        ("queries", workspace),
        ("scorer", workspace),
        ("first_answer", workspace, texts),
        ("study", workspace),
        ("build", folder, texts),
        ("build", folder, *parsed),
    ]:
        print(f"\n== {name}", flush=True)
        # An earlier commit is timed as it was released, with its own settings.
        environment = os.environ if name == "build" else os.environ | allocator
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], env=environment, check=True)

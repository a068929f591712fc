import os
import subprocess
import sys
from pathlib import Path

from tests.pipelines import installed

TESTS = (
    "tests/nmf/test_kernels.py",
    "tests/counts/test_kernels.py",
    "tests/runtime/test_products.py",
    "tests/ingest/test_parsing.py::test_the_annotation_is_spacys_own",
)


def test_the_tuned_paths_match_the_naive_ones_on_a_plain_processor(tmp_path):
    """With no AVX of any kind, and no fused multiply-add."""
    for language in "en", "fr", "de":
        installed(language)
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *TESTS]
    result = subprocess.run(
        command, env=os.environ | plain, cwd=Path(__file__).parents[1], capture_output=True
    )
    assert result.returncode == 0, result.stdout.decode()

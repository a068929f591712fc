import os
import subprocess
import sys

import numpy as np
import pytest


def missing(component):
    """Skip on a user's machine, but fail in CI, where every component must be present."""
    if os.environ.get("CI"):
        pytest.fail(f"CI lacks {component}")
    pytest.skip(f"needs {component}")


def in_bfloat16(values):
    """Round to eight significant bits, with ties away from zero, and give float64."""
    fraction, exponent = np.frexp(np.asarray(values, float))
    return np.ldexp(np.trunc(fraction * 256 + np.copysign(0.5, fraction)) / 256, exponent)


def dctx_command(*arguments, check=True, **options):
    """Run the real command in a process of its own."""
    command = [sys.executable, "-m", "dctx", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert not check or result.returncode == 0, result.stderr
    return result

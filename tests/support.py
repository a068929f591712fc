import os
import subprocess
import sys

import pytest


def missing(component):
    """Skip on a user's machine, but fail in CI, where every component must be present."""
    if os.environ.get("CI"):
        pytest.fail(f"CI lacks {component}")
    pytest.skip(f"needs {component}")


def dctx_command(*arguments, check=True, **options):
    """Run the real command in a process of its own."""
    command = [sys.executable, "-m", "dctx", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert not check or result.returncode == 0, result.stderr
    return result

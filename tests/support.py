import os

import pytest


def missing(component):
    """Skip on a user's machine, but fail in CI, where every component must be present."""
    if os.environ.get("CI"):
        pytest.fail(f"CI lacks {component}")
    pytest.skip(f"needs {component}")

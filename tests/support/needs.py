import os
import time

import pytest


def need(available, reason):
    """Skip on a user's machine when something is missing; in CI that is a failure."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def eventually(check, seconds=60):
    """Return the first truthy result of `check()`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.05)
    return result

"""Public data sets that are too large, or not licensed, to be kept in the repository."""

import os
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("ONCOCHART_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def shared(name):
    """The path of a data set. Skips the calling test where it is absent."""
    path = ROOT / name
    if not path.exists():
        pytest.skip(f"the public data set {name} is absent; set ONCOCHART_TEST_DATA to its folder")
    return path

"""The kernels where the processor or the folders are not the usual ones."""

import os
import shutil
import subprocess
import sys

import pytest

from analytics.mine import mine
from tests.site import REPOSITORY

PROGRAM = """
from analytics.mine import mine, _statistics
print(mine(range(300), [i * i % 101 for i in range(300)]).tic, len(_statistics.stats.cache_hits))
"""


def test_a_plain_processor_and_a_read_only_package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(REPOSITORY / "analytics", tmp_path / "analytics", ignore=ignored)
    (package / "__pycache__").touch()  # A file in the folder's place stops root too.
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}

    def run(program, home):
        settings = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_CPU_NAME": "generic"}
        command = [sys.executable, "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, env=environment | settings).split()

    expected = pytest.approx(mine(range(300), [i * i % 101 for i in range(300)]).tic, abs=1e-12)
    for hits in (b"0", b"1"):
        tic, found = run(PROGRAM, tmp_path / "home")
        assert (float(tic), found) == (expected, hits)
    nowhere = package / "__pycache__"
    assert run("from analytics.kernel import most_cells; print(most_cells(99, 0.5))", nowhere) == [
        b"9"
    ]

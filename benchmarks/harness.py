"""What the benchmarks share: a throwaway warehouse, and a stopwatch for whole processes."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg2

import oncochart
from warehouse.server.cluster import ADMINISTRATOR, Cluster

# A child's peak memory starts at its parent's, so a small process stands between.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(done.returncode)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float | None


def timed_process(command: Sequence[str | Path]) -> Timing:
    done = subprocess.run(
        [sys.executable, "-c", STOPWATCH, *command], capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return Timing(*map(float, done.stdout.split()))


@contextmanager
def empty_warehouse() -> Iterator[tuple[Path, str]]:
    """A home with its server running, and the steward's URL."""
    os.environ.pop("ONCOCHART_DB", None)
    with tempfile.TemporaryDirectory() as home:
        steward = oncochart.open(home).steward
        try:
            url = steward.url()
            with psycopg2.connect(**Cluster(Path(home)).login(ADMINISTRATOR)) as connection:
                connection.cursor().execute("GRANT pg_checkpoint TO oncochart_steward")
            yield Path(home), url
        finally:
            steward.stop()


def settle(url: str) -> None:
    """Do what the server would do by itself in the day between two nights."""
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        connection.cursor().execute("VACUUM")
        connection.cursor().execute("CHECKPOINT")

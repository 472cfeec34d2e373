"""What the benchmarks share: a throwaway warehouse, and a stopwatch for whole processes."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import psycopg2

import oncochart
from warehouse.server.cluster import ADMINISTRATOR, Cluster

# A child's peak memory starts at its parent's, so a small process stands between.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[2:], stdout=None if sys.argv[1] else subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(done.returncode)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float | None

    def __str__(self) -> str:
        digits = 3 if self.seconds < 0.1 else 2 if self.seconds < 10 else 0
        return f"{self.seconds:,.{digits}f} s, {self.megabytes:,.0f} MB"


def timed_process(command: Sequence[str | Path], times_itself: bool = False) -> Timing:
    """A process that `times_itself` prints the seconds that count."""
    stopwatch = [sys.executable, "-c", STOPWATCH, "yes" if times_itself else ""]
    done = subprocess.run([*stopwatch, *command], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{shlex.join(map(str, command))[:300]}\n{done.stderr}")
    figures = done.stdout.split()
    return Timing(float(figures[0]), float(figures[-1]))


@contextmanager
def empty_warehouse(kept: Path | None = None) -> Iterator[tuple[Path, str]]:
    """A home with its server running, and the steward's URL."""
    os.environ.pop("ONCOCHART_DB", None)
    with nullcontext(kept) if kept else tempfile.TemporaryDirectory() as home:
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


Cells = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Bench:
    only: re.Pattern[str]
    keep: Path | None

    @contextmanager
    def place(self, name: str | None = None) -> Iterator[str]:
        """Work in a folder with a warehouse, which is kept if it has a name. Gives the steward's URL."""
        with tempfile.TemporaryDirectory() as scratch:
            kept = self.keep and name and self.keep.resolve() / name
            with empty_warehouse(kept and kept / "home") as (home, url), chdir(kept or scratch):
                os.environ["ONCOCHART_HOME"] = str(home)
                yield url

    def commands(self, commands: dict[str, str], **values: object) -> Cells:
        for name, command in commands.items():
            if self.only.search(name):
                words = shlex.split(command.format(**values))
                yield name, str(timed_process([sys.executable, "-m", "oncochart", *words]))

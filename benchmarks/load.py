"""Times loads beside bare COPY and dlt, on one server, in one run.

    python -m benchmarks.load [--facts 3000000] [--large 30000000] [--dlt PYTHON] [--repeats 3]

oncochart is timed as a whole process, from CSV to indexed and analysed. PYTHON is the interpreter
of an environment with `dlt[postgres]` and pyarrow.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psycopg2

from benchmarks import exports
from benchmarks.harness import Timing, empty_warehouse, settle, timed_process


def peer_table(url: str, indexed: bool) -> list[str]:
    """An empty copy of the fact table. Returns the statements that index it as ours is."""
    with psycopg2.connect(url) as connection, connection.cursor() as cursor:
        cursor.execute(
            """DROP SCHEMA IF EXISTS peer CASCADE; CREATE SCHEMA peer;
               CREATE TABLE peer.observation_fact (LIKE public.observation_fact INCLUDING DEFAULTS);
               SELECT replace(indexdef, ' public.', ' peer.') FROM pg_indexes
               WHERE schemaname = 'public' AND tablename = 'observation_fact'"""
        )
        indexes = [statement for (statement,) in cursor]
        if indexed:
            cursor.execute(";".join(indexes))
    return indexes


def bare_copy(url: str, ready: Path) -> Timing:
    indexes = peer_table(url, indexed=False)
    start = time.perf_counter()
    with (
        psycopg2.connect(url) as connection,
        connection.cursor() as cursor,
        ready.open("rb") as file,
    ):
        columns = file.readline().decode()
        cursor.copy_expert(f"COPY peer.observation_fact ({columns}) FROM STDIN CSV", file, 1 << 20)
        cursor.execute(";".join(["SET maintenance_work_mem = '512MB'", *indexes]))
    return Timing(time.perf_counter() - start, None)


def dlt_load(url: str, ready: Path, python: str, count: int) -> Timing:
    peer_table(url, indexed=True)
    timing = timed_process([python, Path(__file__).with_name("peer_dlt.py"), url, ready])
    expect(url, "SELECT count(*) FROM peer.observation_fact", count)
    return timing


def expect(url: str, query: str, count: int) -> None:
    with psycopg2.connect(url) as connection, connection.cursor() as cursor:
        cursor.execute(query)
        if cursor.fetchone() != (count,):
            raise SystemExit(f"Wrong result: {query} is not {count}")


def rows_in(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 24), b"")) - 1


def nights(folder: Path, mode: str) -> dict[str, Timing]:
    """A first load, the same files again, and a night that changes 1%."""
    (folder / "changes").mkdir(exist_ok=True)
    for old in (*folder.glob("changes/*"), *folder.glob("snapshot.csv")):
        old.unlink()

    def deliver(name: str, as_name: str) -> None:
        (folder / as_name).unlink(missing_ok=True)
        (folder / as_name).hardlink_to(folder / name)

    timings = {}
    with empty_warehouse() as (home, url):
        command = [
            sys.executable,
            "-m",
            "oncochart",
            "etl",
            "run",
            folder / f"{mode}.toml",
            "--home",
            home,
        ]
        for step, snapshot, change in (
            ("first load", "first.csv", "first.csv"),
            ("unchanged", "first.csv", "first.csv"),
            ("1% changed", "second.csv", "night.csv"),
        ):
            deliver(snapshot, "snapshot.csv")
            deliver(change, f"changes/{change}")
            timings[f"{step}, as {mode}"] = timed_process(command)
            print(step, mode, timings[f"{step}, as {mode}"], file=sys.stderr, flush=True)
            expect(url, "SELECT count(*) FROM observation_fact", rows_in(folder / snapshot))
            settle(url)
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=3_000_000)
    parser.add_argument("--large", type=int, help="also load this many facts, once")
    parser.add_argument("--dlt", metavar="PYTHON")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    results: dict[str, list[Timing]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        exports.write(folder, arguments.facts)
        ready = exports.write_ready(folder)
        for _ in range(arguments.repeats):
            with empty_warehouse() as (_, url):
                results["bare COPY and indexes"].append(bare_copy(url, ready))
                if arguments.dlt:
                    settle(url)
                    results["dlt"].append(dlt_load(url, ready, arguments.dlt, arguments.facts))
            for mode in ("snapshot", "changes"):
                for name, timing in nights(folder, mode).items():
                    results[name].append(timing)
        if arguments.large:
            exports.write(folder, arguments.large)
            for mode in ("snapshot", "changes"):
                for name, timing in nights(folder, mode).items():
                    results[f"{arguments.large:,} facts: {name}"].append(timing)
    for name, timings in results.items():
        seconds = [timing.seconds for timing in timings]
        peak = max(timing.megabytes or 0 for timing in timings)
        memory = f"{peak:6.0f} MB" if peak else ""
        spread = f"({min(seconds):.2f} to {max(seconds):.2f})"
        print(f"{name:46}{statistics.median(seconds):8.2f} s  {spread} {memory}")


if __name__ == "__main__":
    main()

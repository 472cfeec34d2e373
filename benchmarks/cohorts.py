"""Times cohort counts beside i2b2's method, on one server with one collation, in one run.

    python -m benchmarks.cohorts [--facts 10000000] [--repeats 5]

oncochart is timed through its Python API, from the query's XML to the count, its log included.
"""

import argparse
import itertools
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import psycopg2

import oncochart
from benchmarks import peer_i2b2
from benchmarks.harness import empty_warehouse, settle
from benchmarks.peer_i2b2 import Panel, Query

FACTS_A_PATIENT, VISITS_A_PATIENT, LEAVES = 20, 4, 10_000


def path(digits: str) -> str:
    """Each digit is a step down a tree of ten branches. Low numbers are the common concepts."""
    return "\\B\\" + "".join(f"{digit}\\" for digit in digits)


def panel(*nodes: str, **constraints: object) -> Panel:
    return Panel(tuple(map(path, nodes)), **constraints)


QUERIES = {
    "concepts": {
        "one common concept": Query((panel("0001"),)),
        "A and B and not C, 10 concepts each": Query(
            (panel("301"), panel("001"), panel("502", invert=True))
        ),
        "the same, 100 each": Query((panel("12"), panel("31"), panel("52", invert=True))),
        "the same, 1,000 each": Query((panel("1"), panel("3"), panel("5", invert=True))),
        "any of 5 folders, and a common one": Query(
            (panel("21", "22", "43", "64", "85"), panel("00"))
        ),
        "a rare concept and a large folder": Query((panel("7777"), panel("0"))),
    },
    "constraints": {
        "value, 10 concepts": Query((panel("002", above=60),)),
        "value, and a folder": Query((panel("03", above=40), panel("2"))),
        "date, 100 concepts": Query((panel("04", years=(2012, 2014)),)),
        "date, two panels": Query(
            (panel("1", years=(2010, 2011)), panel("05", years=(2015, 2020)))
        ),
        "same visit, 100 concepts each": Query((panel("01"), panel("23")), "SAMEVISIT"),
        "same visit, with an exclusion": Query(
            (panel("2"), panel("02"), panel("4", invert=True)), "SAMEVISIT"
        ),
        "temporal, within a year": Query((panel("03"), panel("11")), span=("LESSEQUAL", 365)),
        "temporal, first event": Query(
            (panel("2"), panel("06")), span=("GREATER", 730), pick="FIRST"
        ),
    },
}


def write_tables(folder: Path, count: int) -> dict[str, int]:
    """An i2b2 warehouse, in the order of its patients. Returns the number of facts under each path."""
    random = np.random.default_rng(0)
    patients = count // FACTS_A_PATIENT
    visit = np.sort(random.integers(0, patients * VISITS_A_PATIENT, count))
    concept = (LEAVES * random.random(count) ** 2).astype(int)
    pl.DataFrame(
        {"visit": visit, "concept": concept, "value": random.gamma(2, 20, count).round(1)}
    ).select(
        encounter_num="visit",
        patient_num=pl.col("visit") // VISITS_A_PATIENT * 1009 + 100_000_000,
        concept_cd="B:" + pl.col("concept").cast(pl.String).str.zfill(4),
        start_date=(14_000 + pl.col("visit").hash() % 5000).cast(pl.Int32).cast(pl.Date),
        instance_num=pl.int_range(pl.len()) % 1000,
        valtype_cd=pl.lit("N"),
        tval_char=pl.lit("E"),
        nval_num="value",
    ).write_parquet(folder / "observation_fact.parquet")
    numbers = pl.int_range(patients) * 1009 + 100_000_000
    pl.select(patient_num=numbers).write_parquet(folder / "patient_dimension.parquet")
    nodes = [
        "".join(digits)
        for depth in range(1, 5)
        for digits in itertools.product("0123456789", repeat=depth)
    ]
    pl.DataFrame(
        {"concept_path": map(path, nodes), "concept_cd": [f"B:{node}" for node in nodes]}
    ).write_csv(folder / "concept_dimension.csv")
    sizes = np.bincount(concept, minlength=LEAVES)
    return {
        path(node): int(sizes[int(node.ljust(4, "0")) : int(node.ljust(4, "9")) + 1].sum())
        for node in nodes
    }


def timed(ask: Callable[[], int]) -> tuple[float, int]:
    start = time.perf_counter()
    answer = ask()
    return time.perf_counter() - start, answer


def our_count(warehouse: oncochart.Warehouse, xml: str) -> int:
    return warehouse.cohort(xml).count


def compare(home: Path, url: str, sizes: dict[str, int], repeats: int) -> None:
    warehouse = oncochart.open(home)
    cursor = psycopg2.connect(url, options="-c search_path=peer").cursor()
    for group, queries in QUERIES.items():
        ratios = []
        for name, query in queries.items():
            sides = (
                partial(our_count, warehouse, query.xml()),
                partial(peer_i2b2.count, cursor, query, sizes),
            )
            rounds = [[timed(side) for side in sides] for _ in range(repeats + 1)][
                1:
            ]  # the first warms up
            counts = {count for both in rounds for _, count in both}
            if len(counts) > 1:
                raise SystemExit(f"{name}: the counts differ: {counts}")
            ours, theirs = (statistics.median(both[side][0] for both in rounds) for side in (0, 1))
            ratios.append(theirs / ours)
            print(
                f"{name:40}{counts.pop():8,} patients{ours * 1e3:8.1f} ms"
                f"{theirs * 1e3:9.1f} ms{ratios[-1]:7.1f}x",
                flush=True,
            )
        print(
            f"{group}: geometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x\n"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, empty_warehouse() as (home, url):
        sizes = write_tables(Path(scratch), arguments.facts)
        seconds, _ = timed(
            lambda: (
                oncochart.open(home)
                .steward.load(scratch, kind="i2b2", consent_required=False)
                .patients
            )
        )
        print(f"Imported {arguments.facts:,} facts in {seconds:.0f} s\n", flush=True)
        with psycopg2.connect(url) as connection:
            connection.cursor().execute(peer_i2b2.SET_UP)
        settle(url)
        compare(home, url, sizes, arguments.repeats)


if __name__ == "__main__":
    main()

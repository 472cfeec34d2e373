"""The speed of MIC beside minepy, and of all pairs on one thread and two.

PEER is an environment with minepy. On Python 3.11 it builds from its source archive with numpy 1,
after `cython minepy/mine.pyx`.

python -m benchmarks.association PEER [pair] [threads] [large] [--table FILE]
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import oncochart
from benchmarks import peer_minepy
from benchmarks.harness import timed_process

# Rows, and how many pairs of them are timed.
SIZES = {85: 400, 1_000: 25, 5_000: 3, 20_000: 1}
# How each kind of data is made from uniform noise.
DATA = {
    "noise": lambda x, y: (x, y),
    "x has 5 values": lambda x, y: (np.floor(5 * x), y),
    "both have 10 values": lambda x, y: (np.floor(10 * x), np.floor(10 * y)),
}


def pair(arguments: argparse.Namespace, folder: Path) -> None:
    print("| data | estimator | n | minepy, ms | oncochart, ms | ratio |")
    rng = np.random.default_rng(0)
    for data, estimator in [("noise", "mic_e"), *((data, "mic_approx") for data in DATA)]:
        for n, count in SIZES.items():
            pairs = np.array([DATA[data](*rng.random((2, n))) for _ in range(count)])
            np.save(folder / "pairs.npy", pairs)
            peer = [
                arguments.peer / "bin/python",
                peer_minepy.__file__,
                folder / "pairs.npy",
                estimator,
            ]
            compute = partial(oncochart.mine, estimator=estimator)
            compute(*pairs[0])
            ours = theirs = math.inf
            for _ in range(3 if n < 20_000 else 1):
                seconds, expected = json.loads(subprocess.check_output(peer))
                own, found = peer_minepy.timed(compute, [*pairs] * 10)
                ours, theirs = min(ours, own), min(theirs, seconds)
            np.testing.assert_allclose([one.mic for one in found[:count]], expected, atol=1e-9)
            times = f"{theirs * 1e3:,.2f} | {ours * 1e3:.3f} | {theirs / ours:.0f}"
            print(f"| {data} | {estimator} | {n:,} | {times} |")


def threads(arguments: argparse.Namespace, folder: Path) -> None:
    print("| rows | columns | one thread, s | two, s | ratio |")
    for rows, columns in ((85, 400), (1_000, 70), (5_000, 24)):
        frame = pl.DataFrame(np.random.default_rng(0).random((rows, columns)))
        oncochart.associate(frame[:, :2])
        times: dict[int, list[float]] = {1: [], 2: []}
        for seed, count in enumerate([1, 2] * 3):
            with ThreadPoolExecutor(count) as pool:
                start = time.perf_counter()
                oncochart.associate(frame, executor=pool, seed=seed + 1)
                times[count].append(time.perf_counter() - start)
        one, two = map(np.median, times.values())
        print(f"| {rows:,} | {columns} | {one:.2f} | {two:.2f} | {one / two:.2f} |")


def large(arguments: argparse.Namespace, folder: Path) -> None:
    pl.DataFrame(np.random.default_rng(0).random((200_000, 3))).write_csv(folder / "large.csv")
    for table in filter(None, (folder / "large.csv", arguments.table)):
        command = [
            sys.executable,
            "-m",
            "oncochart",
            "associate",
            "--from",
            table,
            "--format",
            "csv",
        ]
        print(table.name, timed_process(command))


def main() -> None:
    parts = {part.__name__: part for part in (pair, threads, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--table", type=Path, help="a file of your own, for `large`")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            print(f"\n{name}", flush=True)
            parts[name](arguments, Path(folder))


if __name__ == "__main__":
    main()

"""The speed of MIC beside minepy, and of all pairs on one thread and two.

uv venv PEER && uv pip install --python PEER/bin/python 'numpy<2' 'setuptools<70' wheel cython
uv pip install --python PEER/bin/python --no-build-isolation minepy
python -m benchmarks.association PEER [pair] [threads] [large] [--table FILE]
"""

import argparse
import json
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
SIZES = {85: 400, 1_000: 25, 5_000: 5, 20_000: 2}
TIED_VALUES = 10


def pair(arguments: argparse.Namespace, folder: Path) -> None:
    print("| data | estimator | n | minepy, ms | oncochart, ms | ratio |")
    rng = np.random.default_rng(0)
    for data, estimator in (("noise", "mic_approx"), ("noise", "mic_e"), ("tied", "mic_approx")):
        for n, count in SIZES.items():
            pairs = rng.random((count, 2, n))
            np.save(
                folder / "pairs.npy",
                pairs := np.floor(pairs * TIED_VALUES) if data == "tied" else pairs,
            )
            peer = [
                arguments.peer / "bin/python",
                peer_minepy.__file__,
                folder / "pairs.npy",
                estimator,
            ]
            theirs, expected = json.loads(subprocess.check_output(peer))
            compute = partial(oncochart.mine, estimator=estimator)
            compute(*pairs[0])
            ours, found = peer_minepy.timed(compute, [*pairs] * 5)
            np.testing.assert_allclose([one.mic for one in found[:count]], expected, atol=1e-9)
            print(
                f"| {data} | {estimator} | {n:,} | {theirs * 1e3:,.2f} | {ours * 1e3:.3f} | {theirs / ours:.0f} |"
            )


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

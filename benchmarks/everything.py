"""The time and peak memory of each command, API function and kind of source, and of odd shapes.

    python -m benchmarks.everything [PATIENTS...] [--part PART] [--keep FOLDER] [--only PATTERN]

The server's own memory is not counted. To profile one row, load once with `--keep`, and then name
the row with `--only`.
"""

import argparse
import re
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks import commands, shapes, sources
from benchmarks.harness import Bench

PARTS = {"commands": commands.measure, "sources": sources.measure, "shapes": shapes.measure}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("patients", nargs="*", type=int, default=[7_000, 100_000, 1_000_000])
    parser.add_argument("--part", action="append", choices=PARTS)
    parser.add_argument("--keep", type=Path, help="Keep the hospitals here, and use them again.")
    parser.add_argument("--only", type=re.compile, default="", help="The rows to time.")
    arguments = parser.parse_args()
    for part in arguments.part or PARTS:
        sizes, rows = shapes.SCALES if part == "shapes" else arguments.patients, defaultdict(list)
        for size in sizes:
            for name, cell in PARTS[part](Bench(arguments.only, arguments.keep), size):
                print(size, name, cell, file=sys.stderr, flush=True)
                rows[name].append(cell)
        print(f"\n| {part} |", *(f"{size:,} |" for size in sizes))
        print("|---" * (len(sizes) + 1) + "|")
        for name, cells in rows.items():
            print(f"| {name} |", *(f"{cell} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()

"""The report reader's speed and memory, beside medspaCy's default pipeline.

    uv venv PEER && uv pip install --python PEER/bin/python medspacy 'numpy<2'
    python benchmarks/nlp_speed.py DATA_FOLDER PEER [--characters N]

Each tool reads TCGA pathology reports in a fresh process, alone and then with a pool of two.
Starting up is not timed. medspaCy is given a shorter run of the same reports. Memory is the peak
of the largest process; the last row reads four times as much, to show whether it grows.
"""

import argparse
import gzip
import itertools
import json
import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any

PEER_SHARE = 20
WARM_UP = "Invasive carcinoma, 12 mm. No necrosis."


def reports(data: Path, characters: int) -> Iterator[str]:
    """As many reports as make up the characters, going round the set if need be."""
    with gzip.open(data / "reports" / "tcga.jsonl.gz", "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    # The file is grouped by hospital. A stride mixes them, so that a short run is a fair sample.
    mixed = [text for offset in range(PEER_SHARE) for text in texts[offset::PEER_SHARE]]
    for text in itertools.cycle(mixed):
        if characters <= 0:
            return
        characters -= len(text)
        yield text


@cache
def medspacy_pipeline() -> Any:
    import medspacy
    from loguru import logger

    logger.remove()  # Its sentence splitter would otherwise spend its time on debug messages.
    return medspacy.load()


def read_with_medspacy(text: str) -> int:
    return len(medspacy_pipeline()(text).ents)


def read(tool: str, texts: Iterable[str], pool: Executor | None) -> int:
    if tool == "medspaCy":
        return sum((pool.map if pool else map)(read_with_medspacy, texts))
    from nlp.reading import extract_each

    return sum(len(report.findings) for report in extract_each(texts, executor=pool))


def measure(tool: str, data: Path, characters: int, cores: int) -> None:
    """Runs in the tool's own environment, and prints characters a second and megabytes."""
    texts = list(reports(data, characters))
    read(tool, [WARM_UP], None)
    # Forked workers inherit the pipeline that has just been built.
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(cores, fork) if cores > 1 else nullcontext() as pool:
        read(tool, [WARM_UP], pool)
        started = time.perf_counter()
        read(tool, texts, pool)
        seconds = time.perf_counter() - started
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = max(resource.getrusage(who).ru_maxrss for who in whose) / 1024
    print(sum(map(len, texts)) / seconds, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description="Speed and memory beside medspaCy.")
    parser.add_argument("data", type=Path, help="the folder that holds reports/")
    parser.add_argument("peer", type=Path, help="a virtual environment with medspaCy in it")
    parser.add_argument("--characters", type=int, default=20_000_000)
    parser.add_argument("--measure", nargs=2, metavar=("TOOL", "CORES"), help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    size, peer = arguments.characters, arguments.peer / "bin" / "python"
    if arguments.measure:
        measure(arguments.measure[0], arguments.data, size, int(arguments.measure[1]))
        return
    if not peer.exists():
        parser.error(f"{arguments.peer} is not a virtual environment")
    runs = [
        *(("medspaCy", peer, cores, size // PEER_SHARE) for cores in (1, 2)),
        *(("oncochart", sys.executable, cores, size) for cores in (1, 2)),
        ("oncochart", sys.executable, 2, 4 * size),
    ]
    print("| tool | cores | characters | a second | times medspaCy on one core | peak MB |")
    print("|---|---|---|---|---|---|")
    base = None
    for tool, python, cores, characters in runs:
        command = [python, __file__, arguments.data, arguments.peer, f"--characters={characters}"]
        done = subprocess.run(
            [*map(str, command), "--measure", tool, str(cores)], capture_output=True, text=True
        )
        if done.returncode:
            raise SystemExit(done.stderr)
        speed, peak = map(float, done.stdout.split()[-2:])
        base = base or speed
        print(
            f"| {tool} | {cores} | {characters:,} | {speed:,.0f} | {speed / base:.1f} | {peak:.0f} |"
        )


if __name__ == "__main__":
    main()

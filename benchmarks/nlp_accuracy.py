"""Accuracy and speed of the report reader on public reports.

    python benchmarks/nlp_accuracy.py DATA_FOLDER [--part held-out|development]

A third of each set is held out, by a hash of the report's id. Rules are written on the other
two thirds. This script prints counts only, so that running it shows no held-out text.
"""

import gzip
import hashlib
import json
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def is_held_out(key: str) -> bool:
    """A patient who is in two sets has one id, and so falls on the same side in both."""
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8]) % 3 == 0


def read(folder: Path, name: str, *, held_out: bool) -> list[Record]:
    with gzip.open(folder / "reports" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    # The NegEx kit repeats a sentence under a new id for each concept in it.
    return [
        record
        for record in records
        if is_held_out(record["text"].lower() if name == "negex" else record["id"]) == held_out
    ]

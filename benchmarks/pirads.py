"""The PI-RADS model's code on synthetic and on real text, and the time that training takes.

    python -m benchmarks.pirads DATA_FOLDER

The real text is TCGA's prostate pathology, from which the grade group is predicted. Numbers never
become phrases, and the 60 characters after any word for a Gleason grade are masked as well.
"""

import gzip
import json
import logging
import re
import sys
import tempfile
from pathlib import Path

import polars as pl

import oncochart
from benchmarks.harness import timed_process
from etl.demo.hospital import write_hospital

GRADES = re.compile(
    r"(?is)(?:g[l1i]e[ae]s[o0]n|grad(?:e|ing)|pattern|score|isup|primary|secondary|tertiary).{0,60}"
)
REPORTS = 2_000


def show(name: str, path: Path, **options: object) -> None:
    for shuffle in (False, True):
        training = oncochart.train_pirads(path, shuffle=shuffle, **options)
        figures = (
            f"{own['auc']:.2f} | {own['accuracy']:.0%} | {own['calibration_error']:.2f}"
            for own in training.scores.values()
        )
        print(
            f"| {'shuffled' if shuffle else name} | {training.reports:,} | {' | '.join(figures)} |"
        )


def grade_group(primary: int, secondary: int) -> int:
    total = primary + secondary
    return 1 if total <= 6 else 2 + (primary > 3) if total == 7 else min(total - 4, 5)


def main(data: Path, folder: Path) -> None:
    logging.disable()
    print("| text | reports | tree: AUC | accuracy | calibration error | calibrated: the same |")
    write_hospital(folder, 8_500, 0)
    synthetic = folder / "synthetic.csv"
    pl.read_csv(folder / "radiology/reports.csv").head(REPORTS).write_csv(synthetic)
    show("synthetic", synthetic)

    with gzip.open(data / "reports/prostate_raw_ocr.jsonl.gz", "rt") as lines:
        records = [json.loads(line) for line in lines]
    rows = [
        {
            "patient": record["id"],
            "text": GRADES.sub("\n", record["text"]),
            "score": grade_group(
                *(int(record["labels"][f"gleason_{key}"]) for key in ("primary", "secondary"))
            ),
        }
        for record in records
    ]
    pl.DataFrame(rows).write_csv(folder / "real.csv")
    show("real", folder / "real.csv")
    print("Grade groups:", dict(sorted(pl.DataFrame(rows)["score"].value_counts().rows())))
    print(timed_process([sys.executable, "-m", "oncochart", "pirads", "train", synthetic]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))

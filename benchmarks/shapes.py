"""Wide tables, long reports, and patients with thousands of facts, each at two scales."""

from pathlib import Path

import numpy as np
import polars as pl

import oncochart
from benchmarks import exports
from benchmarks.harness import Bench, Cells
from etl.demo.hospital import write_hospital

SCALES = (1, 10)
ROWS, COLUMNS, CHARACTERS, FACTS = 500, 100, 95_000, 2_000
WIDE = {
    "wide: `load`": "load wide.csv --id id --no-consent-required",
    "wide: export": "cohort everyone --export out.csv {columns}",
    "wide: `similar`": "similar {patient} {variables}",
    "wide: `associate -x`": "associate --from wide.csv -x v1",
    "wide: `prepare`": "prepare --from wide.csv --keep id --output prepared.csv",
    "wide: `validate`": "validate --from wide.csv --label kind",
}
LONG = {
    "long: `extract`": "extract long.txt",
    "long: `extract --html`": "extract long.txt --html long.html",
    "long: `extract`, phrases repeated": "extract repeated.txt",
}
# Runs of these would show a pattern that backtracks.
PHRASES = (" ", "a", "1", "1 x ", "T1N0 ", "stage ", "1 cm, ", "ER PR ", "ER _", "PI-RADS 3 ")
DEEP = {
    "deep: `etl run`": "etl run snapshot.toml",
    "deep: a sequence": "cohort 'LAB:10000-0 then LAB:10001-1 within 1 year then LAB:10002-2'",
    "deep: `same visit`": "cohort 'same visit (LAB:10000-0 > 50 and not LAB:10001-1)' --attrition",
    "deep: export": "cohort everyone --export out.csv",
    "deep: `similar`": "similar {patient} --as-of ever",
}


def measure(bench: Bench, scale: int) -> Cells:
    with bench.place():
        names = wide(Path("wide.csv"), COLUMNS * scale)
        options = {
            f"{option}s": " ".join(f"--{option} {name}" for name in names)
            for option in ("column", "variable")
        }
        yield from loaded(bench, WIDE, **options)
        long(Path("long.txt"), CHARACTERS * scale)
        each = CHARACTERS * scale // len(PHRASES)
        Path("repeated.txt").write_text("".join((one * each)[:each] for one in PHRASES))
        yield from bench.commands(LONG)
    with bench.place():
        exports.write(Path(), 100 * FACTS * scale, facts_a_patient=FACTS * scale)
        Path("first.csv").rename("snapshot.csv")
        yield from loaded(bench, DEEP)


def loaded(bench: Bench, commands: dict[str, str], **values: str) -> Cells:
    """The first command loads what the others ask about."""
    first, *others = commands.items()
    yield from bench.commands(dict([first]))
    ((patient,),) = oncochart.open().sql("SELECT min(patient_num) FROM patient_dimension").rows
    yield from bench.commands(dict(others), patient=patient, **values)


def wide(path: Path, count: int) -> list[str]:
    """Skewed numbers that share ten causes, with a few gaps."""
    random = np.random.default_rng(11)
    causes = random.normal(size=(ROWS, 10))
    values = np.exp(causes[:, np.arange(count) % 10] / 2 + random.normal(0, 0.3, (ROWS, count)))
    values[random.random(values.shape) < 0.02] = np.nan
    names = [f"v{number}" for number in range(count)]
    pl.DataFrame(values.round(3), names, orient="row").fill_nan(None).with_columns(
        id=pl.format("P{}", pl.int_range(ROWS)),
        kind=pl.Series(np.where(causes[:, 0] > 0, "a", "b")),
    ).write_csv(path)
    return names


def long(path: Path, characters: int) -> None:
    """Many pathology reports run together."""
    write_hospital(Path("hospital"), 2_000, seed=11)
    texts = pl.read_csv("hospital/pathology/reports.csv")["text"]
    path.write_text("\n".join(texts)[:characters])

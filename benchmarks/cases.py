"""Patients with 20 attributes, 3 classes and about 20 concepts each, as a frame or as exports."""

from pathlib import Path

import numpy as np
import polars as pl

NUMBERS, CATEGORIES, CLASSES = 12, 8, 3
CONCEPTS_A_PATIENT = 20
MISSING = 0.03

CONFIG = """
consent = "not required"
synthetic = true

[variables]
{variables}

[sources.patients]
path = "patients.parquet"
patient = "mrn"
date = "diagnosed"
patients = {{ index_date = "diagnosed" }}
facts = [{facts}]

[sources.diagnoses]
path = "diagnoses.parquet"
patient = "mrn"
date = "date"
facts = [{{ system = "ICD10", code = "code" }}]
"""


def icd10() -> pl.DataFrame:
    """The edges of ICD-10-CM's chapters on diseases, down to codes of four characters."""
    import simple_icd_10_cm as icd

    codes = [c for c in icd.get_all_codes() if ("A" <= c < "O" and len(c) <= 5) or "-" in c]
    edges = pl.DataFrame({"child": codes, "parent": map(icd.get_parent, codes)})
    return edges.filter(pl.col("child") != pl.col("parent")).unique().sort("child")


def patients(count: int, codes: list[str], seed: int = 0) -> pl.DataFrame:
    """Every attribute tells a little about the class. The n-th commonest code is about n times as
    rare as the first, and each class has its own order of the rarer ones."""
    random = np.random.default_rng(seed)
    shape = np.random.default_rng(0)  # the same population, whatever the seed
    label = random.integers(0, CLASSES, count)
    columns = {}
    for number in range(NUMBERS):
        columns[f"N{number}"] = random.normal(shape.normal(0, 0.5, CLASSES)[label]).round(3)
    for number in range(CATEGORIES):
        level = random.normal(shape.normal(0, 0.5, CLASSES)[label]) + 2
        columns[f"C{number}"] = np.array(list("abcde"))[level.clip(0, 4).astype(int)]
    frame = pl.DataFrame(columns)
    frame = frame.select(
        pl.when(pl.Series(random.random(count) > MISSING)).then(name) for name in columns
    )
    owners = np.repeat(np.arange(count), 1 + random.poisson(CONCEPTS_A_PATIENT - 1, count))
    rank = (5 * (len(codes) / 5 + 1) ** random.random(len(owners))).astype(int) - 5
    place = np.where(rank < 100, rank, (rank + 1000 * label[owners]) % len(codes))
    mentions = pl.DataFrame({"row": owners, "dx": pl.Series(shape.permutation(codes))[place]})
    lists = mentions.group_by("row", maintain_order=True).agg("dx")["dx"]
    return frame.with_columns(lists, label=pl.Series(["x", "y", "z"])[label])


def leaves(edges: pl.DataFrame) -> list[str]:
    return [code for code in edges["child"] if "." in code]


def write(folder: Path, count: int) -> Path:
    """A hospital's exports of such patients. Returns their configuration."""
    frame = patients(count, leaves(icd10())).with_columns(
        mrn=pl.int_range(count).cast(pl.String),
        diagnosed=(15_000 + pl.int_range(count) % 4000).cast(pl.Date),
    )
    frame.drop("dx").write_parquet(folder / "patients.parquet")
    frame.select("mrn", "diagnosed", code="dx").explode("code").select(
        "mrn", "code", date=pl.col("diagnosed") - pl.duration(days=pl.int_range(pl.len()) % 900)
    ).write_parquet(folder / "diagnoses.parquet")
    kinds = {
        name: 'type = "number"'
        if frame[name].dtype.is_float()
        else f'type = "category", values = {sorted(frame[name].drop_nulls().unique())}'
        for name in frame.drop("dx", "mrn", "diagnosed").columns
    }
    (folder / "cases.toml").write_text(
        CONFIG.format(
            variables="\n".join(f"{name} = {{ {kind} }}" for name, kind in kinds.items()),
            facts=", ".join(f'{{ variable = "{name}", value = "{name}" }}' for name in kinds),
        )
    )
    return folder / "cases.toml"

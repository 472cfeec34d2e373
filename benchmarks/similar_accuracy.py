"""How often the nearest patients share a patient's class, on public data.

python -m benchmarks.similar_accuracy DATA_FOLDER [uci] [metabric] [phenopackets] [mixed]
"""

import argparse
import hashlib
import re
from pathlib import Path

import numpy as np
import polars as pl

import oncochart
from cbr.validation import Protocol

# What a pathology report and the registry tell of a tumour before any molecular assay.
METABRIC_INPUTS = [
    *("Age at Diagnosis", "Inferred Menopausal State", "Cellularity", "Neoplasm Histologic Grade"),
    *("ER status measured by IHC", "PR Status", "HER2 Status", "Tumor Other Histologic Subtype"),
    *("Tumor Size", "Lymph nodes examined positive", "Tumor Stage", "Nottingham prognostic index"),
]


def uci(data: Path) -> None:
    kinds = pl.read_csv(data / "cases/uci/kinds.csv")
    print("| set | as published | default |\n|---|---|---|")
    for (name,), own in kinds.group_by("dataset", maintain_order=True):
        frame = pl.read_csv(data / f"cases/uci/{name}.csv", infer_schema=False)
        numeric = own.filter(pl.col("kind").is_in(["integer", "real", "numeric", "continuous"]))
        frame = frame.cast(dict.fromkeys(numeric["attribute"], pl.Float64))
        scores = [
            oncochart.validate(frame, frame.columns[-1], k=1, folds=10, repeats=5, **how).accuracy
            for how in ({"ranges": "paper", "unknown": "paper"}, {})
        ]
        print(f"| {name} | {scores[0]:.1%} | {scores[1]:.1%} |")


def metabric_cases(data: Path) -> pl.DataFrame:
    frame = pl.read_csv(data / "cases/metabric.csv", infer_schema_length=None)
    pam50 = pl.col("Pam50 + Claudin-low subtype")
    negative = pl.all_horizontal(pl.col("ER Status", "PR Status", "HER2 Status") == "Negative")
    subtype = pl.when(negative).then(pl.lit("TN")).when(pam50.is_in(["LumA", "LumB"])).then(pam50)
    return frame.select(*METABRIC_INPUTS, "ER Status", subtype=subtype).drop_nulls("subtype")


def gower(frame: pl.DataFrame, known: np.ndarray, held: np.ndarray) -> np.ndarray:
    """The mean, over the variables known for both, of a range-scaled difference or a mismatch."""
    parts = []
    for column in frame:
        numeric = column.dtype.is_numeric()
        values = (column if numeric else column.rank("dense")).cast(pl.Float64).to_numpy()
        difference = np.abs(values[held, None] - values[known])
        span = np.nanmax(values[known]) - np.nanmin(values[known])
        parts.append(difference / span if numeric else np.sign(difference))
    return np.nanmean(parts, axis=0)


def metabric(data: Path) -> None:
    frame = metabric_cases(data)
    print("With all three receptors that define the triple negative class:")
    subtypes(frame)
    print("With ER by immunohistochemistry alone:")
    subtypes(frame.drop("ER Status"))


def subtypes(frame: pl.DataFrame) -> None:
    sizes = {"cases": 300, "held_out": 60, "repeats": 100}
    classes = np.unique(frame["subtype"].to_numpy(), return_inverse=True)[1]
    right = []
    for known, held in Protocol(**sizes).splits(classes, None):
        near = classes[known][gower(frame.drop("subtype"), known, held).argsort()[:, :15]]
        votes = (near[:, :, None] == near[:, None, :]).sum(axis=2).argmax(axis=1)
        right += list(near[np.arange(len(near)), votes] == classes[held])
    print(f"{len(frame)} patients. Gower, k = 15: {np.mean(right):.1%}")
    for name, k in (("k = 15", 15), ("k chosen within the case base", None)):
        result = oncochart.validate(frame, "subtype", k=k, **sizes)
        print(f"IVDM, {name}: {result.accuracy:.1%}; commonest class {result.baseline:.1%}")
    print(*result.confusion.rows(), *result.warnings, sep="\n")


def phenopacket_cases(data: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    patients = pl.read_csv(data / "cases/phenopackets.csv.gz").drop_nulls("asserted")
    terms = pl.read_csv(data / "ontologies/hpo.csv.gz")
    edges = terms.select(child="id", parent=pl.col("parents").str.split(";")).explode("parent")
    return patients.with_columns(pl.col("asserted", "excluded").str.split(";")), edges


def same_disease(
    cases: oncochart.CaseBase, patients: pl.DataFrame, queries: pl.DataFrame
) -> np.ndarray:
    """Whether each query's nearest patient from another paper has their disease."""
    right = np.zeros(len(queries), bool)
    for (paper,), own in queries.with_row_index().group_by("pmid"):
        rows = cases.nearest(own, 1, candidates=patients["pmid"] != paper).rows[:, 0]
        right[own["index"]] = patients["disease_id"][rows] == own["disease_id"]
    return right


def coarser(queries: pl.DataFrame, edges: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Each term gives way to its first parent half of the time."""
    random, parents = np.random.default_rng(seed), dict(edges.reverse().drop_nulls().rows())
    return queries.with_columns(
        pl.Series(
            name,
            [
                [parents.get(code, code) if random.random() < 0.5 else code for code in codes or []]
                for codes in queries[name].to_list()
            ],
        )
        for name in ("asserted", "excluded")
    )


def phenopackets(data: Path) -> None:
    patients, edges = phenopacket_cases(data)
    queries = patients.filter(pl.col("pmid").n_unique().over("disease_id") > 1)
    # The cosine's constants were chosen on the other half.
    unseen = (
        np.array([hashlib.sha256(d.encode()).digest()[0] % 2 for d in queries["disease_id"]]) > 0
    )
    print(f"{len(queries)} queries, {unseen.sum()} of them in the unseen half")
    print(
        "| measure | as coded | coarser | unseen half: as coded | coarser |\n|---|---|---|---|---|"
    )
    lists = patients.select("asserted", "excluded")
    for measure in ("cosine", "lin", "path"):
        cases = oncochart.CaseBase.fit(lists, None, "asserted", "excluded", edges, semantic=measure)
        draws = [coarser(queries, edges, seed) for seed in range(5 if measure == "cosine" else 1)]
        coarse = np.mean([same_disease(cases, patients, draw) for draw in draws], axis=0)
        both = same_disease(cases, patients, queries), coarse
        scores = [right.mean() for right in both] + [right[unseen].mean() for right in both]
        print(f"| {measure} | {' | '.join(f'{score:.1%}' for score in scores)} |", flush=True)


def years(duration: str) -> float | None:
    parts = re.findall(r"(\d+)([YMWD])", duration)
    lengths = {"Y": 1, "M": 1 / 12, "W": 7 / 365, "D": 1 / 365}
    return sum(float(number) * lengths[unit] for number, unit in parts) if parts else None


def mixed(data: Path) -> None:
    """Sex, age and onset beside the phenotypes, for diseases that five papers or more describe."""
    patients, edges = phenopacket_cases(data)
    frame = patients.filter(pl.col("pmid").n_unique().over("disease_id") >= 5).select(
        *("disease_id", "pmid", "asserted", "excluded", "sex"),
        "onset",
        pl.col("age_last").map_elements(years, pl.Float64),
    )
    result = oncochart.validate(
        frame,
        "disease_id",
        concepts="asserted",
        negated="excluded",
        hierarchy=edges,
        groups="pmid",
        k=1,
        lam=[0, 0.25, 0.5, 0.75, 0.9, 0.95, 1],
        repeats=3,
    )
    print(f"{result.patients} patients, {frame['disease_id'].n_unique()} diseases")
    print(*(f"λ = {lam:g}: {accuracy:.1%}" for lam, _, accuracy in result.grid.rows()), sep="\n")
    print(f"λ chosen within each case base: {result.accuracy:.1%}")


def main() -> None:
    parts = {part.__name__: part for part in (uci, metabric, phenopackets, mixed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        print(f"\n{name}")
        parts[name](arguments.data)


if __name__ == "__main__":
    main()

"""The speed of exact top-10 retrieval, beside faiss, cbrkit and hpo3.

uv venv PEER && uv pip install --python PEER/bin/python faiss-cpu cbrkit hpo3 polars
python -m benchmarks.similar PEER [scan] [peers] [widen] [warehouse] [--patients N]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import oncochart
from benchmarks import cases as generated
from benchmarks.harness import empty_warehouse, settle, timed_process
from benchmarks.peer_similar import milliseconds
from cbr.attributes import _interpolate

QUERIES = 100


def ask_peer(peer: Path, task: str, folder: Path) -> dict:
    command = [peer / "bin/python", Path(__file__).with_name("peer_similar.py"), task, folder]
    one_thread = os.environ | {"RAYON_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    return json.loads(subprocess.check_output(command, env=one_thread))


def fitted(count: int, edges: pl.DataFrame, codes: list[str], **options):
    """A case base, its frame, and new patients to ask about."""
    frame, queries = generated.patients(count, codes), generated.patients(QUERIES, codes, seed=1)
    cases = oncochart.CaseBase.fit(frame, "label", "dx", hierarchy=edges, **options)
    cases.nearest(queries[:1])
    return cases, frame, queries


def share_vectors(cases: oncochart.CaseBase, frame: pl.DataFrame) -> np.ndarray:
    """The points between which IVDM, as published, is the Euclidean distance."""
    index, columns = cases._index.attributes, []
    for line, first in zip(cases.encode(frame)[0].positions.T, index.unknown_row, strict=True):
        for shares in index.shares[first:].T:
            known = _interpolate(shares, np.nan_to_num(line))
            columns.append(np.where(np.isnan(line), shares[0], known).astype(np.float32))
    return np.column_stack(columns)


def singly(cases: oncochart.CaseBase, queries: pl.DataFrame, **options) -> float:
    return milliseconds(partial(cases.nearest, **options), list(queries.iter_slices(1)))


def together(cases: oncochart.CaseBase, queries: pl.DataFrame, **options) -> float:
    return milliseconds(partial(cases.nearest, **options), [queries] * 5) / len(queries)


def scan(peer: Path, folder: Path, count: int) -> None:
    edges = generated.icd10()
    cases, frame, queries = fitted(count, edges, generated.leaves(edges), unknown="paper")
    np.save(folder / "vectors.npy", share_vectors(cases, frame))
    np.save(folder / "queries.npy", share_vectors(cases, queries))
    faiss = ask_peer(peer, "faiss", folder)
    np.testing.assert_allclose(cases.nearest(queries[:5], lam=0).ivdm, faiss["distances"], 1e-4)
    print("| ms a query | alone | in a batch | alone, two threads | batch, two threads |")
    print(f"| faiss | {faiss['single']:.1f} | {faiss['batch']:.1f} | | |")
    with ThreadPoolExecutor(2) as pool:
        for name, lam in (("IVDM", 0), ("λ = 0.5", 0.5)):
            times = [
                timed(cases, queries, lam=lam, executor=executor)
                for executor in (None, pool)
                for timed in (singly, together)
            ]
            print(f"| {name} | {' | '.join(f'{time:.2f}' for time in times)} |")


def peers(peer: Path, folder: Path, count: int) -> None:
    ask_peer(peer, "hpo_edges", folder)
    edges = pl.read_parquet(folder / "hpo.parquet")
    cases, frame, queries = fitted(count // 10, edges, edges["child"].unique().sort().to_list())
    frame.drop("dx", "label").write_parquet(folder / "attributes.parquet")
    frame.select("dx").write_parquet(folder / "terms.parquet")
    theirs = {name: ask_peer(peer, name, folder)["single"] for name in ("cbrkit", "hpo3")}
    print("| oncochart | ms | peer | ms | ratio |")
    for name, lam, measure, other in [
        ("IVDM", 0, "cosine", "cbrkit"),
        ("cosine", 1, "cosine", "hpo3"),
        ("Lin", 1, "lin", "hpo3"),
    ]:
        own = singly(cases.using(semantic=measure), queries, lam=lam)
        print(
            f"| {name} | {own:.2f} | {other} | {theirs[other]:,.0f} | {theirs[other] / own:,.0f} |"
        )


def widen(peer: Path, folder: Path, count: int) -> None:
    edges = generated.icd10()
    cases, frame, _ = fitted(count // 10, edges, generated.leaves(edges))
    outside = np.arange(len(frame)) >= 1000
    with ThreadPoolExecutor(2) as pool:
        for k in (100, len(frame)):
            search = partial(cases.nearest_to_group, k=k, candidates=outside)
            one, two = (
                milliseconds(partial(search, executor=executor), [frame[:1000]] * 3)
                for executor in (None, pool)
            )
            print(f"1,000 against {len(frame):,}, k = {k:,}: {one:.0f} ms, two threads {two:.0f}")


def warehouse(peer: Path, folder: Path, count: int) -> None:
    config = generated.write(folder, count)
    with empty_warehouse() as (home, url):
        command = [sys.executable, "-m", "oncochart", "--home", home]
        print("load", timed_process([*command, "etl", "run", config]), flush=True)
        settle(url)
        print("index", timed_process([*command, "casebase", "build", "b", "--label", "label"]))
        rows = oncochart.open(home).sql("SELECT patient_num FROM patient_dimension LIMIT 7").rows
        runs = [timed_process([*command, "similar", str(n), "--case-base", "b"]) for (n,) in rows]
        print("similar", sorted(runs, key=lambda run: run.seconds)[len(runs) // 2])


def main() -> None:
    parts = {part.__name__: part for part in (scan, peers, widen, warehouse)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--patients", type=int, default=1_000_000)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            print(f"\n{name}", flush=True)
            parts[name](arguments.peer, Path(folder), arguments.patients)


if __name__ == "__main__":
    main()

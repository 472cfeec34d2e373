"""The public face of retrieval: fit a case base, ask it for neighbours, save and load it."""

from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from cbr import frames, search, storage
from cbr.arrays import frozen
from cbr.attributes import fit_attributes, locate
from cbr.axes import Axis, ContinuousAxis, NominalAxis
from cbr.errors import CaseBaseError
from cbr.hierarchy import Hierarchy
from cbr.hits import GroupHits, Hits
from cbr.kernels import AttributeIndex, ConceptLists, Scan
from cbr.semantic import ConceptSpace, fit_semantic, query_vectors, read_mentions

# The two distances are scaled by their means over all pairs of this many patients.
_SCALE_SAMPLE = 300
_SCALE_SEED = 0
# A mean below this is rounding, which scaling would blow up into differences.
_SMALLEST_SCALE = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class CaseBase:
    """Patients indexed for exact search by λ·SD + (1 − λ)·IVDM. Make one with `fit` or `load`.

    distance = λ · semantic / semantic_scale + (1 − λ) · ivdm / ivdm_scale
    """

    label: str | None
    concepts: str | None
    negated: str | None
    _axes: list[Axis]
    _hierarchy: Hierarchy
    _index: search.Index
    ivdm_scale: float = 1.0
    semantic_scale: float = 1.0

    @classmethod
    def fit(
        cls,
        frame: Any,
        label: str | None = None,
        concepts: str | None = None,
        negated: str | None = None,
        hierarchy: Any = None,
        *,
        ranges: Literal["robust", "paper"] = "robust",
        unknown: Literal["charged", "paper"] = "charged",
    ) -> "CaseBase":
        """Index a Polars or pandas frame with one row a patient.

        `label` names the column of classes that IVDM learns from; with none, a label-free distance
        takes its place. `concepts` and `negated` name columns of lists of codes, and `hierarchy` is
        a frame with columns child and parent. Every other column is an attribute: continuous if
        numeric, otherwise nominal.

        `ranges="paper"` lets outliers stretch a range, and `unknown="paper"` lets two unknown
        values match. Together they give IVDM as published.
        """
        if ranges not in ("robust", "paper"):
            raise CaseBaseError(f"ranges must be 'robust' or 'paper', not {ranges!r}")
        if unknown not in ("charged", "paper"):
            raise CaseBaseError(f"unknown must be 'charged' or 'paper', not {unknown!r}")
        table = frames.as_polars(frame, "frame")
        special = [name for name in (label, concepts, negated) if name is not None]
        if not all(isinstance(name, str) for name in special):
            raise CaseBaseError("label, concepts and negated must each be the name of one column")
        if len(set(special)) < len(special):
            raise CaseBaseError("label, concepts and negated must name different columns")
        frames.require_columns(table.columns, special, "frame")
        if not table.height:
            raise CaseBaseError("the frame has no patients")
        columns = [column for column in table if column.name not in special]
        mentions = read_mentions(table, concepts, negated)
        if not columns and not any(len(rows) for rows, _ in mentions):
            raise CaseBaseError("the frame has no attributes and no concepts to compare")

        labels = table[label] if label is not None and columns else None
        axes, attributes = fit_attributes(
            columns, labels, table.height, robust=ranges == "robust", charge=unknown == "charged"
        )
        graph, space, lists = fit_semantic(mentions, hierarchy, table.height)
        cases = cls(label, concepts, negated, axes, graph, search.Index(attributes, space, lists))
        return cases._scaled(table)

    def __len__(self) -> int:
        return len(self._index.attributes.positions)

    def __repr__(self) -> str:
        return f"<CaseBase of {len(self)} patients, {len(self._axes)} attributes, {self.measure}>"

    @property
    def attributes(self) -> list[str]:
        """The names of the attribute columns."""
        return [axis.name for axis in self._axes]

    @property
    def measure(self) -> Literal["ivdm", "heom"]:
        """Which distance `Hits.ivdm` holds: "heom" is the label-free one."""
        return "heom" if self.label is None else "ivdm"

    def nearest(
        self,
        query_frame: Any,
        k: int = 10,
        lam: float = 0.5,
        candidates: ArrayLike | None = None,
        executor: Executor | None = None,
    ) -> Hits:
        """The k nearest patients of each row of `query_frame`, or all if there are fewer.

        The query needs the fitted columns except the label; others are ignored. `candidates` is
        a boolean mask over the fitted rows. A fitted patient is not left out of their own hits.
        """
        scan, k, lam = self._plan(k, lam, candidates)
        queries = self._encode(query_frame)
        shape = len(queries), k
        ivdm, semantic, distance = np.empty((3, *shape))
        hits = Hits(np.empty(shape, np.int64), distance, ivdm, semantic, lam)
        if queries and k:
            results = search.nearest_to_each(self._index, queries, scan, k, executor)
            for at, found in enumerate(results):
                hits.rows[at], hits.distance[at], hits.ivdm[at], hits.semantic[at], _ = found
        return hits

    def nearest_to_group(
        self,
        query_frame: Any,
        k: int = 10,
        lam: float = 0.5,
        candidates: ArrayLike | None = None,
        executor: Executor | None = None,
    ) -> GroupHits:
        """The k patients nearest to any row of `query_frame`.

        To widen a cohort, pass its rows as the query and mask them out of `candidates`.
        """
        scan, k, lam = self._plan(k, lam, candidates)
        queries = self._encode(query_frame)
        if not queries:
            raise CaseBaseError("the group has no patients")
        if not k:
            rows, distances = np.empty(0, np.int64), np.empty(0)
            return GroupHits(rows, distances, distances, distances, lam, rows)
        found = search.nearest_to_any(self._index, queries, scan, k, executor)
        return GroupHits(found.rows, found.distance, found.ivdm, found.semantic, lam, found.member)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write .npy arrays and one JSON file into `folder`, readable by their owner only."""
        names = "label", "concepts", "negated", "ivdm_scale", "semantic_scale"
        settings = {name: getattr(self, name) for name in names}
        settings["axes"] = [asdict(axis) for axis in self._axes]
        parts = {"hierarchy": self._hierarchy, **self._index._asdict()}
        arrays = {
            f"{part}.{field}": array
            for part, fields in parts.items()
            for field, array in fields._asdict().items()
        }
        storage.write(Path(folder), settings, arrays)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> "CaseBase":
        """Open a saved case base. Its arrays are memory-mapped, not read."""
        settings, arrays = storage.read(Path(folder))

        def part(name: str, kind: Any) -> Any:
            return kind._make(arrays[f"{name}.{field}"] for field in kind._fields)

        with storage.reading(Path(folder)):
            axes: list[Axis] = [
                NominalAxis(**axis) if "levels" in axis else ContinuousAxis(**axis)
                for axis in settings.pop("axes")
            ]
            index = search.Index(
                part("attributes", AttributeIndex),
                part("space", ConceptSpace),
                part("lists", ConceptLists),
            )
            return cls(
                _axes=axes, _hierarchy=part("hierarchy", Hierarchy), _index=index, **settings
            )

    def _encode(self, query_frame: Any) -> list[search.Query]:
        listed = [name for name in (self.concepts, self.negated) if name is not None]
        table = frames.as_polars(query_frame, "query", self.attributes + listed)
        mentions = read_mentions(table, self.concepts, self.negated)
        vectors = query_vectors(self._hierarchy, self._index.space, mentions, table.height)
        return list(map(search.Query, range(table.height), locate(self._axes, table), vectors))

    def _plan(self, k: int, lam: float, candidates: ArrayLike | None) -> tuple[Scan, int, float]:
        """Check a search's arguments, and settle the k and λ that it really uses."""
        if not isinstance(k, Integral) or k < 1:
            raise CaseBaseError(f"k must be a whole number, at least 1, not {k!r}")
        if not isinstance(lam, Real) or not 0 <= lam <= 1:
            raise CaseBaseError(f"λ (lam) must be a number from 0 to 1, not {lam!r}")
        mask, available = np.empty(0, np.bool_), len(self)
        if candidates is not None:
            mask = np.asarray(candidates)
            if mask.dtype != np.bool_ or mask.shape != (len(self),):
                raise CaseBaseError(
                    f"candidates must be {len(self)} booleans, one a fitted row and none null, "
                    f"not {mask.dtype} of shape {mask.shape}"
                )
            available = int(np.count_nonzero(mask))
        if not len(self._index.space.concepts):
            lam = 0.0
        elif not self._axes:
            lam = 1.0
        lam = float(lam)
        weights = (1 - lam) / self.ivdm_scale, lam / self.semantic_scale
        return Scan(0, len(self), frozen(mask), *weights), min(int(k), available), lam

    def _scaled(self, table: Any) -> "CaseBase":
        count = min(len(self), _SCALE_SAMPLE)
        rows = np.random.default_rng(_SCALE_SEED).choice(len(self), count, replace=False)
        totals = np.zeros(2)
        for query in self._encode(table[rows]):
            totals += np.sum(search.distances_to(self._index, query, rows[: query.number]), axis=1)
        means = totals / max(count * (count - 1) // 2, 1)
        ivdm, semantic = np.where(means > _SMALLEST_SCALE, means, 1.0).tolist()
        return replace(self, ivdm_scale=ivdm, semantic_scale=semantic)

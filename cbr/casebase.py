"""The public face of retrieval: fit a case base, ask it for neighbours, save and load it."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from cbr import frames, search, storage
from cbr.arrays import Integers, frozen, group_items, group_starts
from cbr.attributes import fit_attributes, locate
from cbr.axes import Axis, ContinuousAxis, NominalAxis
from cbr.errors import CaseBaseError
from cbr.explain import Concept, Explanation, explain
from cbr.hierarchy import Vocabulary, read_hierarchy
from cbr.hits import GroupHits, Hits
from cbr.layout import SEMANTIC_MEASURES, Attributes, Graph, Index, Lists, Queries, Scan, Space
from cbr.semantic import Common, fit_semantic, signed_pairs

# The two distances are scaled by their means over all pairs of this many patients.
_SCALE_SAMPLE = 300
_SCALE_SEED = 0
# A mean below this is rounding, which scaling would blow up into differences.
_SMALLEST_SCALE = 1e-12
_LARGEST_WEIGHT = 1e6
_INDEX_PARTS = {"attributes": Attributes, "graph": Graph, "space": Space, "lists": Lists}


@dataclass(frozen=True, eq=False, repr=False)
class CaseBase:
    """Patients indexed for exact search by λ·SD + (1 − λ)·IVDM. Make one with `fit` or `load`.

    distance = λ · semantic / semantic_scale + (1 − λ) · ivdm / ivdm_scale
    """

    label: str | None
    concepts: str | None
    negated: str | None
    _axes: list[Axis]
    _vocabulary: Vocabulary
    _common: Common
    _index: Index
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
        replaced: Mapping[str, str] | None = None,
        weights: Mapping[str, float] | None = None,
        semantic: str = "cosine",
        ranges: Literal["robust", "paper"] = "robust",
        unknown: Literal["charged", "paper"] = "charged",
    ) -> "CaseBase":
        """Index a Polars or pandas frame with one row a patient.

        `label` names the column of classes that IVDM learns from; with none, a label-free distance
        takes its place. `concepts` and `negated` name columns of lists of codes, `hierarchy` is a
        frame with columns child and parent, and `replaced` maps obsolete codes to their successors.
        Every other column is an attribute: continuous if numeric, otherwise nominal.

        `ranges="paper"` lets outliers stretch a range, and `unknown="paper"` lets two unknown
        values match. Together they give IVDM as published.
        """
        if ranges not in ("robust", "paper"):
            raise CaseBaseError(f"ranges must be 'robust' or 'paper', not {ranges!r}")
        if unknown not in ("charged", "paper"):
            raise CaseBaseError(f"unknown must be 'charged' or 'paper', not {unknown!r}")
        table, columns = frames.fitted_columns(frame, label, concepts, negated)
        mentions = frames.mentions(table, concepts, negated)
        if not columns and not len(mentions.rows):
            raise CaseBaseError("the frame has no attributes and no concepts to compare")

        labels = table[label] if label is not None and columns else None
        axes, attributes = fit_attributes(
            columns, labels, table.height, robust=ranges == "robust", charge=unknown == "charged"
        )
        vocabulary, graph = read_hierarchy(hierarchy, replaced or {}, mentions.codes)
        space, lists, common = fit_semantic(vocabulary, graph, mentions, table.height)
        index = Index(attributes, graph, space, lists, 0)
        cases = cls(label, concepts, negated, axes, vocabulary, common, index)
        return cases.using(weights, semantic)

    def __len__(self) -> int:
        return len(self._index.attributes.positions)

    def __repr__(self) -> str:
        return f"<CaseBase of {len(self)} patients, {len(self._axes)} attributes, {self.measure}>"

    @property
    def attributes(self) -> list[str]:
        """The names of the attribute columns."""
        return [axis.name for axis in self._axes]

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.attributes, self._index.attributes.weights.tolist(), strict=True))

    @property
    def measure(self) -> Literal["ivdm", "heom"]:
        """Which distance `Hits.ivdm` holds: "heom" is the label-free one."""
        return "heom" if self.label is None else "ivdm"

    @property
    def semantic(self) -> str:
        return SEMANTIC_MEASURES[self._index.measure]

    @property
    def common_concepts(self) -> dict[Concept, int]:
        """Those that are set aside since nearly everyone has them, and how many do."""
        nodes, patients = self._common
        concepts = map(Concept, self._vocabulary.names(nodes // 2), (nodes % 2 == 1).tolist())
        return dict(zip(concepts, patients.tolist(), strict=True))

    @property
    def unknown_codes(self) -> list[str]:
        """Fitted codes that the hierarchy lacks. Each matches only itself."""
        nodes = np.unique(self._index.space.concepts // 2)
        return self._vocabulary.names(nodes[~self._vocabulary.placed[nodes]])

    def using(
        self, weights: Mapping[str, float] | None = None, semantic: str | None = None
    ) -> "CaseBase":
        """The same index with some attributes' weights changed, or another semantic measure."""
        semantic = semantic or self.semantic
        if semantic not in SEMANTIC_MEASURES:
            raise CaseBaseError(f"semantic must be one of {SEMANTIC_MEASURES}, not {semantic!r}")
        frames.require_columns(self.attributes, list(weights or {}), "case base's attributes")
        for name, weight in (weights or {}).items():
            if not isinstance(weight, Real) or not 0 <= weight <= _LARGEST_WEIGHT:
                raise CaseBaseError(f"the weight of {name!r} must be from 0 to a million")
        factors = frozen(np.array([*{**self.weights, **(weights or {})}.values()], np.float64))
        index = self._index._replace(
            attributes=self._index.attributes._replace(weights=factors),
            measure=SEMANTIC_MEASURES.index(semantic),
        )
        count = min(len(self), _SCALE_SAMPLE)
        rows = np.random.default_rng(_SCALE_SEED).choice(len(self), count, replace=False)
        one, other = np.tril_indices(count, -1)
        totals = np.sum(search.compare(index, self.fitted(rows), one, rows[other])[:2], axis=1)
        means = totals / max(len(one), 1)
        ivdm_scale, semantic_scale = np.where(means > _SMALLEST_SCALE, means, 1.0).tolist()
        return replace(self, _index=index, ivdm_scale=ivdm_scale, semantic_scale=semantic_scale)

    def usable_lambda(self, lam: float) -> float:
        """With no concepts λ is 0, and with no attributes 1."""
        if not isinstance(lam, Real) or not 0 <= lam <= 1:
            raise CaseBaseError(f"λ (lam) must be a number from 0 to 1, not {lam!r}")
        if not len(self._index.lists.concepts):
            return 0.0
        return float(lam) if self._index.attributes.weights.any() else 1.0

    def fitted(self, rows: ArrayLike) -> Queries:
        """These rows of the fitted frame, to use in place of a query's frame."""
        rows, lists = np.arange(len(self))[np.asarray(rows)].ravel(), self._index.lists
        owners, items = group_items(lists.starts, rows)
        nodes = self._index.space.concepts[lists.concepts[items]]
        return _queries(self._index.attributes.positions[rows], owners, nodes)

    def encode(self, query: Any) -> tuple[Queries, list[str]]:
        """The query as the kernels take it, and its codes that the hierarchy lacks."""
        if isinstance(query, Queries):
            return query, []
        listed = [name for name in (self.concepts, self.negated) if name is not None]
        table = frames.as_polars(query, "query", self.attributes + listed)
        mentions = frames.mentions(table, self.concepts, self.negated)
        owners, signed = signed_pairs(self._vocabulary, mentions)
        kept = ~np.isin(signed, self._common.nodes)
        placed, nodes = self._vocabulary.placed, self._vocabulary.nodes(mentions.codes).tolist()
        unknown = [
            code
            for code, node in zip(mentions.codes, nodes, strict=True)
            if node >= len(placed) or not placed[node]
        ]
        return _queries(locate(self._axes, table), owners[kept], signed[kept]), unknown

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
        queries, unknown = self.encode(query_frame)
        found = search.nearest_to_each(self._index, queries, scan, k, executor)
        return Hits(found.rows, found.distance, found.ivdm, found.semantic, lam, unknown)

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
        queries, unknown = self.encode(query_frame)
        if not len(queries.positions):
            raise CaseBaseError("the group has no patients")
        rows, member, *distances = search.nearest_to_any(self._index, queries, scan, k, executor)
        return GroupHits(rows, distances[0], distances[1], distances[2], lam, unknown, member)

    def explain(self, query_frame: Any, hits: Hits) -> list[Explanation]:
        """An explanation of each of this query's hits, in the order of `hits.rows.ravel()`."""
        queries, _ = self.encode(query_frame)
        member = hits.member if isinstance(hits, GroupHits) else np.indices(hits.rows.shape)[0]
        member, rows = member.ravel(), hits.rows.ravel()
        if (member >= len(queries.positions)).any() or (rows >= len(self)).any():
            raise CaseBaseError("these are not the hits of this query in this case base")
        return list(explain(self._index, self._vocabulary, self.attributes, queries, member, rows))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write .npy arrays and one JSON file into `folder`, readable by their owner only."""
        names = "label", "concepts", "negated", "semantic", "ivdm_scale", "semantic_scale"
        settings = {name: getattr(self, name) for name in names}
        settings["axes"] = [asdict(axis) for axis in self._axes]
        parts = {name: getattr(self._index, name) for name in _INDEX_PARTS}
        parts |= {"vocabulary": self._vocabulary, "common": self._common}
        storage.write(Path(folder), settings, parts)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> "CaseBase":
        """Open a saved case base. Its arrays are memory-mapped, not read."""
        kinds = _INDEX_PARTS | {"vocabulary": Vocabulary, "common": Common}
        settings, parts = storage.read(Path(folder), kinds)
        with storage.reading(Path(folder)):
            axes: list[Axis] = [
                NominalAxis(**axis) if "levels" in axis else ContinuousAxis(**axis)
                for axis in settings.pop("axes")
            ]
            vocabulary, common = parts.pop("vocabulary"), parts.pop("common")
            index = Index(**parts, measure=SEMANTIC_MEASURES.index(settings.pop("semantic")))
            return cls(_axes=axes, _vocabulary=vocabulary, _common=common, _index=index, **settings)

    def _plan(self, k: int, lam: float, candidates: ArrayLike | None) -> tuple[Scan, int, float]:
        """Check a search's arguments, and settle the k and λ that it really uses."""
        if not isinstance(k, Integral) or k < 1:
            raise CaseBaseError(f"k must be a whole number, at least 1, not {k!r}")
        mask, available = np.empty(0, np.bool_), len(self)
        if candidates is not None:
            mask = np.asarray(candidates)
            if mask.dtype != np.bool_ or mask.shape != (len(self),):
                raise CaseBaseError(
                    f"candidates must be {len(self)} booleans, one a fitted row and none null, "
                    f"not {mask.dtype} of shape {mask.shape}"
                )
            available = int(np.count_nonzero(mask))
        lam = self.usable_lambda(lam)
        weights = (1 - lam) / self.ivdm_scale, lam / self.semantic_scale
        return Scan(0, len(self), frozen(mask), *weights), min(int(k), available), lam


def _queries(positions: Any, owners: Integers, nodes: Integers) -> Queries:
    return Queries(frozen(positions), group_starts(owners, len(positions)), nodes)

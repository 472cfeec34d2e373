"""Why a hit is as near as it is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cbr import search
from cbr.arrays import Integers, group_items
from cbr.hierarchy import Vocabulary
from cbr.kernels.fitting import closure
from cbr.layout import Index, Queries

# An ancestor that most patients lie under does not make two concepts related.
_LEAST_RARITY = np.log(2)


@dataclass(frozen=True)
class Concept:
    code: str
    negated: bool


@dataclass(frozen=True)
class Explanation:
    """Of one hit. In each pair of concepts, the query's comes first."""

    # Each attribute's part of the squared attribute distance, largest first. They add up to 1.
    shares: dict[str, float]
    # Attributes that are unknown for the hit or for the query.
    missing: list[str]
    shared: list[Concept]
    # Two concepts, and the rarest ancestor that they have in common.
    related: list[tuple[Concept, Concept, str]]
    # One has a concept, and the other has it, or one above it, ruled out.
    contradicting: list[tuple[Concept, Concept]]
    only_query: list[Concept]
    only_hit: list[Concept]


def explain(
    index: Index,
    vocabulary: Vocabulary,
    names: Sequence[str],
    queries: Queries,
    member: Integers,
    rows: Integers,
) -> Iterator[Explanation]:
    terms = search.compare(index, queries, member, rows, itemised=True)[2]
    shares = terms / np.maximum(terms.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    gaps = np.isnan(index.attributes.positions[rows]) | np.isnan(queries.positions[member])
    used = np.flatnonzero(index.attributes.weights).tolist()
    _, items = group_items(index.lists.starts, rows)
    theirs = index.space.concepts[index.lists.concepts[items]]
    ends = np.cumsum([0, *(index.lists.starts[rows + 1] - index.lists.starts[rows])])
    family = _Family(index, vocabulary, np.concatenate([queries.nodes, theirs]))
    for hit, query in enumerate(member):
        own = shares[hit].tolist()
        yield Explanation(
            {names[at]: own[at] for at in sorted(used, key=lambda at: -own[at])},
            [names[at] for at in used if gaps[hit, at]],
            *family.compare(
                queries.nodes[queries.starts[query] : queries.starts[query + 1]].tolist(),
                theirs[ends[hit] : ends[hit + 1]].tolist(),
            ),
        )


class _Family:
    """The ancestors of some signed nodes, rarest first."""

    def __init__(self, index: Index, vocabulary: Vocabulary, nodes: Integers) -> None:
        rarity = index.space.rarity
        nodes = np.unique(nodes[nodes < len(rarity) - 1])
        starts, (above, _) = closure(index.graph, nodes)
        met = np.unique(above)
        self.rarity = dict(zip(met.tolist(), rarity[met].tolist(), strict=True))
        self.concept = {
            node: Concept(code, bool(node % 2))
            for node, code in zip(met.tolist(), vocabulary.names(met // 2), strict=True)
        }
        self.above = {
            node: sorted(above[first:last].tolist(), key=lambda up: -self.rarity[up])
            for node, (first, last) in zip(nodes.tolist(), pairwise(starts), strict=True)
        }

    def compare(
        self, asked: list[int], found: list[int]
    ) -> tuple[
        list[Concept],
        list[tuple[Concept, Concept, str]],
        list[tuple[Concept, Concept]],
        list[Concept],
        list[Concept],
    ]:
        asked, found = (
            sorted(filter(self.above.__contains__, side), key=lambda node: -self.rarity[node])
            for side in (asked, found)
        )
        shared = set(asked) & set(found)
        opposed = [*self._denied(asked, found), *(p[::-1] for p in self._denied(found, asked))]
        below = {up: node for node in reversed(found) for up in self.above[node]}
        below |= {node: node for node in found}
        related = []
        for node in asked:
            up = next((up for up in self.above[node] if up in below), None)
            if node not in shared and up is not None and self.rarity[up] >= _LEAST_RARITY:
                related.append((node, below[up], up))
        told = shared | {node for pair in (*opposed, *related) for node in pair[:2]}
        concept = self.concept
        return (
            [concept[node] for node in asked if node in shared],
            [(concept[one], concept[other], concept[up].code) for one, other, up in related],
            [(concept[one], concept[other]) for one, other in opposed],
            [concept[node] for node in asked if node not in told],
            [concept[node] for node in found if node not in told],
        )

    def _denied(self, having: list[int], denying: list[int]) -> list[tuple[int, int]]:
        denials = set(denying)
        return [
            (node, up + 1)
            for node in having
            if not node % 2
            for up in self.above[node]
            if up + 1 in denials
        ]

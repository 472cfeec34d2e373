"""Fits the semantic half of the distance: a weighted cosine over concepts and their ancestors.

A signed node is twice its node, plus one if negated, so the two polarities never meet. Patients'
vectors are not stored. The cosine is linear in a patient's concepts, so a query is multiplied once
by every concept, and each patient is then a sum of look-ups.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cbr import frames
from cbr.arrays import Floats, Integers, frozen, group_items
from cbr.hierarchy import Hierarchy
from cbr.kernels import ConceptLists

_DECAY = 0.5
# Patients whose vectors are in memory at once during fitting.
_BATCH = 20_000


class ConceptSpace(NamedTuple):
    """The vectors of the signed concepts that fitted patients have, stored by signed node."""

    concepts: Integers  # the signed node of each such concept
    rarity: Floats  # each signed node's weight, and last that of a code outside the hierarchy
    starts: Integers  # where each signed node's entries begin in the next two
    descendants: NDArray[np.int32]  # a place in `concepts`
    weights: Floats  # that concept's component on the node


class QueryVector(NamedTuple):
    """The components of a patient's unit vector, on the signed nodes of the hierarchy."""

    nodes: Integers
    components: Floats


Mentions = tuple[NDArray[np.int32], pl.Series]


def read_mentions(frame: pl.DataFrame, concepts: str | None, negated: str | None) -> list[Mentions]:
    """The asserted and the negated mentions of a frame."""
    return [
        frames.mentions(pl.Series() if name is None else frame[name])
        for name in (concepts, negated)
    ]


def fit_semantic(
    mentions: list[Mentions], edges: Any, count: int
) -> tuple[Hierarchy, ConceptSpace, ConceptLists]:
    """Index the concepts of `count` patients."""
    from scipy import sparse

    hierarchy = Hierarchy.from_edges(edges, pl.concat([codes.unique() for _, codes in mentions]))
    size = 2 * len(hierarchy.codes)
    rows, signed = _signed_nodes(hierarchy, mentions)
    used = np.bincount(signed, minlength=size) > 0
    concepts = np.flatnonzero(used)
    places = (np.cumsum(used, dtype=np.int32) - 1)[signed]
    # Booleans add up to True, so a code that a patient has twice counts once.
    patients = sparse.csr_array(
        (np.ones(len(rows), np.bool_), (rows, places)), shape=(count, len(concepts))
    )

    owners, nodes, decay = _closure(hierarchy, concepts)
    vectors = sparse.csr_array((decay, (owners, nodes)), shape=(len(concepts), size))
    frequency = np.zeros(size + 1, np.int64)
    for batch in _patient_vectors(patients, vectors):
        frequency += np.bincount(batch.indices, minlength=size + 1)
    # Smoothed so that it is finite for a node that nobody has, and above 0 for one that all have.
    rarity = np.log((count + 1) / (frequency + 0.5))
    vectors.data *= rarity[vectors.indices]
    norms = np.sqrt(
        np.concatenate(
            [batch.power(2).sum(axis=1) for batch in _patient_vectors(patients, vectors)]
        )
    )

    by_node = vectors.tocsc()
    space = ConceptSpace(
        frozen(concepts),
        frozen(rarity),
        frozen(by_node.indptr, np.int64),
        frozen(by_node.indices, np.int32),
        frozen(by_node.data),
    )
    lists = ConceptLists(
        frozen(patients.indptr, np.uint64),
        frozen(patients.indices, np.uint16 if len(concepts) <= 2**16 else np.uint32),
        frozen(np.divide(1.0, norms, out=np.zeros(count), where=norms > 0)),
    )
    return hierarchy, space, lists


def query_vectors(
    hierarchy: Hierarchy, space: ConceptSpace, mentions: list[Mentions], count: int
) -> list[QueryVector]:
    """The unit vectors of `count` new patients."""
    size = 2 * len(hierarchy.codes)
    rows, signed = _signed_nodes(hierarchy, mentions)
    stride = max(size, int(signed.max(initial=0)) + 1)
    patients, concepts = np.divmod(np.unique(rows.astype(np.int64) * stride + signed), stride)
    known = concepts < size

    owners, nodes, decay = _closure(hierarchy, concepts[known])
    pairs, places = np.unique(patients[known][owners] * stride + nodes, return_inverse=True)
    holders, nodes = np.divmod(pairs, stride)
    components = np.bincount(places, decay, len(pairs)) * space.rarity[nodes]
    # A code that neither the hierarchy nor any patient has matches nobody, yet it is a difference.
    strangers = np.bincount(patients[~known], minlength=count) * space.rarity[-1] ** 2
    components /= np.sqrt(np.bincount(holders, components**2, count) + strangers)[holders]

    starts = np.searchsorted(holders, np.arange(count + 1))
    parts = map(slice, starts[:-1], starts[1:])
    return [QueryVector(nodes[part], components[part]) for part in parts]


def concept_products(space: ConceptSpace, query: QueryVector) -> Floats:
    """The dot product of a query with each concept that fitted patients have."""
    owners, items = group_items(space.starts, query.nodes)
    terms = query.components[owners] * space.weights[items]
    return frozen(np.bincount(space.descendants[items], terms, len(space.concepts)), np.float64)


def _signed_nodes(
    hierarchy: Hierarchy, mentions: list[Mentions]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    signed = [2 * hierarchy.nodes(codes) + sign for sign, (_, codes) in enumerate(mentions)]
    return np.concatenate([rows for rows, _ in mentions]), np.concatenate(signed)


def _closure(hierarchy: Hierarchy, concepts: Integers) -> tuple[Integers, Integers, Floats]:
    """Signed concepts' vectors before rarity: a place in `concepts`, a signed node, its weight."""
    owners, ancestors, links = hierarchy.ancestors(concepts // 2)
    return owners, 2 * ancestors + concepts[owners] % 2, _DECAY ** links.astype(np.float64)


def _patient_vectors(patients: Any, vectors: Any) -> Iterator[Any]:
    for start in range(0, patients.shape[0], _BATCH):
        yield patients[start : start + _BATCH] @ vectors

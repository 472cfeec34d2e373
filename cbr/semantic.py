"""Fits the semantic half of the distance: who has which concept, and how rare each node is."""

from typing import NamedTuple

import numpy as np

from cbr.arrays import Integers, distinct, frozen_fields, group_starts
from cbr.frames import Mentions
from cbr.hierarchy import Vocabulary
from cbr.kernels.fitting import closure, tally
from cbr.layout import DECAY, PARENT, RARITY_POWER, Graph, Lists, Space

# A concept that this share of the patients have says nothing of who is alike. Were it kept, two
# patients with nothing else recorded would be a perfect match. Among a few patients, it is chance.
_COMMON = 0.95
_FEWEST_FOR_COMMON = 20


class Common(NamedTuple):
    """The signed nodes that are set aside, and how many patients have each."""

    nodes: Integers
    patients: Integers


def signed_pairs(vocabulary: Vocabulary, mentions: Mentions) -> tuple[Integers, Integers]:
    """Each distinct pair of a row and a signed node, in order."""
    nodes = vocabulary.nodes(mentions.codes)
    stride = 2 * (len(vocabulary.codes) + len(nodes)) + 1
    keys = mentions.rows.astype(np.int64)
    keys *= stride
    keys += (2 * nodes)[mentions.places]
    keys[mentions.asserted :] += 1
    return np.divmod(distinct(keys), stride)


def fit_semantic(
    vocabulary: Vocabulary, graph: Graph, mentions: Mentions, count: int
) -> tuple[Space, Lists, Common]:
    """Index the concepts of `count` patients."""
    size = 2 * len(vocabulary.codes) + 1
    rows, signed = signed_pairs(vocabulary, mentions)
    holders = np.bincount(signed, minlength=size)
    is_common = holders >= max(_COMMON * count, _FEWEST_FOR_COMMON)
    concepts = np.flatnonzero(holders)
    places = (np.cumsum(holders > 0, dtype=np.int32) - 1)[signed]
    starts, (nodes, links) = closure(graph, concepts)
    frequency, _ = tally((group_starts(rows, count), places), (starts, nodes, links * 0.0), size)
    # Smoothed so that it is finite for a node that nobody has, and above 0 for one that all have.
    rarity = np.log((count + 1) / (frequency + 0.5))

    if is_common.any():
        kept = ~is_common[signed]
        rows, places = rows[kept], places[kept]
    components = np.minimum(1, PARENT * DECAY ** (links - 1.0)) * rarity[nodes] ** RARITY_POWER
    lists = group_starts(rows, count), places
    norms = np.sqrt(tally(lists, (starts, nodes, components), size)[1])
    inverse_norms = np.divide(1.0, norms, out=np.zeros(count), where=norms > 0)
    by_concept = places.astype(np.int64) << 32
    by_concept |= rows
    by_concept.sort()

    by_node = np.argsort(nodes, kind="stable")
    space = Space(
        concepts,
        rarity,
        group_starts(nodes, size),
        np.repeat(np.arange(len(concepts), dtype=np.int32), np.diff(starts))[by_node],
        links[by_node].astype(np.int32),
        components[by_node],
    )
    both_ways = Lists(
        *lists,
        group_starts(places, len(concepts)),
        by_concept.astype(np.int32),
        inverse_norms,
        np.array([inverse_norms, inverse_norms * np.diff(lists[0])], np.float32),
    )
    common = Common(np.flatnonzero(is_common), holders[is_common])
    return frozen_fields(space), frozen_fields(both_ways), common

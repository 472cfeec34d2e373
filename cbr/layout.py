"""The arrays that the kernels read and write.

A signed node is twice a node of the hierarchy, plus one if negated, so that the two never meet.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.arrays import Floats, Integers

Narrow = NDArray[np.int32]

# An attribute's values fall into so many cells, which one vector instruction can look up for so
# many patients.
CELLS = LANES = 16
UNKNOWN_CELL = CELLS - 1
NO_ROW = np.iinfo(np.int64).max
SEMANTIC_MEASURES = ("cosine", "path", "lin")
COSINE, PATH, LIN = range(3)
# A concept puts this on a parent, and so much less again with each further link. A node's weight is
# its rarity to this power. All three were chosen on half of the phenopacket benchmark's diseases.
PARENT, DECAY = 0.5, 0.25
RARITY_POWER = 0.75


class Attributes(NamedTuple):
    """With no label, `shares` has no columns and the boxes bound positions."""

    positions: Floats  # patients x attributes; see cbr.axes
    weights: Floats
    shares: Floats  # rows x classes: for each attribute, unknown's row and then one a position
    unknown_row: Integers  # where each attribute's rows begin in `shares`
    gap_cost: Floats  # what each attribute adds for each side of a pair on which it is unknown
    cells: NDArray[np.uint8]  # runs of LANES patients x pairs of attributes x LANES
    box_low: Floats  # attributes x cells x classes: the least share in the cell
    box_high: Floats  # and the greatest


class Graph(NamedTuple):
    starts: Integers  # where each node's parents begin
    parents: Narrow


class Space(NamedTuple):
    """The signed concepts that fitted patients have, listed under each signed node above them."""

    concepts: Integers  # their signed nodes
    rarity: Floats  # of each signed node, and last of a code outside the hierarchy
    starts: Integers  # where each signed node's entries begin in the next three
    descendants: Narrow  # a place in `concepts`
    links: Narrow
    components: Floats  # of that concept's vector, on the node


class Lists(NamedTuple):
    """Who has which concept, both ways round."""

    starts: Integers
    concepts: Narrow  # places in `Space.concepts`
    holder_starts: Integers
    holders: Narrow  # rows, ascending
    inverse_norms: Floats  # 0 for a patient with no concepts
    reach: NDArray[np.float32]  # 2 x patients: the inverse norm, and that times their concepts


class Index(NamedTuple):
    """Everything that a worker needs to answer encoded queries."""

    attributes: Attributes
    graph: Graph
    space: Space
    lists: Lists
    measure: int


class Queries(NamedTuple):
    positions: Floats  # queries x attributes
    starts: Integers  # where each query's concepts begin
    nodes: Integers  # signed and distinct; past the last for a code outside the hierarchy


class Scan(NamedTuple):
    """Which patients to search, and the factors of the two distances."""

    start: int  # a multiple of LANES
    stop: int
    candidates: NDArray[np.bool_]  # empty for all
    attribute_weight: float
    semantic_weight: float


class Best(NamedTuple):
    """A max-heap for each query. A group has one heap, and keeps a record for each patient too."""

    distances: Floats
    rows: Integers
    to_group: Floats  # empty unless the queries are a group
    member: Integers

"""The passes over all patients' concepts that fitting makes."""

import numpy as np

from cbr.arrays import Floats, Integers
from cbr.kernels import entry
from cbr.kernels.concepts import climb, climbing_room
from cbr.layout import Graph, Narrow


@entry
def closure(graph: Graph, nodes: Integers) -> tuple[Integers, Integers]:
    """Where each signed node's entries begin; and in two rows, its ancestors and the links."""
    room = climbing_room(graph)
    starts = np.zeros(len(nodes) + 1, np.int64)
    for place in range(len(nodes)):
        starts[place + 1] = starts[place] + climb(graph, nodes[place], room)
    entries = np.empty((2, starts[-1]), np.int64)
    for place in range(len(nodes)):
        for step in range(climb(graph, nodes[place], room)):
            entries[0, starts[place] + step] = room[0, step]
            entries[1, starts[place] + step] = room[1, step]
    return starts, entries


@entry
def tally(
    lists: tuple[Integers, Narrow], vectors: tuple[Integers, Integers, Floats], size: int
) -> tuple[Integers, Floats]:
    """How many patients reach each of `size` nodes, and each patient's squared norm."""
    starts, concepts = lists
    vector_starts, nodes, components = vectors
    frequency, squares = np.zeros(size, np.int64), np.zeros(len(starts) - 1)
    vector, holder = np.zeros(size), np.zeros(size, np.int64)
    for row in range(len(squares)):
        square = 0.0
        for concept in concepts[starts[row] : starts[row + 1]]:
            for place in range(vector_starts[concept], vector_starts[concept + 1]):
                node, component = nodes[place], components[place]
                new = holder[node] != row + 1
                before = 0.0 if new else vector[node]
                frequency[node] += new
                square += component * (2 * before + component)
                vector[node], holder[node] = before + component, row + 1
        squares[row] = square
    return frequency, squares

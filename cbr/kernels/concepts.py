"""The semantic distances.

Patients' vectors are not stored. A query is compared once with every concept, and each patient's
distance is then made of look-ups.
"""

from typing import NamedTuple

import numpy as np

from cbr.arrays import Floats, Integers
from cbr.kernels import kernel
from cbr.layout import COSINE, DECAY, PARENT, PATH, RARITY_POWER, Graph, Index, Lists

# A similarity this close to 1 is a rounded 1.
_ROUNDING = 1e-12


class Likeness(NamedTuple):
    """A query against each concept of the space."""

    # For the cosine, the product of the query's unit vector with the concept's. Otherwise the
    # concept's best match in the query.
    products: Floats
    matches: Floats  # concepts x the query's concepts; no columns for the cosine
    means: Floats  # of each row of `matches`
    scratch: Floats


@kernel
def climbing_room(graph: Graph) -> Integers:
    return np.zeros((3, len(graph.starts)), np.int64)


@kernel
def climb(graph: Graph, signed: int, room: Integers) -> int:
    """Fill `room[0]` with a node and its ancestors, signed alike, and `room[1]` with the fewest
    links to each. Returns how many. A node is visited once, so cycles end."""
    room[0, 0], room[1, 0], room[2, signed // 2] = signed, 0, 1
    done, count = 0, 1
    while done < count:
        node = room[0, done] // 2
        for edge in range(graph.starts[node], graph.starts[node + 1]):
            parent = graph.parents[edge]
            if not room[2, parent]:
                room[2, parent] = 1
                room[0, count], room[1, count] = 2 * parent + signed % 2, room[1, done] + 1
                count += 1
        done += 1
    for place in range(count):
        room[2, room[0, place] // 2] = 0
    return count


@kernel
def likeness_of(index: Index, nodes: Integers, room: Integers, vector: Floats) -> Likeness:
    """`vector` is zeroed scratch space, with an entry for each signed node."""
    concepts = len(index.space.concepts)
    width = 0 if index.measure == COSINE else len(nodes)
    means = np.zeros(concepts if width else 0)
    likeness = Likeness(np.zeros(concepts), np.zeros((concepts, width)), means, np.empty(width))
    if index.measure == COSINE:
        _multiply(index, nodes, room, vector, likeness.products)
    else:
        _match(index, nodes, room, likeness)
    return likeness


@kernel
def _multiply(
    index: Index, nodes: Integers, room: Integers, vector: Floats, products: Floats
) -> None:
    space, outside = index.space, len(index.space.rarity) - 1
    square = 0.0
    for signed in nodes:
        if signed >= outside:  # It matches nobody, yet it is a difference.
            square += space.rarity[outside] ** (2 * RARITY_POWER)
            continue
        for place in range(climb(index.graph, signed, room)):
            vector[room[0, place]] += min(1.0, PARENT * DECAY ** (room[1, place] - 1))
    for signed in nodes:
        for place in range(climb(index.graph, signed, room) if signed < outside else 0):
            node = room[0, place]
            if vector[node] > 0.0:
                component = vector[node] * space.rarity[node] ** RARITY_POWER
                square += component * component
                vector[node] = 0.0
                for entry in range(space.starts[node], space.starts[node + 1]):
                    products[space.descendants[entry]] += component * space.components[entry]
    scale = 1.0 / np.sqrt(square) if square else 0.0
    for concept in range(len(products)):
        products[concept] *= scale


@kernel
def _match(index: Index, nodes: Integers, room: Integers, likeness: Likeness) -> None:
    """Two concepts are as alike as their best common ancestor makes them."""
    space, outside = index.space, len(index.space.rarity) - 1
    for column in range(len(nodes)):
        signed = nodes[column]
        for place in range(climb(index.graph, signed, room) if signed < outside else 0):
            node = room[0, place]
            for entry in range(space.starts[node], space.starts[node + 1]):
                other = space.descendants[entry]
                if index.measure == PATH:
                    match = 1.0 / (1 + room[1, place] + space.links[entry])
                else:
                    both = space.rarity[signed] + space.rarity[space.concepts[other]]
                    match = 2 * space.rarity[node] / both
                if match > likeness.matches[other, column]:
                    likeness.means[other] += (match - likeness.matches[other, column]) / len(nodes)
                    likeness.matches[other, column] = match
                    likeness.products[other] = max(likeness.products[other], match)


@kernel
def least_distance(lists: Lists, likeness: Likeness, row: int) -> float:
    """A floor for path and Lin: no best match exceeds the sum of the matches, or the best of all."""
    first, last = lists.starts[row], lists.starts[row + 1]
    total = summed = best = 0.0
    for item in range(first, last):
        concept = np.uint32(lists.concepts[item])
        total += likeness.products[concept]
        summed += likeness.means[concept]
        best = max(best, likeness.products[concept])
    return 1.0 - 1e-9 - (total / max(last - first, 1) + min(summed, best)) / 2


@kernel
def distance(lists: Lists, likeness: Likeness, row: int) -> float:
    """1 - the cosine, or 1 - the mean best match, taken from both sides."""
    first, last = lists.starts[row], lists.starts[row + 1]
    total = 0.0
    for item in range(first, last):
        total += likeness.products[lists.concepts[item]]
    if len(likeness.scratch) and last > first:
        similarity = (total / (last - first) + _mean_best_match(lists, likeness, row)) / 2
    else:
        similarity = total * lists.inverse_norms[row]
    return 1.0 - similarity if similarity < 1.0 - _ROUNDING else 0.0


@kernel
def _mean_best_match(lists: Lists, likeness: Likeness, row: int) -> float:
    best = likeness.scratch
    for column in range(len(best)):
        best[column] = 0.0
    for item in range(lists.starts[row], lists.starts[row + 1]):
        concept = lists.concepts[item]
        for column in range(len(best)):
            best[column] = max(best[column], likeness.matches[concept, column])
    total = 0.0
    for match in best:
        total += match
    return total / len(best)

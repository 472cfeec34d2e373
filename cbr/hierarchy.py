"""The concept hierarchy as arrays: codes to nodes, and nodes to their ancestors."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cbr import frames
from cbr.arrays import Integers, frozen, group_items, group_starts


class Hierarchy(NamedTuple):
    """A node is the place of its code in `codes`. Cycles and several parents are allowed."""

    codes: NDArray[np.bytes_]  # sorted UTF-8, so that a memory map is searched with no parsing
    parent_starts: Integers
    parents: NDArray[np.int32]

    @classmethod
    def from_edges(cls, edges: Any, recorded: pl.Series) -> "Hierarchy":
        """From a frame of child and parent, or None. Every `recorded` code becomes a node too."""
        child = parent = pl.Series(dtype=pl.String)
        if edges is not None:
            table = frames.as_polars(edges, "hierarchy", ["child", "parent"])
            table = pl.DataFrame([frames.texts(column) for column in table]).drop_nulls()
            child, parent = table.filter(pl.col("child") != "", pl.col("parent") != "")
        codes = pl.concat([recorded.unique(), child, parent]).unique().sort()
        children, parents = (_places(side, codes) for side in (child, parent))
        return cls(
            frozen(_encoded(codes)),
            frozen(group_starts(children, len(codes))),
            frozen(parents[np.argsort(children, kind="stable")]),
        )

    def nodes(self, codes: pl.Series) -> NDArray[np.int32]:
        """The node of each code. Distinct unknown codes get distinct numbers past the last."""
        distinct = codes.unique().sort()
        wanted = _encoded(distinct)
        # Searching with wider strings would copy the whole vocabulary to widen it.
        nodes = np.searchsorted(self.codes, wanted.astype(self.codes.dtype))
        known = nodes < len(self.codes)
        known[known] = self.codes[nodes[known]] == wanted[known]
        nodes[~known] = len(self.codes) + np.arange(np.count_nonzero(~known))
        return nodes.astype(np.int32)[_places(codes, distinct)]

    def ancestors(self, nodes: NDArray[Any]) -> tuple[Integers, Integers, Integers]:
        """Three aligned arrays: a place in `nodes`, itself or an ancestor, and the fewest links.

        All nodes climb together, one link at a time. A pair that was reached before is dropped,
        which both keeps the shortest route and ends cycles.
        """
        size = max(len(self.codes), 1)
        seen = frontier = np.arange(len(nodes)) * size + nodes
        levels = [frontier]
        while len(frontier):
            owners, items = group_items(self.parent_starts, frontier % size)
            reached = np.unique(frontier[owners] // size * size + self.parents[items])
            places = np.searchsorted(seen, reached)
            new = seen.take(places, mode="clip") != reached
            frontier = reached[new]
            seen = np.insert(seen, places[new], frontier)
            levels.append(frontier)
        pairs = np.concatenate(levels)
        links = np.repeat(np.arange(len(levels)), [len(level) for level in levels])
        return pairs // size, pairs % size, links


def _encoded(codes: pl.Series) -> NDArray[np.bytes_]:
    return np.array(codes.cast(pl.Binary).to_list(), np.bytes_)


def _places(codes: pl.Series, distinct: pl.Series) -> NDArray[np.int32]:
    return codes.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int32)

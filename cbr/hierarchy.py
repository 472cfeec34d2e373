"""The concept hierarchy as arrays: codes to nodes, and nodes to their parents."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cbr import frames
from cbr.arrays import Integers, frozen, group_starts
from cbr.errors import CaseBaseError
from cbr.layout import Graph


class Vocabulary(NamedTuple):
    """A node is the place of its code in `codes`."""

    codes: NDArray[np.bytes_]  # sorted UTF-8, so that a memory map is searched with no parsing
    current: Integers  # the node that has taken each one's place, which is mostly itself
    placed: NDArray[np.bool_]  # whether the hierarchy has it, if there is a hierarchy

    def nodes(self, codes: list[str]) -> Integers:
        """The current node of each distinct code. Unknown ones are numbered past the last."""
        wanted = _encoded(codes)
        # Searching with wider strings would copy the whole vocabulary to widen it.
        nodes = np.searchsorted(self.codes, wanted.astype(self.codes.dtype))
        known = nodes < len(self.codes)
        known[known] = self.codes[nodes[known]] == wanted[known]
        nodes[known] = self.current[nodes[known]]
        nodes[~known] = len(self.codes) + np.flatnonzero(~known)
        return nodes

    def names(self, nodes: NDArray[Any]) -> list[str]:
        return [code.decode() for code in self.codes[nodes].tolist()]


def read_hierarchy(
    edges: Any, replaced: Mapping[str, str], recorded: list[str]
) -> tuple[Vocabulary, Graph]:
    """From a frame of child and parent, or None. Cycles and several parents are allowed, and every
    `recorded` code becomes a node too."""
    child = parent = pl.Series(dtype=pl.String)
    if edges is not None:
        table = frames.as_polars(edges, "hierarchy", ["child", "parent"])
        child, parent = (frames.texts(column).replace("", None) for column in table)
    others = pl.Series([*recorded, *replaced, *replaced.values()], dtype=pl.String)
    codes = pl.concat([others, child, parent]).drop_nulls().unique().sort()
    placed = np.full(len(codes), edges is None)
    for side in (child, parent):
        placed[_places(side.drop_nulls(), codes)] = True
    whole = child.is_not_null() & parent.is_not_null()
    children, parents = (_places(side.filter(whole), codes) for side in (child, parent))
    current = np.arange(len(codes))
    current[_places(pl.Series(list(replaced), dtype=pl.String), codes)] = _places(
        pl.Series([_successor(code, replaced) for code in replaced], dtype=pl.String), codes
    )
    return (
        Vocabulary(frozen(_encoded(codes.to_list())), frozen(current), frozen(placed)),
        Graph(
            frozen(group_starts(children, len(codes))),
            frozen(parents[np.argsort(children, kind="stable")]),
        ),
    )


def _successor(code: str, replaced: Mapping[str, str]) -> str:
    seen = {code}
    while replaced.get(code, code) != code:
        code = replaced[code]
        if code in seen:
            raise CaseBaseError(f"the replacements of {code!r} lead back to it")
        seen.add(code)
    return code


def _encoded(codes: list[str]) -> NDArray[np.bytes_]:
    return np.array([code.encode() for code in codes], np.bytes_)


def _places(codes: pl.Series, distinct: pl.Series) -> NDArray[np.int32]:
    return codes.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int32)

"""What a search returns."""

from dataclasses import dataclass

from cbr.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Hits:
    """Nearest patients, nearest first and ties to the lowest row. Arrays are queries x k.

    `rows` are positions in the fitted frame. `ivdm` and `semantic` are unscaled, and 0 where the
    case base has no attributes or no concepts. `lam` is the λ that was really used.
    `unknown_codes` are those of the query that the hierarchy lacks.
    """

    rows: Integers
    distance: Floats
    ivdm: Floats
    semantic: Floats
    lam: float
    unknown_codes: list[str]


@dataclass(frozen=True, eq=False)
class GroupHits(Hits):
    """The patients nearest to any of a group. Arrays have one dimension.

    `member` is the position of the query row that each hit is nearest to, the first if several are.
    """

    member: Integers

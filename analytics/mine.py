"""The MINE statistics of two variables: MIC, MAS, MEV, MCN and TIC, and Caban's θ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analytics.columns import Counts, Floats, entropy_table
from analytics.compiled import compiled
from analytics.errors import AnalysisError
from analytics.grid import Grid, winning_grid
from analytics.kernel import ROUNDING, characteristic_matrix, most_cells, row_offsets, summarise

ESTIMATORS = ("mic_approx", "mic_e")
MOST_BYTES = 4e9
NUMBER = (float, int, np.floating, np.integer)


@dataclass(frozen=True)
class Grids:
    """Which grids are searched; see `mine`."""

    alpha: float = 0.6
    c: float = 15
    estimator: str = "mic_approx"

    def __post_init__(self) -> None:
        alpha, c, estimator = self.alpha, self.c, self.estimator
        if estimator not in ESTIMATORS:
            raise AnalysisError(f"estimator must be 'mic_approx' or 'mic_e', not {estimator!r}")
        if not isinstance(alpha, NUMBER) or not (0 < alpha <= 1 or alpha >= 4):
            raise AnalysisError(f"alpha must be above 0 and at most 1, or 4 or more, not {alpha!r}")
        if not isinstance(c, NUMBER) or not 0 < c < math.inf:
            raise AnalysisError(f"c must be a finite number above 0, not {c!r}")

    @property
    def mic_e(self) -> bool:
        return self.estimator == "mic_e"

    def cells(self, n: int, levels: int) -> int:
        """The most cells for n points with so many distinct values, if the search has room."""
        cells = most_cells(n, float(self.alpha))
        columns = min(math.sqrt(cells) if self.mic_e else cells / 2, levels)
        cuts = min(self.c * cells / 2, levels)
        if (needed := 8 * columns * cuts + 4 * min(2 * self.c, levels) * cells) > MOST_BYTES:
            raise AnalysisError(
                f"grids of {cells:,} cells on {n:,} rows need {needed / 1e9:,.0f} GB, and the limit "
                f"is {MOST_BYTES / 1e9:.0f}: lower alpha or c, or use the estimator mic_e"
            )
        return cells


class _Search(NamedTuple):
    scores: Floats
    cells: int
    grids: Grids
    ranks: tuple[Counts, Counts]
    values: tuple[NDArray[Any], NDArray[Any]]


@dataclass(slots=True)
class Mine:
    """What the best grids of each size say about a pair of variables."""

    mic: float
    """Strength: the best score of any grid, from 0 to 1."""
    mas: float
    """Departure from monotonicity: the largest gap between a grid and its transpose."""
    mev: float
    """Closeness to a function: the best score with two rows or two columns."""
    mcn: float
    """Complexity: log2 of the fewest cells that reach MIC."""
    tic: float
    """The sum of all scores."""
    _search: _Search = field(repr=False, compare=False)

    @property
    def theta(self) -> float:
        """MIC · MEV / (MAS · MCN), a reconstruction of the score of Caban et al. (2012)."""
        return float(theta(self.mic, self.mas, self.mev, self.mcn))

    @property
    def matrix(self) -> list[Floats]:
        """The characteristic matrix: matrix[i][j] has i + 2 bins on y and j + 2 on x."""
        return np.split(self._search.scores, row_offsets(self._search.cells)[1:-1])

    @property
    def grid(self) -> Grid:
        """The grid that scores MIC; of several, one with the fewest cells."""
        _, cells, grids, ranks, values = self._search
        return winning_grid(ranks, values, self.matrix, cells, float(grids.c), grids.mic_e)


def theta(mic: Any, mas: Any, mev: Any, mcn: Any, weights: Sequence[float] = (1, 1, 1, 1)) -> Any:
    """For numbers or arrays. The weights are the exponents of MIC, MAS, MEV and MCN."""
    asymmetry = np.where(mas <= ROUNDING, 0.0, mas)
    above, below = (
        mic ** weights[0] * mev ** weights[2],
        asymmetry ** weights[1] * mcn ** weights[3],
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(mic == 0, 0.0, above / below)


def mine(
    x: ArrayLike, y: ArrayLike, alpha: float = 0.6, c: float = 15, estimator: str = "mic_approx"
) -> Mine:
    """The MINE statistics of two equally long sequences of numbers, none of them missing.

    A grid has at most max(n ** alpha, 4) cells; an `alpha` of 4 or more is that limit itself, up
    to n. The search for k columns considers c * k places to cut. `estimator` is "mic_approx"
    (Reshef et al. 2011) or "mic_e" (Reshef et al. 2016).

    >>> round(mine(range(100), [(i - 49.5) ** 2 for i in range(100)]).mic, 6)
    1.0
    """
    grids = Grids(alpha, c, estimator)
    xs, ys = _numbers(x, "x"), _numbers(y, "y")
    if len(xs) != len(ys):
        raise AnalysisError(f"x has {len(xs)} values and y has {len(ys)}: they must be paired")
    if len(xs) < 2:
        raise AnalysisError(f"at least 2 pairs of values are needed, not {len(xs)}")
    n, ranks = len(xs), (dense_ranks(xs), dense_ranks(ys))
    cells = grids.cells(n, n if n < 10_000 else int(max(map(np.max, ranks))) + 1)
    (mic, mas, mev, mcn, tic), scores = _statistics(*ranks, cells, float(c), grids.mic_e)
    return Mine(mic, mas, mev, mcn, tic, _Search(scores, cells, grids, ranks, (xs, ys)))


def dense_ranks(values: NDArray[Any]) -> Counts:
    """0 for the smallest value, 1 for the next, and so on; equal values share a rank."""
    return _ranks(values, values.argsort())


@compiled
def _ranks(values: NDArray[Any], order: NDArray[np.intp]) -> Counts:
    ranks, rank = np.zeros(len(order), np.uint32), 0
    for at in range(1, len(order)):
        rank += values[order[at]] != values[order[at - 1]]
        ranks[order[at]] = rank
    return ranks


@compiled
def _statistics(x: Counts, y: Counts, cells: int, c: float, mic_e: bool) -> tuple[Any, Floats]:
    scores = characteristic_matrix(x, y, cells, c, mic_e, entropy_table(len(x)))
    return summarise(scores, cells), scores


def _numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    not_numbers = f"{name} must be a sequence of numbers; for categories, use associate()"
    try:
        array = np.array(values)
        boxed = array.dtype == object and not any(isinstance(item, str) for item in array.flat)
        # numba takes neither these two sizes of float nor the other order of bytes.
        if boxed or array.dtype.char in "eg" or not array.dtype.isnative:
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        raise AnalysisError(not_numbers) from None
    if array.dtype.kind not in "biuf":
        raise AnalysisError(not_numbers)
    if array.ndim != 1:
        raise AnalysisError(f"{name} must have one dimension, not {array.ndim}")
    absent = (
        np.isnan(array) | values.mask if isinstance(values, np.ma.MaskedArray) else np.isnan(array)
    )
    if missing := np.count_nonzero(absent):
        raise AnalysisError(
            f"{name} has missing values (NaN or null) in {missing} of {len(array)} rows: drop "
            "those rows from both x and y, or use associate(), which keeps complete pairs"
        )
    return array

"""What a user can choose about an analysis of pairs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from analytics.errors import AnalysisError
from analytics.mine import Grids

# An order of the pairs -> the column that it follows, largest first.
RANKINGS = {
    "significance": "significance",
    "strength": "strength",
    "theta": "theta",
    "nonlinearity": "mic_r2",
}


@dataclass(frozen=True)
class Settings(Grids):
    rank: str = "significance"
    weights: Sequence[float] = (1, 1, 1, 1)
    """Of MIC, MAS, MEV and MCN in θ. Only their proportions count."""
    distance_correlation: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.seed, Integral) or not 0 <= self.seed < 2**32:
            raise AnalysisError(
                f"seed must be a whole number from 0 to 2^32 - 1, not {self.seed!r}"
            )
        if self.rank not in RANKINGS:
            raise AnalysisError(f"rank must be one of {', '.join(RANKINGS)}, not {self.rank!r}")
        usable = all(isinstance(one, Real) and 0 <= one < math.inf for one in self.weights)
        if not usable or len(self.weights) != 4 or not any(self.weights):
            raise AnalysisError(
                "weights must be four numbers, for MIC, MAS, MEV and MCN: none negative, not all 0"
            )

    @property
    def exponents(self) -> list[float]:
        return [4 * weight / sum(self.weights) for weight in self.weights]


def check_threshold(threshold: float) -> None:
    if not isinstance(threshold, Real) or not 0 < threshold <= 1:
        raise AnalysisError(f"threshold must be above 0 and at most 1, not {threshold!r}")

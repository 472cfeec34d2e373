"""Random numbers for patients, visits and specimens, and for date shifts."""

import os
from collections.abc import Callable

import numpy as np
import polars as pl

FIRST_NUMBER, LAST_NUMBER = 100_000_000, 999_999_999
LONGEST_SHIFT = 365


def secret_integers(count: int, lowest: int, highest: int) -> pl.Series:
    """From the system's generator. Researchers see the patient numbers, and from a seeded
    generator's output they could work out the shifts."""
    bits = np.frombuffer(os.urandom(8 * count), np.uint64)
    return pl.Series((bits % np.uint64(highest - lowest + 1)).astype(np.int32) + lowest)


def fresh_numbers(count: int, taken: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Distinct numbers. `taken` tells which of some candidates are in use."""
    numbers = pl.Series(dtype=pl.Int32)
    while len(numbers) < count:
        candidates = secret_integers(count - len(numbers), FIRST_NUMBER, LAST_NUMBER)
        numbers = numbers.append(candidates.filter(~taken(candidates))).unique(maintain_order=True)
    return numbers

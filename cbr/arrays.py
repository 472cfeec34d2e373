"""Small array operations that the indexes share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def frozen(array: NDArray[Any], dtype: Any = None) -> NDArray[Any]:
    """A contiguous, read-only view.

    numba compiles separately for read-only arrays, so fitted arrays are made to look like
    memory-mapped ones and both use the same kernels.
    """
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def frozen_fields(arrays: Any) -> Any:
    """The same for each array of a named tuple."""
    return arrays._make(map(frozen, arrays))


def group_starts(groups: NDArray[Any], count: int) -> Integers:
    """Where each of `count` groups starts once its items are sorted, and where the last ends."""
    return np.concatenate([[0], np.cumsum(np.bincount(groups, minlength=count))]).astype(np.int64)


def group_items(starts: Integers, groups: NDArray[Any]) -> tuple[Integers, Integers]:
    """For every item of the given groups: which entry of `groups` it is from, and its index."""
    first = starts[groups]
    sizes = starts[groups + 1] - first
    owners = np.repeat(np.arange(len(groups)), sizes)
    return owners, np.arange(len(owners)) + (first - (np.cumsum(sizes) - sizes))[owners]


def distinct(numbers: Integers) -> Integers:
    """Sorts in place, which for millions of numbers is many times faster than `np.unique`."""
    numbers.sort()
    return numbers.compress(np.diff(numbers, prepend=-1) != 0)

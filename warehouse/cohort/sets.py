"""Sets of patients, as sorted arrays of their numbers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Patients = NDArray[np.int32]

# As PostgreSQL's int4send writes a number.
STORED = np.dtype(">i4")


def from_bytes(packed: bytes | memoryview | None) -> Patients:
    """From numbers in any order, perhaps repeated."""
    return _distinct(np.frombuffer(packed or b"", STORED).astype(np.int32))


def to_bytes(patients: Patients) -> bytes:
    return patients.astype(STORED).tobytes()


def union(sets: Sequence[Patients]) -> Patients:
    return _distinct(np.concatenate([np.empty(0, np.int32), *sets]))


def intersection(one: Patients, other: Patients) -> Patients:
    smaller, larger = sorted((one, other), key=len)
    return smaller[among(smaller, larger)]


def difference(one: Patients, other: Patients) -> Patients:
    return one[~among(one, other)]


def among(wanted: Patients, patients: Patients) -> NDArray[np.bool_]:
    if not len(patients):
        return np.zeros(len(wanted), np.bool_)
    found: NDArray[np.bool_] = patients.take(patients.searchsorted(wanted), mode="clip") == wanted
    return found


def _distinct(numbers: Patients) -> Patients:
    numbers.sort()
    first = np.ones(len(numbers), np.bool_)
    np.not_equal(numbers[1:], numbers[:-1], out=first[1:])
    return numbers[first]

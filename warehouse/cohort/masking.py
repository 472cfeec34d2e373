"""Counts for people who may see no patient."""

import hashlib
import hmac
import itertools
import threading
from collections import defaultdict
from functools import cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from warehouse.cohort import sets
from warehouse.cohort.engine import Engine
from warehouse.cohort.model import Criterion

SMALLEST_SHOWN, NEAR = 10, 3
NOISE = NormalDist(0, 2.5)


class BluntEngine(Engine):
    """Takes a criterion that only a few patients meet as met by none.

    Otherwise "a large group, or this one patient if they have the disease" would get other noise
    than the group alone, and so tell.
    """

    def patients(self, criterion: Criterion) -> sets.Patients:
        found = super().patients(criterion)
        return found if len(found) >= SMALLEST_SHOWN else found[:0]


class Mask:
    """Gives a count with noise, or None if it is small.

    The noise follows from who is counted, so asking again in other words averages nothing away.
    Two figures that differ would then show that one patient is in only one of the sets. So a set
    that is within a few patients of an earlier one gets that one's figure.
    """

    def __init__(self, key: bytes) -> None:
        self._key, self._lock = key, threading.Lock()
        self._factor = np.uint64(int.from_bytes(hashlib.sha256(key).digest()[:8]) | 1)
        self._given: dict[int, list[tuple[int, NDArray[np.int8], int]]] = defaultdict(list)
        self._order = itertools.count()

    def __call__(self, patients: sets.Patients) -> int | None:
        if (size := len(patients)) < SMALLEST_SHOWN:
            return None
        sketch = self._sketch(patients)
        with self._lock:
            near = [
                (order, figure)
                for other in range(size - NEAR, size + NEAR + 1)
                for order, earlier, figure in self._given.get(other, ())
                if np.abs((earlier - sketch).astype(np.int16)).sum() <= NEAR
            ]
            if near:
                figure = min(near)[1]
            else:
                digest = hmac.digest(self._key, sets.to_bytes(patients), hashlib.sha256)
                figure = size + round(NOISE.inv_cdf((int.from_bytes(digest[:6]) + 0.5) / 2**48))
                self._given[size].append((next(self._order), sketch, figure))
        return figure if figure >= SMALLEST_SHOWN else None

    def _sketch(self, patients: sets.Patients) -> NDArray[np.int8]:
        """The patients, counted in 256 bins. Two sketches differ by no more than their sets do."""
        bins = (patients.astype(np.uint64) * self._factor) >> np.uint64(56)
        return np.bincount(bins.astype(np.intp), minlength=256).astype(np.int8)


@cache
def mask_for(key: bytes) -> Mask:
    """One for each warehouse, which remembers for as long as the process runs."""
    return Mask(key)

"""Counts for people who may see no patient."""

import hashlib
import hmac
from statistics import NormalDist

from warehouse.cohort import sets
from warehouse.cohort.engine import Engine
from warehouse.cohort.model import Criterion

SMALLEST_SHOWN = 10
NOISE = NormalDist(0, 2.5)


class BluntEngine(Engine):
    """Takes a criterion that only a few patients meet as met by none.

    Otherwise "a large group, or this one patient if they have the disease" would get other noise
    than the group alone, and so tell.
    """

    def patients(self, criterion: Criterion) -> sets.Patients:
        found = super().patients(criterion)
        return found if len(found) >= SMALLEST_SHOWN else found[:0]


def masked(patients: sets.Patients, key: bytes) -> int | None:
    """The count with noise, or None if it is small.

    The noise follows from who is counted. The same patients always get the same figure, however
    they were asked for, so asking again averages nothing away.
    """
    digest = hmac.digest(key, sets.to_bytes(patients), hashlib.sha256)
    noisy = len(patients) + round(NOISE.inv_cdf((int.from_bytes(digest[:6]) + 0.5) / 2**48))
    return noisy if min(noisy, len(patients)) >= SMALLEST_SHOWN else None

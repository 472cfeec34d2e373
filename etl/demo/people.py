"""Who the patients are, before anything is known of their tumours."""

import numpy as np
import polars as pl
from numpy.random import Generator

from etl.demo.draws import YEAR, chance, day, named, pick

FIRST_DIAGNOSIS = day(2008, 1, 1)
LAST_DIAGNOSIS = day(2024, 12, 31)

_FAMILY_NAMES = [
    start + end
    for start in ("Demo", "Mock", "Fable", "Faux", "Figment", "Dummy", "Pseudo", "Fictor", "Sham")
    for end in ("field", "worth", "ridge", "berg", "etti", "ova", "ington", "sen", "mont", "wick")
]
_NAME_STEMS = ("Synth", "Simul", "Fabul", "Invent", "Fict", "Imagin", "Exempl", "Hypoth")
_WOMEN = [stem + end for stem in _NAME_STEMS for end in ("ella", "ina", "ora")]
_MEN = [stem + end for stem in _NAME_STEMS for end in ("ius", "ander", "ard")]


def draw_people(rng: Generator, first: int, consenting: int, refusing: int) -> pl.DataFrame:
    """One row a patient. `number` counts on from `first`, and is the root of every other id."""
    count = consenting + refusing
    number = np.arange(first, first + count, dtype=np.int64)
    breast = chance(rng, count, 0.7)
    female = breast & chance(rng, count, 0.993)
    age = np.where(breast, 24 + 74 * rng.beta(3.6, 3.6, count), 42 + 56 * rng.beta(4, 4.6, count))
    diagnosed = rng.integers(FIRST_DIAGNOSIS, LAST_DIAGNOSIS + 1, count)
    given_name = pick(rng, count, _WOMEN).zip_with(pl.Series(female), pick(rng, count, _MEN))
    return pl.DataFrame(
        {
            "number": number,
            # The factor shares no divisor with the modulus, so no two patients share a number.
            "mrn": pl.Series((number * 7_368_787 + 1_234_567) % 10**8)
            .cast(pl.String)
            .str.zfill(10),
            "family_name": pick(rng, count, _FAMILY_NAMES),
            "given_name": given_name,
            "sex": named(["M", "F"], female),
            "consents": rng.permutation(count) < consenting,
            "breast": breast,
            "age": age,
            "born": diagnosed - (age * YEAR).astype(np.int64),
            "first_seen": diagnosed - rng.integers(3, 29, count),
            "diagnosed": diagnosed,
            # Never exported: the hidden cause behind comorbidity, blood tests and death.
            "frailty": (age - 63) / 14 + rng.normal(0, 0.7, count),
        }
    )

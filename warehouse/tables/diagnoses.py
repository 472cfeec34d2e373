"""Each patient's diseases, signs and symptoms, and the hierarchy that relates them."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from warehouse.errors import InputError, suggestion
from warehouse.session import Session
from warehouse.tables.columns import VALUED
from warehouse.tables.cutoff import DATE_KIND, Cutoff

# Codes that ICD files among diagnoses, but that record death, follow-up, a cancer that is past,
# treatment or its harms.
AFTERMATH = re.compile(
    r"ICD10(CM)?:(I46|R9[689]|T45\.1|D70\.1|D61\.81|D64\.81|Y43|Y8[34]|Z0[89]|Z4[28]|Z5[14]|Z66"
    r"|Z79|Z85|Z9[028])|ICD9(CM)?:(427\.5|798|E933\.1|V10|V45|V58|V6[67]|V87\.4)"
)
# A metastasis may be a recurrence, unless its date shows that it was there from the start.
SECONDARY = re.compile(r"ICD10(CM)?:C7[789B]|ICD9(CM)?:19[678]")
# A patient and a date, as int4send and timestamp_send write them.
PACKED = np.dtype([("patient_num", ">i4"), ("microseconds", ">i8")])
POSTGRESQL_EPOCH = np.datetime64("2000-01-01", "us")
PATIENTS_AT_A_TIME = 1_000_000

CODES = f"""
SELECT f.concept_cd, finding.code, t.assertion = 'negated', length(patients) / 4,
       finding.role = 'diagnosis' OR EXISTS (
           SELECT FROM term_closure JOIN term up ON up.code = ancestor
           WHERE descendant = finding.code AND up.role = 'diagnosis' AND up.kind <> 'folder')
FROM concept_patients f JOIN term t ON t.code = f.concept_cd
JOIN term finding ON finding.code = coalesce(t.about, t.code)
WHERE t.assertion IN ('asserted', 'negated')
  AND (finding.role = 'diagnosis'
       OR finding.role = 'baseline' AND finding.kind = 'any' AND NOT {VALUED})
ORDER BY 1"""
CURRENT = "role = 'diagnosis' AND NOT obsolete AND (%(origin)s IS NULL OR origin = %(origin)s)"


@dataclass(frozen=True)
class Diagnoses:
    """`frame` has `patient_num`, and lists of `asserted` and `negated` codes."""

    frame: pl.DataFrame
    # Codes that are left out: as the aftermath of the disease, and as not known to be diagnoses.
    aftermath: list[str]
    unclassed: list[str]


def diagnoses(session: Session, cutoff: Cutoff | None, ontology: str | None) -> Diagnoses:
    found = session.rows(CODES)
    unclassed = {code for _, code, _, _, is_diagnosis in found if not is_diagnosis}
    aftermath = {code for _, code, *_ in found if AFTERMATH.match(code)}
    found = [row[:4] for row in found if row[1] not in unclassed and row[1] not in aftermath]
    standing = stand_ins(session, {code for _, code, *_ in found}, ontology)
    codes = sorted({code for several in standing.values() for code in several})
    places = {code: place for place, code in enumerate(codes)}
    meanings = {
        stored: ([2 * places[one] + negated for one in standing[code]], SECONDARY.match(code))
        for stored, code, negated, _ in found
    }
    batches: dict[int, list[str]] = {}
    for (stored, *_), passed in zip(found, np.cumsum([row[3] for row in found]), strict=True):
        batches.setdefault(passed // PATIENTS_AT_A_TIME, []).append(stored)

    keys = [np.empty(0, np.int64)]
    for facts in session.map(_read, list(batches.values())):
        stored = facts["stored"].dtype.categories  # type: ignore[attr-defined]
        if cutoff:
            secondary = pl.Series([bool(meanings[one][1]) for one in stored])
            facts = cutoff.keep(facts)
            facts = facts.filter(facts["dated"] | ~secondary.gather(facts["stored"].to_physical()))
        signed = pl.Series([meanings[one][0] for one in stored], dtype=pl.List(pl.Int64))
        pairs = facts.select("patient_num", signed=signed.gather(facts["stored"].to_physical()))
        key = pl.col("patient_num").cast(pl.Int64) * 2**32 + pl.col("signed")
        keys.append(pairs.explode("signed").select(key.unique()).to_series().to_numpy())
    return Diagnoses(_lists(np.concatenate(keys), codes), sorted(aftermath), sorted(unclassed))


def stand_ins(
    session: Session, codes: Collection[str], ontology: str | None
) -> dict[str, list[str]]:
    """The current terms of the hierarchy that are nearest above each code, which is mostly the code
    itself. A local code so becomes what it is mapped to, and an obsolete one its replacement."""
    nearest = session.rows(
        f"""SELECT descendant, array_agg(ancestor::text ORDER BY ancestor) FROM (
                SELECT c.*, rank() OVER (PARTITION BY descendant ORDER BY links)
                FROM term_closure c JOIN term ON code = ancestor
                WHERE descendant = ANY (%(codes)s) AND {CURRENT}) ranked
            WHERE rank = 1 GROUP BY 1""",
        {"codes": list(codes), "origin": ontology},
    )
    return {code: [code] for code in codes} | dict(nearest)


def hierarchy(session: Session, ontology: str | None) -> pl.DataFrame:
    """A term with no parent has a row too."""
    return session.frame(
        f"""WITH current AS (SELECT code, origin FROM term WHERE {CURRENT} AND about IS NULL)
            SELECT DISTINCT code, parent FROM current
            LEFT JOIN term_edge ON child = code AND parent IN (SELECT code FROM current)
            WHERE parent IS NOT NULL OR origin IS NOT NULL ORDER BY 1, 2""",
        {"child": pl.String, "parent": pl.String},
        {"origin": ontology},
    )


def find_ontology(session: Session, name: str) -> str:
    loaded = session.column("SELECT DISTINCT origin FROM term WHERE origin IS NOT NULL ORDER BY 1")
    for origin in loaded:
        if origin.casefold().replace("_", "-") == name.casefold().replace("_", "-"):
            return str(origin)
    known = f"Those loaded are: {', '.join(loaded)}." if loaded else "None has been loaded."
    raise InputError(f"No ontology is called '{name}'.{suggestion(name, loaded)} {known}")


def _read(session: Session, stored: list[str]) -> pl.DataFrame:
    groups = session.rows(
        """SELECT concept_cd, date_kind,
                  string_agg(int4send(patient_num) || timestamp_send(start_date), '')
           FROM observation_fact WHERE concept_cd = ANY (%s) GROUP BY 1, 2""",
        [stored],
    )
    packed = np.frombuffer(b"".join(group[2] for group in groups), PACKED)
    which = np.repeat(np.arange(len(groups)), [len(g[2]) // PACKED.itemsize for g in groups])
    return pl.DataFrame(
        {
            "patient_num": packed["patient_num"].astype(np.int32),
            "start_date": POSTGRESQL_EPOCH + packed["microseconds"].astype("m8[us]"),
            "stored": pl.Series([group[0] for group in groups], dtype=pl.Enum(stored))[which],
            "date_kind": pl.Series([group[1] for group in groups], dtype=DATE_KIND)[which],
        }
    )


def _lists(keys: np.ndarray, codes: list[str]) -> pl.DataFrame:
    """Each key is a patient, a code's place, and a last bit that is set if it is negated."""
    keys.sort()
    # What was ruled out once and found another time is a diagnosis.
    keys = keys[np.diff(keys >> 1, prepend=-1) != 0]
    pairs = pl.DataFrame(
        {
            "patient_num": (keys >> 32).astype(np.int32),
            "code": pl.Series(codes, dtype=pl.Enum(codes))[keys.astype(np.uint32) >> 1],
            "negated": (keys & 1).astype(np.bool_),
        }
    ).set_sorted("patient_num")
    code = pl.col("code")
    return pairs.group_by("patient_num").agg(
        asserted=code.filter(~pl.col("negated")), negated=code.filter("negated")
    )

"""Tombstones: the records whose data must not be kept."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

from warehouse.session import Session

# The same digest in SQL, for a row of patient_mapping.
DIGEST_SQL = (
    "encode(sha256(convert_to(patient_ide_source || chr(31) || patient_ide, 'UTF8')), 'hex')"
)


@dataclass(frozen=True)
class Tombstone:
    """withdrawn: consent was taken back. Only consent dated later lifts it, so that an old file
    cannot bring the patient back. refused: consent was never given. lapsed: the consent source
    stopped listing the patient; listing them again lifts it."""

    reason: Literal["withdrawn", "refused", "lapsed"]
    decided_on: date | None = None

    def yields_to(self, consented_on: date | None) -> bool:
        if self.decided_on is None:
            return True
        if consented_on is None:
            return False
        if self.reason == "withdrawn":
            return consented_on > self.decided_on
        return consented_on >= self.decided_on


def digest(authority: str, record_id: str) -> str:
    return hashlib.sha256(f"{authority}\x1f{record_id}".encode()).hexdigest()


def stored_tombstones(session: Session) -> dict[str, Tombstone]:
    rows = session.rows("SELECT digest, reason, decided_on FROM identity.tombstone")
    return {key: Tombstone(reason, decided_on) for key, reason, decided_on in rows}


def lay(session: Session, tombstones: Mapping[str, Tombstone]) -> None:
    if tombstones:
        session.execute(
            """INSERT INTO identity.tombstone AS old
               SELECT * FROM unnest(%s::text[], %s::text[], %s::date[])
               ON CONFLICT (digest) DO UPDATE
               SET reason = CASE old.reason WHEN 'withdrawn' THEN old.reason ELSE excluded.reason END,
                   decided_on = greatest(old.decided_on, excluded.decided_on)""",
            [
                list(tombstones),
                [tombstone.reason for tombstone in tombstones.values()],
                [tombstone.decided_on for tombstone in tombstones.values()],
            ],
        )


def lift(session: Session, digests: Collection[str]) -> int:
    """Let these records in again. Their rows were not kept, so every source must be read again."""
    lifted = session.execute(
        "DELETE FROM identity.tombstone WHERE digest = ANY (%s)", [list(digests)]
    )
    if lifted:
        session.execute("UPDATE identity.loader_state SET readmissions = readmissions + 1")
    return lifted

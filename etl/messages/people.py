"""Which of a person's identifiers is their record number, and which others are the same person's."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from etl.messages.rows import Record, Unreadable

LONGEST_AUTHORITY = 50
# HL7's table 0203, the likeliest first. A social security or licence number may be a placeholder
# that many share, and is never used.
PATIENTS_OWN = ("MR", "MRN", "PI", "PT")
NEVER = {"SS", "DL", "PPN", "AN", "VN", "MA", "MC", "SN", "MB", "TAX", "BA"}
UNTYPED_NEVER = ("us-ssn", "2.16.840.1.113883.4.1", "usssa", "ssa")


class Identifier(NamedTuple):
    value: str
    # The spellings of its assigning authority: a name, an OID, a URI.
    authorities: tuple[str, ...]
    type: str


class Authorities:
    def __init__(self, own: str, named: Mapping[str, str]) -> None:
        """`own` gives the numbers that name no authority. `named` maps senders' names to ours."""
        self._own = own
        self._named = {_plain(ours): ours for ours in (own, *named.values())}
        self._named |= {_plain(theirs): ours for theirs, ours in named.items()}
        # Those that have given a patient's record, and are not listed.
        self.unlisted: set[str] = set()

    def lists(self, theirs: str) -> bool:
        return _plain(theirs) in self._named

    def ours(self, theirs: str) -> str:
        return self._named.get(_plain(theirs)) or _fitting(theirs.removeprefix("urn:oid:"))

    def records(
        self, identifiers: Iterable[Identifier], otherwise: str | None = None
    ) -> list[Record]:
        """The record, and then its aliases. `otherwise` stands in for the own authority."""
        ranked, own = [], otherwise or self._own
        for value, spellings, kind in identifiers:
            known = [
                self._named[plain] for name in spellings if (plain := _plain(name)) in self._named
            ]
            barred = kind in NEVER or any(
                _plain(name).endswith(UNTYPED_NEVER) for name in spellings
            )
            if not value or (barred and not known):
                continue
            issuers = known[:1] or [name.removeprefix("urn:oid:") for name in spellings] or [own]
            place = PATIENTS_OWN.index(kind) if kind in PATIENTS_OWN else len(PATIENTS_OWN)
            sure = bool(known or (spellings and kind in PATIENTS_OWN))
            ranked.append(
                ((known[:1] != [own], not known, place, own not in issuers), issuers, value, sure)
            )
        ranked.sort(key=lambda one: one[0])
        found = [
            Record(_fitting(issuer), value)
            for at, (_, issuers, value, sure) in enumerate(ranked)
            if sure or not at
            for issuer in issuers
        ]
        if any(len(record.id.encode()) > 200 for record in found):
            raise Unreadable("the record number is too long")
        if found and not self.lists(found[0].issuer):
            self.unlisted.add(ranked[0][1][0])
        return list(dict.fromkeys(found))


def _plain(name: str) -> str:
    return name.casefold().removeprefix("urn:oid:").rstrip("/")


def _fitting(issuer: str) -> str:
    """A long URI keeps its start, and a digest of the whole."""
    if len(issuer) <= LONGEST_AUTHORITY:
        return issuer
    import hashlib

    return f"{issuer[:33]} {hashlib.sha256(issuer.encode()).hexdigest()[:16]}"

"""An export of FHIR resources: whose each is, and which version of it."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime

from etl.messages.codes import Codes
from etl.messages.fhir import clinical, elements
from etl.messages.fhir.files import MISSHAPEN, Entry, Resource, relative
from etl.messages.people import Authorities, Identifier
from etl.messages.rows import SHUT, UNTIMED, WHOLE, Record, Rows, Unreadable, sortable

# The resources that others refer to for their meaning.
REFERRED_TO = re.compile(rb'"resourceType"\s*:\s*"(?:Patient|Medication)"')
SEXES = {"female": "F", "male": "M", "other": "O"}


class Export:
    def __init__(
        self,
        feed: str,
        authorities: Authorities,
        codes: Codes,
        takes_consent: bool,
        servers: Callable[[], tuple[set[str], bool]],
    ) -> None:
        """`servers` gives those that the files seem to be from, and whether they say so."""
        self._servers = servers
        self.authorities, self.codes, self.takes_consent = authorities, codes, takes_consent
        # A patient who is not in tonight's files goes by the server's id, which is linked to the
        # record number whenever the Patient comes.
        self._ids = f"FHIR id {feed}"
        self._patients: dict[str, Record] = {}
        self._medications: dict[str, Resource] = {}
        self._now, self._count = sortable(datetime.now(UTC)), 0

    def learn(self, entries: Iterable[Entry]) -> None:
        for _, resource, _ in entries:
            try:
                if isinstance(resource, dict) and resource["resourceType"] == "Patient":
                    self._patients[resource["id"]] = self._records(resource)[0]
                elif isinstance(resource, dict) and resource["resourceType"] == "Medication":
                    self._medications[f"Medication/{resource['id']}"] = {"code": resource["code"]}
            except (Unreadable, *MISSHAPEN):
                continue  # It is rejected when its turn comes.

    def read(self, entries: Iterable[Entry], rows: Rows) -> Iterator[None]:
        """Yields after each resource."""
        for rows.line, resource, beside in entries:
            try:
                if isinstance(resource, Unreadable):
                    raise resource
                kind = resource["resourceType"]
                if not re.fullmatch("[A-Z][A-Za-z]{1,40}", kind):
                    raise Unreadable("resourceType is not one of FHIR's")
                self._read(resource, beside, rows)
                rows.accept(kind)
            except Unreadable as fault:
                rows.reject(str(fault))
            except MISSHAPEN:
                rows.reject("an element does not have the form that FHIR R4 gives it")
            yield

    def _read(self, resource: Resource, beside: dict[str, Resource], rows: Rows) -> None:
        kind = resource["resourceType"]
        if kind not in clinical.PARTS or (kind == "Consent" and not self.takes_consent):
            if kind != "Medication":
                rows.skip(kind)
            return
        name = (
            resource.get("id")
            or hashlib.sha256(json.dumps(resource, sort_keys=True).encode()).hexdigest()
        )
        moment = None
        # A consent that is rejected would leave the one before it in force.
        with suppress(*((Unreadable, *MISSHAPEN) if kind == "Consent" else ())):
            updated = resource.get("meta", {}).get("lastUpdated")
            moment = updated and elements.moment(updated, "meta.lastUpdated")
        self._count += 1
        rows.stamp = (
            f"{sortable(moment)} {str(resource['meta'].get('versionId', ''))[:20].zfill(20)}"
            if moment
            else f"{UNTIMED}{self._now} {self._count:020}"
        )
        is_void = clinical.is_void(resource)
        if kind == "Patient" and not is_void:
            self._read_patient(resource, name, rows)
            return
        rows.record = self._patient(
            resource.get("subject") or resource.get("patient") or {}, beside
        )
        if rows.record is None and not is_void:
            if not (resource.get("subject") or resource.get("patient")):
                raise Unreadable(f"the {kind} names no patient")
            rows.skip(f"{kind} of no patient")
            return

        def resolve(reference: Resource) -> Resource | None:
            text = reference.get("reference", "")
            contained = (
                one for one in resource.get("contained", ()) if f"#{one.get('id')}" == text
            )
            found = next(contained, None) or beside.get(text) or beside.get(relative(text))
            return found or self._medications.get(relative(text))

        reader = clinical.Reader(resource, resolve, self.codes, rows)
        found = [] if is_void else reader.cells()
        for former in () if is_void else reader.replaced():
            rows.add(clinical.PARTS[kind], f"{kind}/{former}", SHUT)
        if is_void:
            rows.skip(f"{kind} that is cancelled, superseded or in error")
        # A server's own resource may be moved to another patient. Ids in files made by hand repeat.
        anywhere = bool(moment) or rows.record is None
        for at, cells in enumerate(found or [None]):
            rows.add(
                clinical.PARTS[kind],
                f"{kind}/{name}",
                str(at) if at else WHOLE,
                cells,
                anywhere=anywhere,
            )

    def _read_patient(self, patient: Resource, name: str, rows: Rows) -> None:
        record, *aliases = self._records(patient | {"id": name})
        rows.record, own = record, Record(self._ids, name)
        for alias in aliases:
            rows.link(alias, record)
        if own != record:
            into = {"into": record.id, "into_issuer": record.issuer}
            rows.add("merges", f"Patient/{name}", WHOLE, into, record=own)
        for link in patient.get("link", ()):
            if link["type"] not in ("replaced-by", "replaces"):
                continue
            if self._is_foreign(link["other"].get("reference", "")):
                rows.skip("links to a patient on another server")
            elif other := self._patient(link["other"], {}):
                rows.link(*((record, other) if link["type"] == "replaced-by" else (other, record)))
        race = elements.extension(elements.extension(patient, "us-core-race"), "ombCategory")
        dead = patient.get("deceasedDateTime") or patient.get("deceasedBoolean")
        cells = {
            "sex": SEXES.get(patient.get("gender", "")),
            "race": race.get("valueCoding", {}).get("code"),
            "born": elements.date(patient, "birthDate"),
            "died": elements.date(patient, "deceasedDateTime"),
            "vital": "dead" if dead else "alive",
        }
        rows.add("patients", f"Patient/{name}", WHOLE, cells)

    def _records(self, patient: Resource) -> list[Record]:
        identifiers = [_identifier(one) for one in patient.get("identifier", ())]
        return self.authorities.records(identifiers) or [Record(self._ids, str(patient["id"]))]

    def _is_foreign(self, reference: str) -> bool:
        base, named, name = reference.rpartition("/Patient/")
        if not (named and base) or self.authorities.lists(base):
            return False
        servers, declared = self._servers()
        # References alone do not show that a patient of an earlier run is from that server.
        return not (base in servers and (declared or name.partition("/")[0] in self._patients))

    def _patient(self, reference: Resource, beside: dict[str, Resource]) -> Record | None:
        text = reference.get("reference", "")
        if text not in beside and self._is_foreign(text):
            raise Unreadable(
                "its patient is on another server; if that is this feed's own, "
                "list its base URL in `authorities` or --same-authority"
            )
        if (found := beside.get(text) or beside.get(relative(text))) is not None:
            return self._records(found)[0] if found["resourceType"] == "Patient" else None
        if searched := re.fullmatch(r"Patient\?identifier=(?:(.*)(?:\||%7C))?(.+)", text):
            reference = {"identifier": {"system": searched[1], "value": searched[2]}}
        elif text:
            kind, _, name = relative(text).replace("urn:uuid:", "Patient/").partition("/")
            return (
                self._patients.get(name, Record(self._ids, name))
                if kind == "Patient" and name
                else None
            )
        given = [_identifier(reference["identifier"])] if "identifier" in reference else []
        return next(iter(self.authorities.records(given)), None)


def _identifier(given: Resource) -> Identifier:
    system = given.get("system")
    kind = elements.code(given.get("type")) or ""
    return Identifier(
        str(given.get("value", "")).strip(), (system,) if system else (), kind.upper()
    )

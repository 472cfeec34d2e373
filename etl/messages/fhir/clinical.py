"""What each kind of resource says, as the cells of rows."""

from collections.abc import Callable
from dataclasses import dataclass

from etl.config.messages import MAIN, MATERIALS
from etl.messages import texts
from etl.messages.codes import Codes, Coding, Value
from etl.messages.fhir.consent import answer
from etl.messages.fhir.elements import code, codings, date, extension, spellings, unit, value
from etl.messages.fhir.files import Resource, relative
from etl.messages.rows import Row, Rows
from warehouse.ontology.systems import DRUG

MEDICATIONS = (
    "MedicationRequest",
    "MedicationStatement",
    "MedicationAdministration",
    "MedicationDispense",
)
PARTS = {
    "Patient": "patients",
    "Consent": "consent",
    "Encounter": "visits",
    "Specimen": "specimens",
    **dict.fromkeys(("DiagnosticReport", "DocumentReference"), "reports"),
    **dict.fromkeys(("Condition", "Observation", "Procedure", *MEDICATIONS), MAIN),
}
# What did not happen, has not yet, or has been replaced.
VOID = (
    "entered-in-error",
    "cancelled",
    "superseded",
    "planned",
    "draft",
    "proposed",
    "preparation",
    "intended",
)
ASSERTIONS = {
    **dict.fromkeys(("refuted", "not-done", "not-taken", "declined"), "negated"),
    **dict.fromkeys(("unconfirmed", "provisional", "differential"), "uncertain"),
}
CLASSES = {
    "IMP": "I",
    "ACUTE": "I",
    "NONAC": "I",
    "EMER": "E",
    "AMB": "O",
    "SS": "O",
    "OBSENC": "O",
    "HH": "O",
    "VR": "O",
}
# The ends of mCODE's profiles -> the treatment.
PROFILES = {
    "mcode-cancer-related-surgical-procedure": "SURGERY",
    "mcode-radiotherapy-course-summary": "RADIOTHERAPY",
}
EFFECTIVE = ("effectiveDateTime", "effectiveInstant", "effectivePeriod.start")
STAGE_GROUP = (Coding("21914-7", "Stage group", "LN"),)


def is_void(resource: Resource) -> bool:
    statuses = (
        resource.get("status"),
        resource.get("docStatus"),
        code(resource.get("verificationStatus")),
    )
    return any(status in VOID for status in statuses) or resource.get("doNotPerform") is True


@dataclass
class Reader:
    resource: Resource
    resolve: Callable[[Resource], Resource | None]
    codes: Codes
    rows: Rows

    def cells(self) -> list[Row]:
        kind = self.resource["resourceType"]
        read = getattr(self, "_medication" if kind in MEDICATIONS else f"_{kind.lower()}")
        found: list[Row] = list(filter(None, read()))
        if not found:
            self.rows.skip(f"{kind} with nothing that is loaded")
        return found

    def replaced(self) -> list[str]:
        """The ids of the documents that this one replaces."""
        links = self.resource.get("relatesTo", ())
        ids = (self._id(link["target"]) for link in links if link.get("code") == "replaces")
        return [one for one in ids if one and one != self.resource.get("id")]

    def _shared(self, *dates: str) -> Row:
        resource = self.resource
        context = resource.get("encounter") or resource.get("context") or {}
        context = next(iter(context.get("encounter", ())), context)
        return {"visit": self._id(context), "date": date(resource, *dates)}

    def _id(self, reference: Resource) -> str | None:
        text = relative(reference.get("reference", "")).removeprefix("urn:uuid:")
        return (self.resolve(reference) or {}).get("id") or text.rpartition("/")[2] or None

    def _event(self, kind: str, concept: Resource | None, shared: Row) -> Row | None:
        cells = self.codes.event(kind, codings(concept))
        return cells and cells | shared

    def _encounter(self) -> list[Row]:
        own = self.resource
        period = {"date": date(own, "period.start"), "end": date(own, "period.end")}
        return [
            period | {"visit": own["id"], "type": CLASSES.get(own.get("class", {}).get("code"))}
        ]

    def _condition(self) -> list[Row | None]:
        own = self.resource
        assertion = ASSERTIONS.get(code(own.get("verificationStatus")) or "")
        dated = self._shared("onsetDateTime", "onsetPeriod.start", "recordedDate")
        shared = dated | {"assertion": assertion, "end": date(own, "abatementDateTime")}
        histology = extension(own, "mcode-histology-morphology-behavior").get(
            "valueCodeableConcept"
        )
        found = [
            self._event("diagnosis", concept, shared) for concept in (own.get("code"), histology)
        ]
        # A stage that refers to its observation is loaded from there.
        for stage in () if assertion else own.get("stage", ()):
            if not stage.get("assessment") and (said := spellings(stage.get("summary", {}))):
                cells = self.codes.result(STAGE_GROUP, Value(said), None)
                found.append(cells and cells | dated)
        return found

    def _observation(self) -> list[Row | None]:
        shared, found = self._shared(*EFFECTIVE, "issued"), list[Row | None]()
        for owner in (self.resource, *self.resource.get("component", ())):
            if said := value(owner):
                flag = next(map(code, owner.get("interpretation", ())), None)
                cells = self.codes.result(codings(owner["code"]), said, flag)
                found.append(cells and cells | shared)
        return found

    def _procedure(self) -> list[Row | None]:
        own = self.resource
        shared = self._shared("performedDateTime", "performedPeriod.start")
        shared |= {
            "assertion": ASSERTIONS.get(own.get("status", "")),
            "end": date(own, "performedPeriod.end"),
        }
        profiles = (
            url.partition("|")[0].rpartition("/")[2]
            for url in own.get("meta", {}).get("profile", ())
        )
        treatments = [
            shared | {"kind": "treatment", "code": PROFILES[one]}
            for one in profiles
            if one in PROFILES
        ]
        return [self._event("treatment", own.get("code"), shared), *treatments]

    def _medication(self) -> list[Row | None]:
        own = self.resource
        referred = self.resolve(own.get("medicationReference", {})) or {}
        concept = own.get("medicationCodeableConcept") or referred.get("code") or {}
        shared = self._shared(*EFFECTIVE, "whenHandedOver", "authoredOn", "dateAsserted")
        shared |= {
            "assertion": ASSERTIONS.get(own.get("status", "")),
            "end": date(own, "effectivePeriod.end"),
        }
        name = next((one.name for one in codings(concept) if one.name), concept.get("text"))
        drug = shared | {"kind": "treatment", "code": name, "system": DRUG} if name else None
        return [self._event("treatment", concept, shared), drug]

    def _specimen(self) -> list[Row]:
        own, collection = self.resource, self.resource.get("collection", {})
        types, quantity = (
            [one.code for one in codings(own.get("type"))],
            collection.get("quantity", {}),
        )
        cells = {
            "barcode": self._barcode(own),
            "parent": next(
                (
                    self._barcode(self.resolve(one) or {"id": self._id(one)})
                    for one in own.get("parent", ())
                ),
                None,
            ),
            "material": next((one for one in types if one in MATERIALS), next(iter(types), None)),
            "amount": quantity.get("value"),
            "unit": unit(quantity),
            "availability": {"available": "available", "unavailable": "exhausted"}.get(
                own.get("status", "")
            ),
            "date": date(collection, "collectedDateTime", "collectedPeriod.start")
            or date(own, "receivedTime"),
        }
        return [cells]

    @staticmethod
    def _barcode(specimen: Resource) -> str | None:
        identifiers = [*specimen.get("identifier", ()), specimen.get("accessionIdentifier", {})]
        return next((one["value"] for one in identifiers if "value" in one), specimen.get("id"))

    def _consent(self) -> list[Row | None]:
        return [answer(self.resource)]

    def _diagnosticreport(self) -> list[Row]:
        own = self.resource
        text, conclusion = self._attached(own.get("presentedForm", ())), own.get("conclusion", "")
        text = text if conclusion in text else f"{text}\n{conclusion}".strip()
        return (
            [self._shared(*EFFECTIVE, "issued") | {"text": text, "id": own.get("id")}]
            if text
            else []
        )

    def _documentreference(self) -> list[Row]:
        own = self.resource
        text = self._attached([one["attachment"] for one in own["content"]])
        shared = self._shared("date")
        shared["date"] = date(own.get("context", {}), "period.start") or shared["date"]
        return [shared | {"text": text, "id": own.get("id")}] if text else []

    def _attached(self, attachments: list[Resource]) -> str:
        """They are one document in several formats. The first that is text is taken."""
        for one in attachments:
            held = one if "data" in one else self.resolve({"reference": one.get("url", "")}) or {}
            if "data" in held and (
                text := texts.attached_text(held["data"], held.get("contentType", "text/plain"))
            ):
                return text
        return ""

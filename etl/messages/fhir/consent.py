"""What a Consent resource answers."""

from datetime import date as calendar

from etl.messages.fhir.elements import code, codings, date, moment
from etl.messages.fhir.files import MISSHAPEN, Resource
from etl.messages.rows import Row, Unreadable

# The loader rejects such a cell as it does a table's: a refusal stands, and any other patient waits.
UNREADABLE = "unreadable"
OTHER_PURPOSES = {"TREAT", "ETREAT", "HPAYMT", "HOPERAT", "HMARKT", "PUBHLTH"}


def answer(consent: Resource) -> Row | None:
    """None if it is not about research. A yes has its period, which each run judges anew."""
    try:
        return _answer(consent) if code(consent.get("scope")) == "research" else None
    except (Unreadable, *MISSHAPEN):
        return {"status": UNREADABLE}


def _answer(consent: Resource) -> Row:
    provision, given = consent.get("provision", {}), _day(consent, "dateTime")
    if consent["status"] == "inactive":
        # `dateTime` is the day that a consent was given, and not the day that it ended.
        return {"status": "no", "date": _day(consent.get("meta", {}), "lastUpdated") or given}
    opts_out = any(one.code.startswith("OPTOUT") for one in codings(consent.get("policyRule")))
    kind = provision.get("type", "deny" if opts_out else "permit")
    if consent["status"] != "active" or kind == "deny" or _excepts_research(provision):
        return {"status": "no", "date": given}
    if kind != "permit":
        raise Unreadable("provision.type is neither permit nor deny")
    period, today = provision.get("period", {}), calendar.today().isoformat()
    start, end = period.get("start", "0001"), period.get("end", "9999")
    for text in (start, end):
        moment(text, "provision.period")
    if end < today[: len(end)]:
        return {"status": "no", "date": date(provision, "period.end")}
    # A year or a month alone must sort after all of its days.
    return {"status": "yes", "date": given, "begins": start[:10], "ends": f"{end}-99"[:10]}


def _excepts_research(provision: Resource) -> bool:
    """A denial of some data or some readers counts too, since the warehouse cannot keep to it."""
    for inner in provision.get("provision", ()):
        purposes = {one.get("code") for one in inner.get("purpose", ())}
        if purposes and purposes <= OTHER_PURPOSES:
            continue
        if inner.get("type") == "deny" or _excepts_research(inner):
            return True
    return False


def _day(owner: Resource, element: str) -> str | None:
    try:
        return date(owner, element)
    except (Unreadable, *MISSHAPEN):
        return UNREADABLE

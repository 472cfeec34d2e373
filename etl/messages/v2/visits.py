"""What an ADT message says of a visit, its diagnoses and its procedures."""

from datetime import datetime

from etl.config.messages import MAIN
from etl.messages.codes import Codes, Coding
from etl.messages.rows import OPEN, SHUT, WHOLE, Rows, on_the_clock
from etl.messages.v2.wire import NULL, Segment

CLASSES = {"I": "I", "B": "I", "O": "O", "R": "O", "E": "E"}
# A visit that is only planned, the cancelling of one, and news of the person alone.
NO_VISIT = ("A05", "A14", "A27", "A38", "A28", "A31", "A60")
CANCELLED = ("A11", "A23")
# Only these bring a cancelled visit back.
OPENING = ("A01", "A04", "A13")
# A segment -> its kind of fact, and the field of its action code.
EVENTS = {"DG1": ("diagnosis", 21), "PR1": ("treatment", 20)}


def number(pid: Segment, segments: list[Segment]) -> str | None:
    """PV1-19 or else, as many hospitals have it, the account in PID-18."""
    pv1 = next((one for one in segments if one.name == "PV1"), None)
    found = pv1 and (pv1(19) or pid(18))
    return found if found and found != NULL else None


def codings(segment: Segment, field: int, system: str = "") -> tuple[Coding, ...]:
    """The data types CE and CWE, which have an alternative code."""
    if not (repeats := segment.repeats(field)):
        return ()
    parts = [component[0] for component in repeats[0]] + [""] * 5
    first = Coding(parts[0], parts[1], parts[2] or system)
    return (first, Coding(*parts[3:6])) if parts[3] else (first,)


def read(
    event: str, pid: Segment, segments: list[Segment], occurred: datetime, codes: Codes, rows: Rows
) -> None:
    pv1 = next((one for one in segments if one.name == "PV1"), None)
    visit = None if event in NO_VISIT else number(pid, segments)
    if visit and event in (*CANCELLED, *OPENING):
        for part, group in (("visits", visit), *((MAIN, f"{name} {visit}") for name in EVENTS)):
            for member in (OPEN,) if event in OPENING else (WHOLE, SHUT):
                rows.add(part, group, member)
    if event in CANCELLED:
        return
    now, start = on_the_clock(occurred), None
    if pv1 and visit:
        start = pv1.date(44) or (now if event in ("A01", "A04") else None)
        end = None if event == "A13" else pv1.date(45) or (now if event == "A03" else None)
        cells = {"visit": visit, "date": start, "end": end, "type": CLASSES.get(pv1(2).upper())}
        # A later message that leaves the discharge or the admission out does not undo it.
        if end or start:
            rows.add("visits", visit, "closed" if end else "open", cells)
            if end and start:
                rows.add("visits", visit, "open", cells | {"end": None})
        else:
            rows.add("visits", visit, "undated", cells)
        if event == "A13" or pv1(45) == NULL:
            rows.add("visits", visit, "closed")
    elif pv1:
        rows.skip("PV1 segments of a planned visit or with no visit number")
    for name in EVENTS:
        own = [segment for segment in segments if segment.name == name]
        _read_events(own, visit, start or now, codes, rows)


def _read_events(
    segments: list[Segment], visit: str | None, otherwise: str, codes: Codes, rows: Rows
) -> None:
    """A visit's list replaces the one before, unless its segments carry action codes."""
    for at, segment in enumerate(segments):
        kind, action = EVENTS[segment.name]
        group = f"{segment.name} {visit or '|'.join(rows.record or ())}"
        if not at and visit and not any(one(action) for one in segments):
            rows.add(MAIN, group, WHOLE)
        cells = codes.event(kind, codings(segment, 3, segment(2)))
        if cells is None:
            rows.skip(f"{segment.name} segments with no code")
            continue
        date = segment.date(5) if segment(5) else otherwise
        member = f"{cells['code']} {segment(5) if kind == 'treatment' else ''}"
        doubted = kind == "diagnosis" and segment(6) == "W"
        cells |= {"visit": visit, "date": date, "assertion": "uncertain" if doubted else None}
        rows.add(MAIN, group, member, None if segment(action) == "D" else cells)

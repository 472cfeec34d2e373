"""A file of HL7 v2 messages: the header, the patient, and merges."""

import re
from collections.abc import Iterator
from typing import IO

from etl.messages.codes import Codes
from etl.messages.people import Authorities, Identifier
from etl.messages.rows import Record, Rows, Unreadable, sortable
from etl.messages.v2 import orders, visits, wire
from etl.messages.v2.wire import NULL, Message, Segment
from warehouse.wording import counted

MERGES = ("A18", "A30", "A34", "A36", "A39", "A40", "A47")
# These delete a person, or move accounts and visits. Only their patient is read.
NOT_APPLIED = ("A24", "A29", "A35", "A37", "A41", "A42", "A43", "A44", "A45", "A49", "A50", "A51")
SEXES = {"F": "F", "M": "M", "O": "O", "A": "O", "X": "O"}
# Of messages of one moment, a discharge comes after an admission, and a cancellation after both.
TURNS = {"A01": 0, "A04": 0, "A03": 2, "A11": 3, "A13": 3, "A23": 3}
BATCH_EDGE = re.compile(rb"[\r\n](?:BHS[^\w\s]|BTS[^\w\s](\d{0,9}))")


def read(
    file: IO[bytes],
    encoding: str,
    authorities: Authorities,
    codes: Codes,
    rows: Rows,
    training: bool,
) -> Iterator[None]:
    """Yields after each message."""
    rows.line = in_batch = 0
    for data in wire.split(file):
        if data is not None and not data.startswith(b"MSH"):
            if re.sub(rb"(?m)(?:FHS|BHS|BTS|FTS)[^\r\n]*|[\s\x0b\x1c]|^\xef\xbb\xbf", b"", data):
                rows.reject("text that is not in a message: HL7 starts with MSH")
            continue
        rows.line += 1
        try:
            if data is None:
                raise Unreadable(
                    f"the message is longer than the limit of {wire.LONGEST_MESSAGE >> 20} MB"
                )
            rows.accept(_read_message(Message(data, encoding), authorities, codes, rows, training))
        except Unreadable as fault:
            rows.reject(str(fault))
        in_batch += 1
        for said in BATCH_EDGE.findall(data) if data and (b"BTS" in data or b"BHS" in data) else ():
            if said and int(said) != in_batch:
                rows.reject(
                    f"BTS-1 counts {int(said)} in a batch of {counted(in_batch, 'message')}"
                )
            in_batch = 0
        yield


def _read_message(
    message: Message, authorities: Authorities, codes: Codes, rows: Rows, training: bool
) -> str:
    """Returns its type."""
    header, *segments = message.segments
    evn = next((one for one in segments if one.name == "EVN"), None)
    kind, event = header(9), header(9, 2) or (evn(1) if evn else "")
    if not re.fullmatch("[A-Z]{3}", kind) or not re.fullmatch(r"\w{0,3}", event):
        raise Unreadable("MSH-9 is not a type of message")
    if kind not in ("ADT", "ORU"):
        rows.skip(f"{kind} messages")
        return kind
    if header(11).upper() in ("T", "D") and not training:
        rows.skip("training and debugging messages")
        return kind
    sent = header.moment(7)
    recorded = (evn and evn.moment(2)) or sent
    if recorded is None:
        raise Unreadable("MSH-7 does not say when it was sent")
    tail = f"{sortable(sent or recorded)} {TURNS.get(event, 1)} {header(10)[:40].zfill(40)}"
    rows.stamp = f"1 {sortable(recorded)} {tail}"
    occurred = (evn and (evn.moment(6) or evn.moment(2))) or recorded
    sending = orders.Sending(recorded, tail, message.charset, header(14))

    starts = [at for at, segment in enumerate(segments) if segment.name == "PID"]
    if not starts:
        raise Unreadable("it has no PID segment")
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        pid, *own = segments[start:end]
        record = _read_patient(pid, authorities, rows)
        if kind == "ORU":
            orders.read(own, visits.number(pid, own), sending, codes, rows)
        elif event in MERGES:
            _read_merges(own, record, authorities, rows)
        elif event in NOT_APPLIED:
            rows.skip(f"ADT^{event} events")
        else:
            visits.read(event, pid, own, occurred, codes, rows)
            orders.read(own, visits.number(pid, own), sending, codes, rows)
    for name in message.others:
        rows.skip(f"{name} segments")
    return kind


def _read_patient(pid: Segment, authorities: Authorities, rows: Rows) -> Record:
    """An empty field changes nothing, so each is a row of its own."""
    records = authorities.records(_identifiers(pid, 3)) or authorities.records(_identifiers(pid, 2))
    if not records:
        raise Unreadable("PID-3 has no record number")
    rows.record = record = records[0]
    for alias in records[1:]:
        rows.link(alias, record)
    group = "|".join(record)
    rows.add(
        "patients", group, "sex" if pid(8) else "known", {"sex": SEXES.get(pid(8)[:1].upper())}
    )
    if pid(7):
        rows.add("patients", group, "birth", {"born": pid.date(7)})
    if race := pid(10):
        rows.add("patients", group, "race", {"race": None if race == NULL else race})
    if pid(29) or pid(30):
        died, said = pid.date(29), pid(30)[:1].upper()
        dead = pid(29) not in ("", NULL) or said == "Y"
        vital = "dead" if dead else "alive" if said == "N" else None
        # A bare yes leaves the date that an earlier message gave.
        if died or not dead:
            rows.add("patients", group, "death", {"died": died})
        rows.add("patients", group, "vital", {"vital": vital})
    return record


def _read_merges(
    segments: list[Segment], surviving: Record, authorities: Authorities, rows: Rows
) -> None:
    former = [
        record
        for segment in segments
        if segment.name == "MRG"
        for record in authorities.records(
            _identifiers(segment, 1) or _identifiers(segment, 4), surviving.issuer
        )
    ]
    if not former:
        raise Unreadable("a merge with no record number in MRG-1")
    for record in former:
        rows.link(record, surviving)


def _identifiers(segment: Segment, field: int) -> list[Identifier]:
    """The data type CX."""
    found = []
    for components in segment.repeats(field):
        value, _, _, authority, kind = [*components, *[[""]] * 5][:5]
        if value[0] and value[0] != NULL:
            found.append(Identifier(value[0], tuple(filter(None, authority[:2])), kind[0].upper()))
    return found

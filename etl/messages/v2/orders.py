"""The orders of an ORU message: their results, their report and their specimens."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import groupby
from typing import NamedTuple

from etl.config.messages import MAIN
from etl.messages.codes import TABLES, Codes, Value
from etl.messages.rows import SERIES, WHOLE, Rows, Unreadable, on_the_clock, sortable, timed
from etl.messages.texts import attached_text
from etl.messages.v2.visits import codings
from etl.messages.v2.wire import NULL, Segment

SECTIONS: dict[str, str] = TABLES["sections"]
DESCRIPTIONS = ("Clinical history", "Specimen", "Gross description", "Microscopic description")
# Tables 0085 and 0123. A preliminary result never replaces a final one, however late it comes.
PRELIMINARY, ENDED = ("P", "R", "S", "I", "O", "A"), ("D", "W", "X")
# Table 0074: pathology, and imaging.
REPORTING = ("SP", "PAT", "CP", "RAD", "CT", "NMR", "NMS", "RUS", "XRC", "RX")
CODED = ("CE", "CWE", "CNE", "CF")
PLAIN_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)")
LONGEST_RESULT = 255
ADDENDUM = re.compile(r"\W*(?:addend|supplement(?:al|ary) report|补充报告)", re.IGNORECASE)


class Sending(NamedTuple):
    """What a message's header tells. `tail` ends each stamp."""

    sent: datetime
    tail: str
    charset: str
    continues: str


@dataclass
class Order:
    orc: Segment | None = None
    obr: Segment | None = None
    observations: list[Segment] = field(default_factory=list)
    specimens: list[Segment] = field(default_factory=list)


def read(
    segments: list[Segment], visit: str | None, sending: Sending, codes: Codes, rows: Rows
) -> None:
    orders = [Order()]
    for segment in segments:
        last = orders[-1]
        if segment.name == "ORC":
            orders.append(Order(segment))
        elif segment.name == "OBR" and last.orc and not last.obr:
            last.obr = segment
        elif segment.name == "OBR":
            orders.append(Order(obr=segment))
        elif segment.name in ("OBX", "SPM"):
            (last.observations if segment.name == "OBX" else last.specimens).append(segment)
    for order in orders:
        if order.obr or order.orc or order.observations:
            _Reader(order, visit, sending, codes, rows).read()


class _Reader:
    def __init__(
        self, order: Order, visit: str | None, sending: Sending, codes: Codes, rows: Rows
    ) -> None:
        self.order, self.visit, self.codes, self.rows = order, visit, codes, rows
        self.sending, sent = sending, sending.sent
        obr, orc = order.obr, order.orc
        self.status = obr(25).upper() if obr else ""
        changed = (obr and obr.moment(22)) or sent
        self.changed = self.amended = sortable(changed)
        # What amends a result on a day that has no time did so as late in that day as may be.
        if obr and len(obr(22)) == len("YYYYMMDD"):
            ends = (datetime.combine(changed, end, sent.tzinfo) for end in (time.min, time.max))
            self.amended = sortable(sorted([sent, *ends])[1])
        collected = next((one.date(17) for one in order.specimens if one(17)), None)
        # The time of a result is that at which its specimen or image was taken.
        self.date = obr.date(7) if obr and obr(7) else collected
        self.is_dated = bool((obr and obr(7)) or collected)
        self.otherwise = (obr and obr.date(22)) or on_the_clock(sent)
        numbers = (segment(at) for at in (3, 2) for segment in (obr, orc) if segment)
        self.number = next(filter(None, numbers), None)
        # A standing order keeps the placer's number for all of its draws.
        is_filled = any(segment(3) for segment in (obr, orc) if segment)
        self.draw = self.number and (self.number if is_filled else f"{self.number} {self.date}")
        self.group = (
            f"OBR {self.draw or self.date or visit or self.otherwise} {obr(4) if obr else ''}"
        )

    def read(self) -> None:
        order, rows = self.order, self.rows
        if self.status == "X" or (order.orc and order.orc(1) in ("CA", "OC", "CR")):
            for part in (MAIN, "reports"):
                rows.add(part, self.group, WHOLE, stamp=self._stamp("X"))
            return
        times = Counter(obx(3) for obx in order.observations if obx(2) == "ST")
        seen: Counter[tuple[str, str]] = Counter()
        first: dict[str, str] = {}
        prose = []
        for obx in order.observations:
            if self._is_prose(obx, times):
                prose.append(obx)
                continue
            member = f"{obx(3)} {obx(4)}{'' if self.number else obx(14)}"
            date = obx.date(14) if obx(14) else self.date if self.is_dated else self.otherwise
            when = date or ""
            if first.setdefault(member, when) != when:
                rows.add(MAIN, self.group, timed(member, SERIES), stamp=self._stamp("F"))
            seen[member, when] += 1
            self._read_result(obx, timed(member, when, seen[member, when]), date)
        if prose:
            self._read_report(prose)
        for at, spm in enumerate(order.specimens, 1):
            self._read_specimen(spm, f"{self.draw or self.group} {at}")

    def _stamp(self, status: str, adds: bool = False) -> str:
        """What `adds` to a report comes after the report of the same moment."""
        turn = 2 if status in ENDED else 1 if status == "C" else 0
        changed = self.amended if turn or adds else self.changed
        return f"{int(status not in PRELIMINARY)} {changed} {turn}{int(adds)} {self.sending.tail}"

    def _status(self, obx: Segment) -> str:
        """A is "amended" in an OBX, and "some results" in an OBR."""
        return "C" if (own := obx(11).upper()) == "A" else own or self.status

    def _is_prose(self, obx: Segment, times: Counter[str]) -> bool:
        kind = obx(2)
        if kind not in ("TX", "FT", "ST", "ED") or self.codes.is_variable(codings(obx, 3)):
            return False
        section = self.order.obr(24).upper() if self.order.obr else ""
        long = times[obx(3)] > 2 or len(obx(5)) > LONGEST_RESULT
        return kind != "ST" or long or section in REPORTING or obx(3) in SECTIONS

    def _read_result(self, obx: Segment, member: str, date: str | None) -> None:
        rows, status = self.rows, self._status(obx)
        if status in ENDED or obx(5) == NULL:
            rows.add(MAIN, self.group, member, stamp=self._stamp("D"))
            return
        values = _values(obx)
        if not values:
            has_none = not any(obx.lines(5)) or obx(2) in ("NM", "SN", *CODED)
            rows.skip(
                "OBX segments with no value" if has_none else f"OBX segments of type {_type(obx)}"
            )
        concept, stamp = codings(obx, 3), self._stamp(status)
        for at, value in enumerate(values):
            if cells := self.codes.result(concept, value, obx(8).upper()):
                cells["visit"], cells["date"] = self.visit, date
                rows.add(MAIN, self.group, f"{member} {at}" if at else member, cells, stamp=stamp)
            else:
                rows.skip("OBX segments with no code, or an age or a postal code")

    def _read_report(self, prose: list[Segment]) -> None:
        statuses = {self._status(obx) for obx in prose}
        status = self.status or ("C" if "C" in statuses else min(statuses))
        kept = [obx for obx in prose if obx(11).upper() not in ENDED]
        if not kept:
            self.rows.add("reports", self.group, WHOLE, stamp=self._stamp("D"))
            return
        sections = {SECTIONS.get(obx(3)) for obx in kept}
        lines = []
        for heading, run in groupby(kept, lambda obx: SECTIONS.get(obx(3))):
            own = [line for obx in run for line in self._lines(obx)]
            # Without its heading, the clinical history would be read as a finding.
            if (
                heading
                and len(sections) > 1
                and own
                and not re.match(r"\s*[A-Za-z ]{3,40}(?::|\Z)", own[0])
            ):
                lines.append(f"{heading}:")
            lines += own
        if not (text := "\n".join(lines)).strip():
            return
        date = self.date if self.is_dated else prose[0].date(14) or self.otherwise
        cells = {"text": text, "id": self.number, "visit": self.visit, "date": date}
        member = WHOLE
        # Status A marks an addendum too, but that does not repeat the sections of a report.
        is_whole = "Final diagnosis" in sections and not sections.isdisjoint(DESCRIPTIONS)
        if self.sending.continues:
            member = f"continued {self.sending.continues} {prose[0](1)}"
        elif is_whole and statuses == {"C"}:
            status = "C" if status == "A" else status
        elif all(map(_is_addendum, kept)) or (sections == {None} and ADDENDUM.match(text)):
            member = f"addendum {prose[0](14) or self.amended}"
            status = "F" if status == "A" else status
        stamp = self._stamp(status, adds=member != WHOLE)
        self.rows.add("reports", self.group, member, cells, stamp=stamp)

    def _lines(self, obx: Segment) -> list[str]:
        charset = self.sending.charset
        if obx(2) != "ED":
            return obx.lines(5)
        kind = f"{obx(5, 2) or 'text'}/{obx(5, 3) or 'plain'}".lower()
        text = attached_text(obx(5, 5), kind, charset) if obx(5, 4).lower() == "base64" else None
        if not text:
            self.rows.skip("OBX segments of type ED that are not text")
        return [text] if text else []

    def _read_specimen(self, spm: Segment, otherwise: str) -> None:
        barcode = spm(2, 2) or spm(2) or otherwise
        cells = {
            "barcode": barcode,
            "parent": spm(3, 2) or spm(3),
            "material": spm(4),
            "amount": spm(12),
            "unit": spm(12, 2),
            "availability": {"Y": "available", "N": "exhausted"}.get(spm(20).upper()),
            "date": spm.date(17) or self.date,
        }
        self.rows.add("specimens", barcode, WHOLE, cells)


def _is_addendum(obx: Segment) -> bool:
    names = SECTIONS.get(obx(3), ""), obx(3), obx(3, 2)
    return obx(11).upper() == "A" or any(map(ADDENDUM.match, names))


def _type(obx: Segment) -> str:
    return obx(2) if re.fullmatch("[A-Z]{2,3}", obx(2)) else "unknown"


def _values(obx: Segment) -> list[Value]:
    kind, unit = obx(2), obx(6) or obx(6, 2) or None
    if kind in ("NM", "ST", "TX", "FT", "IS", "ID", ""):
        texts = [text for line in obx.lines(5) if (text := line.strip())]
        return [
            Value((text,), unit, kind == "NM" and bool(PLAIN_NUMBER.fullmatch(text)))
            for text in texts
        ]
    found = []
    for components in obx.repeats(5) if kind == "SN" or kind in CODED else ():
        parts = [*(component[0] for component in components), *[""] * 9]
        if kind == "SN" and parts[1]:
            comparator, first, joint, second = parts[:4]
            if not PLAIN_NUMBER.fullmatch(first):
                raise Unreadable("OBX-5 is not a structured number")
            is_number = joint in ("", "-") and bool(joint) == bool(second)
            found.append(
                Value(
                    (f"{comparator.strip('=') and comparator}{first}{joint}{second}",),
                    unit,
                    is_number,
                )
            )
        elif kind != "SN" and (
            spellings := tuple(filter(None, (parts[at] for at in (1, 0, 4, 3, 8))))
        ):
            found.append(Value(spellings))
    return found

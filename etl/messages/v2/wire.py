"""From a file's bytes to messages, and from a message to the text of its fields."""

import logging
import re
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import IO, Any

import hl7

from etl.messages.rows import Unreadable, on_the_clock

BLOCK_BYTES = 1 << 20
LONGEST_MESSAGE = 16 << 20
START = re.compile(rb"MSH(?:\|\^~\\&|(?<![^\r\n\x0b\xbf]MSH)[^\w\s]{5})")
LINE_END = re.compile("\r\n|[\r\n]")
FRAMING = "\x0b\x1c\x1a\ufeff"
BATCH = ("FHS", "BHS", "BTS", "FTS")
SEGMENT = re.compile("[A-Z][A-Z0-9]{2}")
MAPPED = ("MSH", "EVN", "PID", "MRG", "PV1", "DG1", "PR1", "ORC", "OBR", "OBX", "SPM")
# HL7's table 0211. Python knows most other names that senders use, such as UTF-8 and ISO-8859-1.
CHARSETS = {
    "ASCII": "utf-8", "UNICODE": "utf-8", "UNICODE UTF-8": "utf-8", "GB 18030-2000": "gb18030",
    "BIG-5": "big5", "KS X 1001": "euc-kr", "ISO IR87": "iso2022-jp", "ISO IR6": "utf-8",
    **{f"8859/{part}": f"iso8859-{part}" for part in (*range(1, 10), 15)},
}  # fmt: skip
MOMENT = re.compile(
    r"(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\.\d{1,6})?(?:([+-])(\d\d)(\d\d))?"
)
# Sent in place of a value, it says that there is none any longer.
NULL = '""'

# A field's repetitions, each as its components, each as its subcomponents.
Parsed = list[list[list[str]]]

# The library logs the whole field where it meets an escape that it does not know.
logging.getLogger(hl7.util.__file__).disabled = True


def split(file: IO[bytes]) -> Iterator[bytes | None]:
    """Each message's bytes, or None for one past the limit. First comes what precedes them all."""
    held, too_long = b"", False
    while block := file.read(BLOCK_BYTES):
        held, start = held + block, 0
        for found in START.finditer(held, max(len(held) - len(block) - 7, 1)):
            yield None if too_long else held[start : found.start()]
            start, too_long = found.start(), False
        held = held[start:]
        if len(held) > LONGEST_MESSAGE:
            held, too_long = held[-8:], True
    yield None if too_long else held


class Segment:
    """Fields and components are counted from 1, as in the standard. What is absent is empty."""

    __slots__ = ("_fields", "_syntax", "name")

    def __init__(self, line: str, syntax: "Syntax") -> None:
        self._fields, self._syntax, self.name = line.split(syntax.separator), syntax, line[:3]
        if self.name == "MSH":  # whose first field is the separator itself
            self._fields.insert(1, "")

    def __call__(self, field: int, component: int = 1) -> str:
        """Of the first repetition."""
        if field >= len(self._fields) or not (text := self._fields[field]):
            return ""
        if not self._syntax.is_compound(text):
            return text.strip() if component == 1 else ""
        components = self._syntax.parsed(text)[0]
        return components[component - 1][0] if component <= len(components) else ""

    def raw(self, field: int) -> str:
        return self._fields[field] if field < len(self._fields) else ""

    def repeats(self, field: int) -> Parsed:
        return self._syntax.parsed(text) if (text := self.raw(field)) else []

    def lines(self, field: int) -> list[str]:
        """Each repetition whole, since senders leave ^ and & unescaped in prose."""
        return list(map(self._syntax.text, self.raw(field).split(self._syntax.repetition)))

    def moment(self, field: int) -> datetime | None:
        """None where it is absent, or lacks its day."""
        text = self(field)
        try:
            return _moment(text) if text and text != NULL else None
        except (ValueError, OverflowError):
            raise Unreadable(f"{self.name}-{field} is not a date") from None

    def date(self, field: int) -> str | None:
        return _on_the_clock(moment, moment.tzinfo) if (moment := self.moment(field)) else None


class Syntax:
    """A sender's delimiters and character set.

    Parsing is the slow part, and the library parses every field of what it is given. So it is given
    only the fields that are asked for, and each code, unit or identifier once.
    """

    def __init__(self, delimiters: str, charset: str) -> None:
        self.separator, _, self.repetition, self.escape, _ = tuple(delimiters)
        self._header, self._charset = f"MSH{delimiters}{self.separator}", charset
        self._message = hl7.parse(self._header)
        self.is_compound = re.compile(f"[{re.escape(delimiters[1:])}]").search
        self.parsed = lru_cache(maxsize=20_000)(self._parsed)

    def _parsed(self, field: str) -> Parsed:
        repeats = hl7.parse(f"{self._header}{field}{self.separator}")[0][3]
        return [
            [
                [self.text(sub).strip() for sub in _listed(component)]
                for component in _listed(repeat)
            ]
            for repeat in repeats
        ]

    def text(self, escaped: str) -> str:
        if self.escape not in escaped:
            return escaped
        pieces = escaped.split(self.escape)
        if len(pieces) % 2 == 0:  # a backslash that the sender did not escape
            return escaped
        known: dict[str, str] = {"H": "", "N": "", ".br": "\n", ".sp": "\n", ".ce": "\n"}
        for code in pieces[1::2]:
            if re.fullmatch(r"X(?:[\dA-Fa-f]{2})+", code):
                known[code] = bytes.fromhex(code[1:]).decode(self._charset, "replace")
            elif code.startswith("."):
                known.setdefault(code, "\n" if code.startswith(".sp") else " ")
            elif len(code) > 1 and not re.fullmatch(r"[CMZ][\dA-F]+", code):
                known[code] = f"{self.escape}{code}{self.escape}"
        return str(self._message.unescape(escaped, known))


class Message:
    def __init__(self, data: bytes, encoding: str) -> None:
        header = re.match(rb"[^\r\n]*", data)[0].split(data[3:4])  # type: ignore[index]
        declared = (
            header[17].split(data[5:6])[0].decode("latin-1").strip().upper()
            if len(header) > 17
            else ""
        )
        self.charset = CHARSETS.get(declared, declared) or encoding
        try:
            text = data.decode(self.charset)
        except LookupError:
            raise Unreadable("MSH-18 names a character set that is not known") from None
        except UnicodeError:
            raise Unreadable(
                f"it is not {self.charset} text; MSH-18 or `encoding` must name what it is"
            ) from None
        if len(set(text[3:8])) < 5 or re.search(r"[\w\s]", text[3:8]):
            raise Unreadable("MSH-1 and MSH-2 are not five different delimiters")
        syntax, lines = _syntax(text[3:8], self.charset), list[str]()
        for line in LINE_END.split(text):
            line = line.strip(FRAMING)
            if line[3:4] in (text[3], "") and SEGMENT.match(line):
                lines.append(line)
            elif line.strip():  # a line break inside a field
                lines[-1] += f"{syntax.escape}.br{syntax.escape}{line}"
        self.segments = [Segment(line, syntax) for line in lines if line[:3] in MAPPED]
        self.others = [
            line[:3] for line in lines if line[:3] not in MAPPED and line[:3] not in BATCH
        ]


_syntax = lru_cache(maxsize=8)(Syntax)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


@lru_cache(maxsize=1024)
def _moment(text: str) -> datetime | None:
    if not (found := MOMENT.fullmatch(text)):
        raise ValueError
    if not found[3] or not int(found[1]):
        return None
    *parts, fraction, sign, hours, minutes = found.groups("0")
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    zone = None if sign == "0" else timezone(offset if sign == "+" else -offset)
    year, month, day, hour, minute, second = map(int, parts)
    # Some systems write the end of a day as 2400.
    moment = datetime(
        year, month, day, hour % 24, minute, second, round(float(fraction) * 1e6), zone
    )
    if hour > 24:
        raise ValueError
    return moment + timedelta(days=1) if hour == 24 else moment


@lru_cache(maxsize=1024)
def _on_the_clock(moment: datetime, _zone: object) -> str:
    """Moments of different zones can be equal, and their clocks are not."""
    return on_the_clock(moment)

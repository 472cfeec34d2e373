"""From a file's bytes to messages, and from a message to the text of its fields."""

import logging
import re
from collections import Counter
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
# Only these are handed to the parser, which takes most of the time.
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

    __slots__ = ("_fields", "_message", "name")

    def __init__(self, fields: Any, message: "Message") -> None:
        self._fields, self._message = fields, message
        self.name: str = fields[0][0]

    def __call__(self, field: int, component: int = 1) -> str:
        """Of the first repetition."""
        if field >= len(self._fields):
            return ""
        value = _at(self._fields[field], 0)
        if isinstance(value, str):
            return self._message.text(value).strip() if component == 1 else ""
        return (
            self._message.text(_first(_at(value, component - 1))).strip()
            if component <= len(value)
            else ""
        )

    def repeats(self, field: int) -> list[list[list[str]]]:
        """Each repetition's components, each as its subcomponents."""
        if field >= len(self._fields):
            return []
        text = self._message.text
        return [
            [[text(sub).strip() for sub in _listed(component)] for component in _listed(repeat)]
            for repeat in self._fields[field]
        ]

    def lines(self, field: int) -> list[str]:
        """Each repetition whole, since senders leave ^ and & unescaped in prose."""
        return (
            [self._message.text(str(one)) for one in self._fields[field]]
            if field < len(self._fields)
            else [""]
        )

    def moment(self, field: int) -> datetime | None:
        """None where it is absent, or lacks its day."""
        text = self(field)
        try:
            return _moment(text) if text and text != NULL else None
        except ValueError:
            raise Unreadable(f"{self.name}-{field} is not a date") from None

    def date(self, field: int) -> str | None:
        return on_the_clock(moment) if (moment := self.moment(field)) else None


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
        lines: list[str] = []
        self._escape = text[6]
        for line in LINE_END.split(text):
            line = line.strip(FRAMING)
            if (
                line[3:4] in (text[3], "")
                and line[:3].isalnum()
                and line[:3].isupper()
                and len(line) > 2
            ):
                lines.append(line)
            elif line.strip():  # a line break inside a field
                lines[-1] += f"{self._escape}.br{self._escape}{line}"
        self.others = Counter(line[:3] for line in lines if line[:3] not in (*MAPPED, *BATCH))
        try:
            self._parsed = hl7.parse("\r".join(line for line in lines if line[:3] in MAPPED))
        except (AssertionError, IndexError, ValueError, hl7.ParseException):
            raise Unreadable("its MSH segment is not well formed") from None
        self.segments = [
            Segment(fields, self) for fields in self._parsed if isinstance(fields[0], list)
        ]

    def text(self, escaped: str) -> str:
        if self._escape not in escaped:
            return escaped
        pieces = escaped.split(self._escape)
        if len(pieces) % 2 == 0:  # a backslash that the sender did not escape
            return escaped
        known: dict[str, str] = {"H": "", "N": "", ".br": "\n", ".sp": "\n", ".ce": "\n"}
        for code in pieces[1::2]:
            if re.fullmatch(r"X(?:[\dA-Fa-f]{2})+", code):
                known[code] = bytes.fromhex(code[1:]).decode(self.charset, "replace")
            elif code.startswith("."):
                known.setdefault(code, "\n" if code.startswith(".sp") else " ")
            elif len(code) > 1 and not re.fullmatch(r"[CMZ][\dA-F]+", code):
                known[code] = f"{self._escape}{code}{self._escape}"
        return str(self._parsed.unescape(escaped, known))


_at = list.__getitem__  # The library's own indexing is several times slower.


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _first(value: Any) -> str:
    return value if isinstance(value, str) else _first(_at(value, 0))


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

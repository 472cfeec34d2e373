"""The rows that messages make.

A row belongs to a `group`, such as one order or one resource, and is one `member` of it. Of rows
for the same member, the one with the greatest `stamp` stands. The member with no name also ends
every older row of its group. So what stands does not depend on the order of arrival. A deletion is
a row too, a `void` one, and so holds against what comes late.

- While a group's member `SHUT` is later than its member `OPEN`, nothing else in it stands.
- A member that is `timed` is told from others by its time only where its group has the `SERIES`.
- A stamp that starts with `UNTIMED` cannot be compared with others, so there the order of arrival
  does decide: such a row ends those read before it, and yields to those read after it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from etl.config.messages import MAIN

WHOLE = ""
MARK = "\x1e"
SHUT, OPEN = f"shut{MARK}", f"open{MARK}"
SERIES, UNTIMED = "series", "-"
Row = dict[str, Any]


class Unreadable(Exception):
    """A message that is rejected. The text names no value of it."""


class Record(NamedTuple):
    issuer: str
    id: str


@dataclass
class Rows:
    """Collects the rows of messages, by part. A message counts only once it has been accepted."""

    by_part: dict[str, dict[Any, Row]] = field(default_factory=lambda: defaultdict(dict))
    read: Counter[str] = field(default_factory=Counter)
    unmapped: Counter[str] = field(default_factory=Counter)
    # Needed where stamps may be `UNTIMED`.
    keeps_all: bool = False
    # Of the message being read.
    file: int = 0
    line: int = 0
    stamp: str = ""
    record: Record | None = None
    _coming: list[tuple[str, Row]] = field(default_factory=list)
    _skipped: list[str] = field(default_factory=list)

    def add(
        self, part: str, group: str, member: str, cells: Row | None = None, **changes: Any
    ) -> None:
        """With no cells, the member is ended. `changes` may give another `record` or `stamp`."""
        if cells and "fault" in cells:
            # It is rejected, and must not leave an older value standing.
            self._coming.append((part, {"file": self.file, "line": self.line} | cells))
            cells = None
        row: Row = {"void": "yes"} if cells is None else cells
        row["issuer"], row["record"] = changes.get("record", self.record) or (None, None)
        row["group"], row["member"], row["stamp"] = group, member, changes.get("stamp", self.stamp)
        row["file"], row["line"] = self.file, self.line
        if changes.get("anywhere"):
            row["anywhere"], row["nobodys"] = "yes", None if row["record"] else "yes"
        self._coming.append((part, row))

    def link(self, other: Record, surviving: Record) -> None:
        if other != surviving:
            cells = {"into": surviving.id, "into_issuer": surviving.issuer}
            self.add("merges", "|".join(other), "|".join(surviving), cells, record=other)

    def skip(self, what: str) -> None:
        self._skipped.append(what)

    def accept(self, kind: str) -> None:
        self.read[kind] += 1
        self.unmapped.update(self._skipped)
        for part, row in self._coming:
            if "fault" in row or self.keeps_all:
                self.by_part[part][len(self.by_part[part])] = row
                continue
            # Every message repeats its patient and visit, so most such rows need go no further.
            rows, key = (
                self.by_part[part],
                (row["issuer"], row["record"], row["group"], row["member"]),
            )
            if (earlier := rows.get(key)) is None or earlier["stamp"] < row["stamp"]:
                rows[key] = row
            elif earlier["stamp"] == row["stamp"]:
                rows[*key, len(rows)] = row
        self._coming, self._skipped = [], []

    def reject(self, reason: str) -> None:
        rows = self.by_part[MAIN]
        rows[len(rows)] = {"file": self.file, "line": self.line, "fault": reason}
        self.read["rejected"] += 1
        self._coming, self._skipped = [], []

    def __len__(self) -> int:
        return sum(map(len, self.by_part.values()))

    def take(self) -> Iterator[tuple[str, list[Row]]]:
        by_part, self.by_part = self.by_part, defaultdict(dict)
        return ((part, list(rows.values())) for part, rows in by_part.items() if rows)


def timed(member: str, time: str, place: int | str = "") -> str:
    return f"{member}{MARK}{time}{MARK}{place}"


def on_the_clock(moment: datetime) -> str:
    """As the sender's clock showed it."""
    return moment.isoformat(" ", "seconds")[:19]


def sortable(moment: datetime) -> str:
    """In UTC where the zone is known, since senders and seasons differ."""
    if moment.tzinfo and 1 < moment.year < 9999:
        moment = moment.astimezone(UTC)
    return moment.isoformat("T", "microseconds")[:26]

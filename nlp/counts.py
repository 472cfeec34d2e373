"""Add up a report's lymph node counts, of which some repeat or summarise others."""

from collections.abc import Iterator
from typing import NamedTuple

# Finding repeats takes quadratic time, so longer lists are simply added.
_MOST_COMPARED = 80
# Two wordings of one count ("two of nine nodes (2/9)") are this close.
_SAME_STATEMENT = 90


class Count(NamedTuple):
    positive: int
    examined: int | None
    start: int
    end: int
    form: str


def _is_echo(count: Count, last: Count) -> bool:
    """Two parts may each hold one clear node, but seldom the same larger count so close."""
    return count.start - last.end < 70 and (count.examined or 0) > (1 if count.positive else 5)


def distinct(counts: list[Count]) -> Iterator[Count]:
    """The counts, in order, without those that say the one before in other words."""
    last = None
    for count in counts:
        if not (
            last
            and count.start - last.end < _SAME_STATEMENT
            and (count.form != last.form or _is_echo(count, last))
            and count.positive == last.positive
            and (count.examined == last.examined or None in (count.examined, last.examined))
        ):
            yield count
            last = count


def total(counts: list[Count]) -> Count:
    """The count for the whole case, with the span of the part that weighs most."""
    if staged := [count for count in counts if count.form == "staged"]:
        return staged[-1]
    complete = [count for count in counts if count.examined is not None]
    most = max(counts, key=lambda count: (count.positive, count.examined or 0))
    if not complete:
        return most
    forms = [count for count in complete if count.form == "fields"]
    # A checklist filled in once is the pathologist's own total.
    if len({count[:2] for count in forms}) == 1 and all(
        forms[0].positive >= count.positive and _size(forms[0]) >= _size(count)
        for count in complete
    ):
        return forms[0]
    if len(complete) <= _MOST_COMPARED:
        complete = _without_breakdowns(_without_repeats(complete))
    positive = sum(count.positive for count in complete)
    if positive == 0 < most.positive:
        return most._replace(examined=None)
    return most._replace(positive=positive, examined=sum(map(_size, complete)))


def _size(count: Count) -> int:
    return count.examined or 0


def _without_repeats(counts: list[Count]) -> list[Count]:
    """Drop a second telling: a run that came before, or a count too large to recur by chance."""
    values = [count[:2] for count in counts]
    kept, index = [], 0
    while index < len(counts):
        longest = 0
        for earlier in range(index):
            length = 0
            while (
                earlier + length < index
                and index + length < len(values)
                and values[earlier + length] == values[index + length]
            ):
                length += 1
            longest = max(longest, length)
        run = counts[index : index + longest]
        if (
            sum(map(_size, run)) >= 8
            or len({count[:2] for count in run}) > 1
            or (run and run[0].positive and _size(run[0]) > 2)
        ):
            index += longest
        else:
            kept.append(counts[index])
            index += 1
    return kept


def _without_breakdowns(counts: list[Count]) -> list[Count]:
    """Drop a count that is the sum of those just before or just after it."""

    def sums_up(whole: Count, parts: list[Count]) -> bool:
        positive = examined = 0
        for number, part in enumerate(parts, 1):
            positive, examined = positive + part.positive, examined + _size(part)
            if number > 1 and (positive, examined) == whole[:2]:
                return examined > 4 or positive > 1
        return False

    return [
        count
        for index, count in enumerate(counts)
        if not (sums_up(count, counts[index + 1 :]) or sums_up(count, counts[:index][::-1]))
    ]

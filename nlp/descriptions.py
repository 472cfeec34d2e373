"""Descriptions of lesions, and which of them are of the same lesion."""

from dataclasses import dataclass, field

from nlp.report import Answer, Finding, Lesion

# A report's summary may round a size that its findings give exactly.
_SAME_SIZE_MM = 1.0
MOST_LESIONS = 50


@dataclass
class Description:
    """What one passage says of one lesion."""

    section: str | None = None
    number: str | None = None
    score: Finding | None = None
    size: Answer | None = None
    side: Answer | None = None
    zones: dict[str, Answer] = field(default_factory=dict)
    levels: dict[str, Answer] = field(default_factory=dict)

    @property
    def is_placed(self) -> bool:
        return bool(self.number or self.size) or self.is_sited

    @property
    def is_sited(self) -> bool:
        return bool(self.side or self.zones or self.levels)

    def contradicts(self, other: "Description") -> bool:
        if self.number and other.number:
            return self.number != other.number
        sizes = [float(one.size.value) for one in (self, other) if one.size]
        return any(
            (
                self.score and other.score and self.score.value != other.score.value,
                self.side and other.side and self.side.value != other.side.value,
                len(sizes) == 2 and abs(sizes[0] - sizes[1]) > _SAME_SIZE_MM,
                self.zones and other.zones and self.zones.keys().isdisjoint(other.zones),
                self.levels and other.levels and self.levels.keys().isdisjoint(other.levels),
            )
        )

    def agreements(self, other: "Description") -> int:
        """Of two that do not contradict each other: how much both say."""
        parts = ("number", "score", "size", "side", "zones", "levels")
        return sum(bool(getattr(self, part) and getattr(other, part)) for part in parts)

    def absorb(self, other: "Description") -> None:
        self.number, self.score = self.number or other.number, self.score or other.score
        self.size, self.side = self.size or other.size, self.side or other.side
        self.zones, self.levels = self.zones or other.zones, self.levels or other.levels


def lesions_of(descriptions: list[Description], overall: Finding) -> tuple[Lesion, ...]:
    """An impression repeats the findings, so a description joins an earlier one that it agrees with.
    Within one section it takes the same number or the same size to be the same lesion."""
    distinct: list[Description] = []
    for one in descriptions[: 4 * MOST_LESIONS]:
        alike = [
            other
            for other in distinct
            if not other.contradicts(one)
            and other.agreements(one)
            and (
                other.section != one.section
                or not (one.section and one.score and other.score)
                or (one.number and other.number)
                or (one.size and other.size)
            )
        ]
        if alike:
            max(alike, key=one.agreements).absorb(one)
        elif one.is_placed and not _sums_up(one, distinct):
            distinct.append(one)

    # An examination's score is its lesion's, if there is only one that it can be.
    if overall.value != 1 and not any(one.score for one in distinct):
        measured = [one for one in distinct if one.size or one.number]
        measured = measured or (distinct if overall.value != 2 else [])
        if len(measured) == 1:
            measured[0].score = overall
    # "Changes of the peripheral zone, PI-RADS 2" is the whole gland's verdict.
    if overall.value == 2:
        distinct = [one for one in distinct if one.number or one.size or one.side or one.levels]
    return tuple(
        Lesion(
            Answer(one.score.value, one.score.start, one.score.end),
            one.size,
            one.side,
            tuple(one.zones.values()),
            tuple(one.levels.values()),
        )
        for one in distinct
        if one.score and one.score.value != 1
    )[:MOST_LESIONS]


def _sums_up(one: Description, earlier: list[Description]) -> bool:
    """The words "bilateral lesions", after one on either side, are no third."""
    sides = {other.side.value for other in earlier if other.side and other.score}
    return bool(
        one.side and one.side.value == "bilateral" and not one.size and sides >= {"left", "right"}
    )

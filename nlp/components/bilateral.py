"""Where both breasts have a cancer, keep one's values from being mixed with the other's."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from spacy.language import Language
from spacy.tokens import Doc

from nlp.report import Finding, Value
from nlp.sheet import Sheet, sheet_of

NAME = "oncochart_bilateral"

_OF_A_TUMOUR = (
    *("pT", "pN", "stage", "size_mm", "grade", "ki67"),
    *("er", "er_percent", "pr", "pr_percent", "her2_ihc", "her2_ish"),
)
_OF_NODES = ("nodes", "nodes_positive", "nodes_examined")
# A size shows a tumour on a side only this close to the side's name.
_REACH = 300

_SideOf = Callable[[Finding], Finding | None]


@Language.component(NAME)
def bilateral(doc: Doc) -> Doc:
    """Sets `ignored` to "bilateral". A value belongs to the side that was last named."""
    sheet = sheet_of(doc)
    if sheet.value("site") != "C50":
        return doc
    sides = sorted((f for f in sheet.found("side") if f.counts), key=lambda side: side.start)
    if len({side.value for side in sides}) < 2:
        return doc

    def side_of(finding: Finding) -> Finding | None:
        index = bisect_right(sides, finding.start, key=lambda side: side.start)
        return sides[index - 1] if index else None

    if _has_two_tumours(sheet, side_of):
        sheet.is_bilateral = True
        sheet.conflicts["side"] = ("left", "right")
        withheld = {"side", *_unshared(sheet, side_of)}
        # Nodes of two axillae are not added up, but if all are clear that holds for either.
        sheet.answers.pop("nodes_examined", None)
        if sheet.value("nodes_positive") != 0:
            sheet.answers.pop("nodes_positive", None)
            withheld.update(_OF_NODES)
        sheet.findings = [
            replace(finding, ignored="bilateral")
            if finding.kind in withheld and finding.counts
            else finding
            for finding in sheet.findings
        ]
    return doc


def _has_two_tumours(sheet: Sheet, side_of: _SideOf) -> bool:
    """Each side needs a size or a T of its own, since the other breast is often benign."""
    for kind in ("size_mm", "pT"):
        values: dict[Value, set[Value]] = {"left": set(), "right": set()}
        for finding in sheet.found(kind):
            side = side_of(finding)
            if (
                side
                and finding.counts
                and finding.section != "gross"
                and finding.value not in ("Tis", "T0", "TX")
                and finding.start - side.end <= _REACH
            ):
                values[side.value].add(finding.value)
        if values["left"] - values["right"] and values["right"] - values["left"]:
            return True
    return False


def _unshared(sheet: Sheet, side_of: _SideOf) -> set[str]:
    """The kinds on which the sides differ, and those stated of one side if each has some."""
    stated: dict[str, dict[Value | None, list[Value]]] = defaultdict(lambda: defaultdict(list))
    for finding in sorted(sheet.findings, key=lambda finding: finding.start):
        if finding.kind in _OF_A_TUMOUR and finding.counts:
            side = side_of(finding)
            stated[finding.kind][side.value if side else None].append(finding.value)
    differing, lone = set(), {}
    for kind, by_side in stated.items():
        values = tuple(dict.fromkeys(value for own in by_side.values() for value in own))
        if len(by_side) == 1:
            lone[kind] = next(iter(by_side))
        elif len(values) > 1:
            differing.add(kind)
            sheet.conflicts[kind] = values
    return differing | (set(lone) if len(set(lone.values())) > 1 else set())

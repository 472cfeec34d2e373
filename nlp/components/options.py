"""Set aside values that a form prints without choosing them: checklists and legends."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from spacy.language import Language
from spacy.tokens import Doc

from nlp.report import CATEGORIES, Finding
from nlp.sheet import Sheet, rules_of, sheet_of

NAME = "oncochart_options"

# The longest definition that may stand between two options of one list.
_LONGEST_DEFINITION = 400
_WORDED = ("grade", "histology", "margins", "lvi", "pni", "side", "extent")


@Language.factory(NAME)
class Options:
    """Sets `ignored` to "option" in a checklist, and to "legend" in a key to PI-RADS."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._ticked = re.compile(book.form("layout.ticked") + r"[\s._]*\Z")
        self._unticked = re.compile(book.form("layout.unticked") + r" *\Z")
        self._definition = re.compile(r"[分类级]?[\s:=,(-]*+" + book.words("pirads.definition"))
        self._to = re.compile(rf"[分类级]? ?\([^()]*\) ?{book.words('pirads.range')} ?")
        self._measurement = re.compile(r"\d ?[cm]m")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        by_kind: dict[str, list[Finding]] = defaultdict(list)
        for finding in sorted(sheet.findings, key=lambda finding: finding.start):
            by_kind[finding.kind].append(finding)
        reasons = dict.fromkeys(self._legends(sheet, by_kind["pirads"]), "legend")
        for kind in (*CATEGORIES, "stage", "pirads"):
            reasons |= dict.fromkeys(self._unchosen(sheet, by_kind[kind]), "option")
        for finding in sheet.findings:
            # Raw OCR also draws blanks before numbers, so only words count as unticked.
            if finding.kind in _WORDED and self._unticked.search(sheet.before(finding.start, 10)):
                reasons[finding] = "option"
        if not reasons:
            return doc
        sheet.findings = [
            replace(finding, ignored=reasons[finding]) if finding in reasons else finding
            for finding in sheet.findings
        ]
        return doc

    def _unchosen(self, sheet: Sheet, findings: list[Finding]) -> Iterator[Finding]:
        for run in _runs(findings, lambda a, b: _place(a) < _place(b)):
            leads = [sheet.before(finding.start, 10) for finding in run]
            ticks = [bool(self._ticked.search(lead)) for lead in leads]
            # Three lesions may well score 2, 3 and 4; three rising T categories are a form.
            is_list = any(ticks) or (len(run) >= 3 and run[0].kind != "pirads")
            for finding, lead, ticked in zip(run, leads, ticks, strict=True):
                if not ticked and (is_list or self._unticked.search(lead)):
                    yield finding

    def _legends(self, sheet: Sheet, scores: list[Finding]) -> Iterator[Finding]:
        for step in (1, -1):
            for run in _runs(scores, _steps_by(step)):
                is_whole = len(run) > 1 and sum(len(_covered(one)) for one in run) == 5
                if is_whole or (len(run) >= 3 and self._defines_each(sheet, run)):
                    yield from run
        for low, high in pairwise(scores):
            if (low.value, high.value) == (1, 5) and self._to.fullmatch(
                sheet.lower, low.end, high.start
            ):
                yield from (low, high)

    def _defines_each(self, sheet: Sheet, run: list[Finding]) -> bool:
        if self._measurement.search(sheet.lower, run[0].start, run[-1].end):
            return False
        return all(self._definition.match(sheet.after(score.end, 60)) for score in run)


def _steps_by(step: int) -> Callable[[Finding, Finding], bool]:
    return lambda first, second: _covered(second)[::step][0] - _covered(first)[::step][-1] == step


def _covered(score: Finding) -> range:
    """The categories that a score or a range names."""
    ends = re.search(r"(?<![.\d])([1-4])[分类级]? ?(?:[-–~至/]|or|to) ?[2-5]\Z", score.text)
    return range(min(int(ends[1] if ends else score.value), int(score.value)), int(score.value) + 1)


def _place(finding: Finding) -> str:
    """A key for the order in which forms list values: TX, T0, Ta, Tis, T1, T1mi, T1a."""
    value = str(finding.value)
    for written, key in (("X", "!"), ("Ta", "T0a"), ("is", "0is"), ("mi", "!")):
        value = value.replace(written, key)
    return value + "".join(finding.suffixes)


def _runs(
    findings: list[Finding], follows: Callable[[Finding, Finding], bool]
) -> list[list[Finding]]:
    runs: list[list[Finding]] = []
    for finding in findings:
        last = runs[-1][-1] if runs else None
        if last and finding.start - last.end <= _LONGEST_DEFINITION and follows(last, finding):
            runs[-1].append(finding)
        else:
            runs.append([finding])
    return runs

"""Reduce a report's findings to one answer of each kind, or to none where they conflict."""

from collections import Counter
from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc

from nlp.report import KINDS, Answer, Finding, Value
from nlp.sheet import sheet_of

NAME = "oncochart_answers"

_UNKNOWN = ("TX", "NX", "MX")
# Their components answer these themselves, from the findings taken together.
_ANSWERED_EARLIER = ("site", "nodes_positive", "nodes_examined")
# A finding yields to one of the same kind whose rule has a lower number.
_RULE_RANKS = {
    "size.labelled": 1,
    "size.described": 2,
    "grade.score": 1,
    "grade.stated": 2,
    "grade.code": 2,
    "grade.differentiation": 3,
    "gleason.overall": -1,
    "gleason.sum": 1,
    "gleason.core": 1,
    "gleason.aside": 2,
    "gleason.total": 3,
    "receptors.distant": 1,
    "receptors.triple_negative": 2,
    "receptors.hormone": 2,
    "gland.bare": 1,
    "side.described": 1,
    "histology.general": 1,
    "histology.vague": 2,
    "histology.not_invasive": 3,
}
# One involved margin, or one invaded vessel, decides for the whole case.
_SEVERITY = ("absent", "negative", "close", "uncertain", "present", "positive")


@Language.component(NAME)
def answers(doc: Doc) -> Doc:
    sheet = sheet_of(doc)
    by_kind: dict[str, list[Finding]] = {}
    for finding in sorted(sheet.findings, key=lambda finding: finding.start):
        if finding.kind in KINDS and finding.kind not in _ANSWERED_EARLIER:
            by_kind.setdefault(finding.kind, []).append(finding)
    for kind, findings in by_kind.items():
        if not (candidates := _candidates(findings)):
            continue
        if best := _CHOICES.get(kind, _most_specific)(candidates):
            sheet.answers[kind] = Answer(
                best.value, best.start, best.end, best.rule == "gleason.total"
            )
        else:
            sheet.conflicts[kind] = tuple(dict.fromkeys(finding.value for finding in candidates))
    return doc


def _candidates(findings: list[Finding]) -> list[Finding]:
    """The findings of the most authoritative rank. A range is kept, to block a lower score."""
    usable = [
        finding
        for finding in findings
        if finding.assertion == "asserted"
        and finding.value not in _UNKNOWN
        and (finding.ignored is None or (finding.ignored, finding.kind) == ("range", "pirads"))
    ]
    # Carcinoma in situ beside an invasive tumour is no second opinion on its T.
    usable = [finding for finding in usable if finding.value != "Tis"] or usable
    best = min(map(_rank, usable), default=None)
    return [finding for finding in usable if _rank(finding) == best]


def _rank(finding: Finding) -> tuple[bool, bool, bool, int]:
    """A correction comes first. For a size, the microscope beats the ruler, and a label prose."""
    is_size = finding.kind == "size_mm"
    return (
        finding.section != "amendment",
        finding.section == "history",
        is_size and finding.section == "gross" and finding.rule == "size.described",
        _RULE_RANKS.get(finding.rule, 0),
    )


def _highest(scores: list[Finding]) -> Finding | None:
    best = max(scores, key=lambda score: (score.value, score.ignored is None))
    return None if best.ignored else best


def _worst(findings: list[Finding]) -> Finding:
    return max(findings, key=lambda finding: _SEVERITY.index(str(finding.value)))


def _commonest(findings: list[Finding]) -> Finding | None:
    """The value that is named more often than any other."""
    (value, most), *rest = Counter(finding.value for finding in findings).most_common(2)
    if rest and rest[0][1] == most:
        return None
    return next(finding for finding in findings if finding.value == value)


def _dominant_side(findings: list[Finding]) -> Finding | None:
    best = _commonest(findings)
    agreeing = sum(best is not None and finding.value == best.value for finding in findings)
    return best if agreeing >= 0.8 * len(findings) else None


def _gleason(findings: list[Finding]) -> Finding:
    """The case's score is the one that is repeated. Of cores scored once each, the worst counts."""

    def severity(finding: Finding) -> tuple[int, int]:
        primary, secondary = map(int, str(finding.value).split("+"))
        return primary + secondary, primary

    # Many cores of a low score do not outvote one of a high score.
    if any(finding.rule == "gleason.core" for finding in findings):
        return max(findings, key=severity)
    times = Counter(finding.value for finding in findings)
    return max(findings, key=lambda finding: (times[finding.value], severity(finding)))


def _her2_stain(findings: list[Finding]) -> Finding | None:
    """Beside a score of 2+, a bare "HER2 negative" is the verdict after hybridisation."""
    scored = [finding for finding in findings if finding.rule == "receptors.score"]
    is_borderline = any(finding.value == "equivocal" for finding in scored)
    return _most_specific(scored if is_borderline else findings)


def _unrounded(findings: list[Finding]) -> Finding | None:
    """The figure with most digits, if the others are that one rounded."""
    best = max(findings, key=lambda finding: len(finding.text))

    def fits(finding: Finding) -> bool:
        decimals = len(finding.text.replace(",", ".").partition(".")[2])
        return abs(float(finding.value) - float(best.value)) <= 0.51 * 0.1**decimals

    return best if all(map(fits, findings)) else None


def _most_specific(findings: list[Finding]) -> Finding | None:
    best = max(findings, key=lambda finding: len(str(finding.value)))
    return best if all(_includes(finding.value, best.value) for finding in findings) else None


def _includes(general: Value, specific: Value) -> bool:
    """T2 includes T2a and stage II includes IIA, but stage I does not include II."""
    if isinstance(general, str) and isinstance(specific, str) and specific.startswith(general):
        return not specific[len(general) :].startswith(("I", "V"))
    return general == specific


_CHOICES: dict[str, Callable[[list[Finding]], Finding | None]] = {
    **dict.fromkeys(("pirads", "grade_group"), _highest),
    **dict.fromkeys(("margins", "lvi", "pni", "epe", "svi"), _worst),
    **dict.fromkeys(("prostate_volume_ml", "psa", "psa_density"), _unrounded),
    "gleason": _gleason,
    "her2_ihc": _her2_stain,
    "histology": _commonest,
    "side": _dominant_side,
}

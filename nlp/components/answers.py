"""Reduce a report's findings to one answer of each kind, or to none where they conflict."""

from spacy.language import Language
from spacy.tokens import Doc

from nlp.report import KINDS, Answer, Finding, Report, Value
from nlp.sheet import sheet_of

NAME = "oncochart_answers"

Doc.set_extension("report", default=None, force=True)

_UNKNOWN = ("TX", "NX", "MX")
_SIZE_RULES = ("size.invasive", "size.labelled", "size.described")


@Language.component(NAME, assigns=["doc._.report", "doc.spans"])
def answers(doc: Doc) -> Doc:
    findings = sorted(sheet_of(doc).findings, key=lambda finding: finding.start)
    chosen: dict[str, Answer] = {}
    conflicts: dict[str, tuple[Value, ...]] = {}
    for kind in KINDS:
        candidates = _candidates([finding for finding in findings if finding.kind == kind])
        if not candidates:
            continue
        if best := (_highest if kind == "pirads" else _most_specific)(candidates):
            chosen[kind] = Answer(best.value, best.start, best.end)
        else:
            conflicts[kind] = tuple(dict.fromkeys(finding.value for finding in candidates))
    doc._.report = Report(tuple(findings), chosen, conflicts)
    spans = (doc.char_span(f.start, f.end, f.kind, alignment_mode="expand") for f in findings)
    doc.spans["findings"] = [span for span in spans if span is not None]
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


def _rank(finding: Finding) -> tuple[bool, bool, int]:
    """A correction comes first. For a size, the microscope beats the ruler, and a label prose."""
    is_size = finding.kind == "size_mm"
    return (
        finding.section != "amendment",
        is_size and finding.section == "gross" and finding.rule == "size.described",
        _SIZE_RULES.index(finding.rule) if is_size else 0,
    )


def _highest(scores: list[Finding]) -> Finding | None:
    best = max(scores, key=lambda score: (score.value, score.ignored is None))
    return None if best.ignored else best


def _most_specific(findings: list[Finding]) -> Finding | None:
    best = max(findings, key=lambda finding: len(str(finding.value)))
    return best if all(_includes(finding.value, best.value) for finding in findings) else None


def _includes(general: Value, specific: Value) -> bool:
    """T2 includes T2a and stage II includes IIA, but stage I does not include II."""
    if isinstance(general, str) and isinstance(specific, str) and specific.startswith(general):
        return not specific[len(general) :].startswith(("I", "V"))
    return general == specific

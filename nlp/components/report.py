"""Hand over what the other components found."""

from spacy.language import Language
from spacy.tokens import Doc

from nlp.report import KINDS, Report
from nlp.sheet import sheet_of

NAME = "oncochart_report"

Doc.set_extension("report", default=None, force=True)


@Language.component(NAME, assigns=["doc._.report", "doc.spans"])
def report(doc: Doc) -> Doc:
    sheet = sheet_of(doc)
    findings = tuple(sorted(sheet.findings, key=lambda finding: finding.start))
    answers = {kind: sheet.answers[kind] for kind in KINDS if kind in sheet.answers}
    doc._.report = Report(
        findings,
        answers,
        sheet.conflicts,
        sheet.lesions,
        tuple(sheet.sections),
        sheet.is_prostate_mri,
    )
    spans = (doc.char_span(f.start, f.end, f.kind, alignment_mode="expand") for f in findings)
    doc.spans["findings"] = [span for span in spans if span is not None]
    return doc

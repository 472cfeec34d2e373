"""Judge each finding by the words around it: is it denied, doubted, past or hypothetical?"""

import re
from dataclasses import replace

from spacy.language import Language
from spacy.tokens import Doc

from nlp.negation import CLOSED_BRACKETS
from nlp.report import CATEGORIES, Assertion, Finding
from nlp.sheet import Sheet, after_last, before_first, rules_of, sheet_of

NAME = "oncochart_context"

_JUDGED = (*CATEGORIES, "stage", "size_mm", "pirads", "gleason", "grade_group", "grade")
# These say that nothing was found, so "pM0: not identified" repeats the value.
_NOTHING_FOUND = ("T0", "N0", "M0", "TX", "NX", "MX", 1, 2)


@Language.factory(NAME)
class Context:
    """Sets the findings' `assertion` and `ignored`.

    A category or a score is a conclusion, and negation in its clause is usually about something
    else: "No suspicious lesion, PI-RADS 2". So only a cue that touches the finding counts.
    """

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)

        def touching_before(name: str) -> re.Pattern[str]:
            return book.cue(f"context.{name}", rf"(?: |{book.words('context.filler')})*+\Z")

        def touching_after(name: str) -> re.Pattern[str]:
            return re.compile(rf"(?: |{book.words('context.filler')})*+" + book.words(name))

        self._negated_before = touching_before("negated_before")
        self._uncertain_before = touching_before("uncertain_before")
        self._history_touching = touching_before("history_touching")
        self._negated_after = touching_after("context.negated_after")
        self._uncertain_after = touching_after("context.uncertain_after")
        self._history_after = touching_after("context.history_after")
        self._general_after = touching_after("context.general_after")
        self._conditional_after = touching_after("context.conditional_after")
        self._revised = touching_before("revised")
        self._history = book.cue("context.history")
        self._present = book.cue("context.present")
        self._general = book.cue("context.general")
        self._conditional = book.cue("context.conditional")
        self._if = book.cue("pirads.condition")
        self._clause_end = book.clause_end(r"\n")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        judged = [finding for finding in sheet.findings if finding.kind not in _JUDGED]
        stated = (finding for finding in sheet.findings if finding.kind in _JUDGED)
        for chain in _chains(sorted(stated, key=lambda finding: finding.start)):
            judged += self._judge(sheet, chain)
        sheet.findings = judged
        return doc

    def _judge(self, sheet: Sheet, chain: list[Finding]) -> list[Finding]:
        start, end = chain[0].start, chain[-1].end
        text = sheet.tidy if chain[0].kind == "pirads" else sheet.lower
        lead = after_last(self._clause_end, text[max(0, start - 120) : start].lower())
        tail = text[end : end + 60].lower()
        assertion = self._assertion(chain[-1], lead[-60:], tail)
        # A radiologist who "would score this as PI-RADS 4" has done so.
        if chain[0].kind == "pirads" and not self._if.search(
            f"{lead} {before_first(self._clause_end, tail)}"
        ):
            lead = self._conditional.sub("", lead)
        reason = self._reason(lead, tail)
        # A score that has "changed to" another has usually done so since the last examination.
        may_revise = chain[0].kind != "pirads" or chain[0].section == "addendum"
        is_revised = may_revise and self._revised.search(lead[-50:])
        return [
            replace(
                finding,
                section="amendment" if is_revised else finding.section,
                assertion=assertion,
                ignored=self._strongest_reason(finding, reason),
            )
            for finding in chain
        ]

    def _assertion(self, finding: Finding, lead: str, tail: str) -> Assertion:
        if self._uncertain_before.search(lead) or self._uncertain_after.match(tail):
            return "uncertain"
        if self._negated_before.search(lead):
            return "negated"
        if finding.value not in _NOTHING_FOUND and self._negated_after.match(tail):
            return "negated"
        return "asserted"

    def _reason(self, lead: str, tail: str) -> str | None:
        clause = CLOSED_BRACKETS.sub(" ", lead)
        if self._conditional.search(clause) or self._conditional_after.match(tail):
            return "conditional"
        if self._general.search(clause) or self._general_after.match(tail):
            return "general"
        if self._history.search(clause) and self._history.search(after_last(self._present, clause)):
            return "history"
        if self._history_touching.search(lead[-40:]) or self._history_after.match(tail):
            return "history"
        return None

    @staticmethod
    def _strongest_reason(finding: Finding, reason: str | None) -> str | None:
        if finding.rule == "pirads.changed" and reason == "history":
            reason = None
        # The request is where a pathology report is expected to give the clinical stage.
        if finding.section == "history" and not finding.kind.startswith("c"):
            reason = "history"
        return reason or finding.ignored


def _chains(findings: list[Finding]) -> list[list[Finding]]:
    """Adjacent T, N and M share a context: "possibly T3 N1" doubts both."""
    chains: list[list[Finding]] = []
    for finding in findings:
        last = chains[-1][-1] if chains else None
        if (
            last
            and last.kind[-1] + finding.kind[-1] in ("TN", "NM", "TM")
            and (finding.start - last.end <= 1)
        ):
            chains[-1].append(finding)
        else:
            chains.append([finding])
    return chains

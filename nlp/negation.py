"""Whether a span is asserted, negated or uncertain.

The method is that of NegEx and ConText: a cue governs the text on one side of it, as far as the
clause's end or a word such as "but". The cues are the `assertion` table of the rule files.
"""

import re
from functools import lru_cache

from nlp.characters import plain
from nlp.lexicon import Lexicon
from nlp.report import Assertion
from nlp.rules import Rules
from nlp.sheet import after_last, before_first

_WIDTH_BEFORE = 250
_WIDTH_AFTER = 120
# A cue that follows its subject is close to it, unlike one that opens a list.
_WORDS_TO_LATER_CUE = 5
# A cue reaches through a list of any length, but not through a long run of prose.
_WORDS_IN_LIST_ITEM = 8
CLOSED_BRACKETS = re.compile(r"\([^()]*\)")


class Scopes:
    def __init__(self, book: Rules) -> None:
        def groups(**names: str) -> re.Pattern[str]:
            # Of cues that start together the first listed wins, so "not ruled out" beats "not".
            return re.compile(
                "|".join(f"(?P<{k}>{book.words(f'assertion.{v}')})" for k, v in names.items())
            )

        self._clause_end = book.clause_end()
        self._unfinished = book.cue("assertion.unfinished", r"(?:[.:]\s++|\s*\n\s*+)")
        self._stop_before = book.cue("assertion.stop")
        self._stop_after = re.compile(
            f"{book.words('assertion.stop')}|{book.words('assertion.stop_after')}"
        )
        self._before = groups(
            asserted="pseudo", uncertain="uncertain_before", negated="negated_before"
        )
        self._after = groups(
            asserted="pseudo", uncertain="uncertain_after", negated="negated_after"
        )
        self._field_value = re.compile(
            r"[^:,]{0,40}:\s*+(?:"
            f"(?P<uncertain>{book.words('assertion.uncertain_value')})|"
            f"(?P<negated>{book.words('assertion.negated_value')}))"
        )
        self._any_cue = Lexicon(book, "assertion.uncertain_before", "assertion.negated_before")
        self._list_joint = book.cue("assertion.list_joint")
        self._affirmed = book.cue("assertion.affirmed_after")
        self._new_statement = book.cue("assertion.new_statement")

    def assertion(self, text: str, start: int, end: int) -> Assertion:
        lead = plain(text[max(0, start - _WIDTH_BEFORE) : start]).lower()
        tail = before_first(self._clause_end, plain(text[end : end + _WIDTH_AFTER]).lower())
        later = self._from_tail(tail)
        if later == "uncertain":
            return later
        earlier = self._from_lead(lead, plain(text[start : min(end, start + _WIDTH_AFTER)]), tail)
        return earlier if later == "asserted" else later

    def cues(self, clause: str) -> list[tuple[int, int]]:
        """Where the words that deny or doubt stand in a clause of plain, small letters."""
        found = (cue for pattern in (self._before, self._after) for cue in pattern.finditer(clause))
        spans = [cue.span() for cue in found if not cue["asserted"]]
        value = self._field_value.search(clause) if ":" in clause else None
        return spans + ([value.span(str(value.lastgroup))] if value else [])

    def _from_lead(self, lead: str, span: str, tail: str) -> Assertion:
        if "?" not in lead and not self._any_cue.occurs(lead):
            return "asserted"
        lead = self._unfinished.sub(lambda match: match[0].rstrip(".: \n") + " ", lead)
        lead = after_last(self._clause_end, lead)
        if span[0].isupper() and lead.rstrip(" ").endswith("\n"):
            return "asserted"
        lead = after_last(self._stop_before, CLOSED_BRACKETS.sub(" ", lead))
        verdict: Assertion = "asserted"
        for cue in self._before.finditer(lead):
            gap = lead[cue.end() :]
            if any(len(i.split()) > _WORDS_IN_LIST_ITEM for i in self._list_joint.split(gap)):
                continue
            if "," in gap and self._affirmed.match(tail.lstrip()):
                continue  # "no necrosis, invasion present"
            # The word that opens another statement may be the span itself, or come after it.
            statement = self._new_statement.search(lead + span.lower() + tail, cue.end())
            if statement and statement.start() <= len(lead):
                continue
            if cue["negated"]:
                verdict = "negated"
            elif cue["uncertain"] and verdict != "negated":  # "no suspicious mass"
                verdict = "uncertain"
        return verdict

    def _from_tail(self, tail: str) -> Assertion:
        tail = CLOSED_BRACKETS.sub(" ", tail)
        cue = self._field_value.match(tail)
        if cue is None:
            cue = self._after.search(tail)
            if cue is None:
                return "asserted"
            gap = tail[: cue.start()]
            if self._stop_after.search(gap) or len(gap.split()) > _WORDS_TO_LATER_CUE:
                return "asserted"
        if cue["uncertain"]:
            return "uncertain"
        return "negated" if cue["negated"] else "asserted"


@lru_cache(maxsize=16)
def scopes(book: Rules) -> Scopes:
    return Scopes(book)

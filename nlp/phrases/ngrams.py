"""A report as phrases: its score masked, its words segmented, and its negations kept."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from nlp.components.size import ANY_MEASUREMENT, millimetres
from nlp.negation import scopes
from nlp.report import NOT_FINDINGS, Report
from nlp.rules import Rules
from nlp.sheet import Sheet

LONGEST = 4
# The paper's phrases have at least so many words. A shorter statement counts whole.
SHORTEST_OF_THE_PAPER = 3
_MARKS = {"asserted": "", "negated": "[no] ", "uncertain": "[possible] "}
# PI-RADS 4 becomes 5 at 15 mm.
_SIZES = ((10, "<10mm"), (15, "10-14mm"), (float("inf"), "≥15mm"))
# What a report puts straight after its score says the score again in words.
_GLOSS = re.compile(
    r"[分类级]?(?:/5)? ?(?:\([^()\n]{0,120}\)"
    r"|[-:=,] ?(?:very )?(?:low|high|intermediate|equivocal)\b[^.\n]{0,120})?"
)
_LONGEST_CLAUSE = 1000

# A phrase, and whether it is one of the paper's.
Phrase = tuple[str, bool]


class Phraser:
    def __init__(self, book: Rules) -> None:
        self._scopes, self._clause_end = scopes(book), book.clause_end(r"\n", r"\|", ":(?= )")
        self._full_forms = book.keys("abbreviation")
        forms = (f"({book.words(f'abbreviation.{full}')})" for full in self._full_forms)
        self._abbreviation = re.compile("|".join(forms) or "(?!)")
        dictionary = "|".join(sorted(book.entries("ngram.dictionary"), key=len, reverse=True))
        self._word = re.compile(
            rf"(?P<size>{ANY_MEASUREMENT.pattern})|(?P<word>(?:{dictionary or '(?!)'})(?![a-z])"
            rf"|{book.form('ngram.with_digits')}(?![a-z\d])|[a-z]++(?:-[a-z]++(?!\d))?(?!\d)|[\u3400-\u9fff])|[a-z\d]++"
        )
        self._rating, self._skipped = book.cue("ngram.rating"), book.cue("ngram.skipped")
        self._heading = re.compile(
            book.words(*(f"sections.{key}" for key in book.keys("sections"))) + r" *(?:[:|]|\Z)"
        )
        self._qualifying = book.cue("ngram.qualifying")
        self._joining = book.cue("ngram.joining")
        self._administrative = book.cue("ngram.administrative")
        # To the end of the sentence, which the stop after a title or an initial is not.
        self._addressed = book.cue(
            "ngram.addressing", r"\.?(?:\b(?:dr|prof|mrs?|ms|[a-z])\.|[^.。|]){0,80}"
        )
        # Reports are written from templates, so most clauses have been seen before.
        self._of_clause = lru_cache(maxsize=50_000)(self._phrases)

    def phrases(self, text: str, report: Report) -> Counter[Phrase]:
        """How often each occurs. `report` is what was read from the text."""
        letters = list(Sheet(text).lower)
        lower = "".join(letters)
        masked = [(one.start, one.end) for one in report.sections if one.name in NOT_FINDINGS]
        for score in (one for one in report.findings if one.kind == "pirads"):
            gloss = _GLOSS.match(lower, score.end)
            end = gloss.end() if gloss else score.end
            if score.ignored in ("legend", "option"):
                end = max(end, lower.find("\n", end, end + 150))
            masked.append((score.start, end))
        for start, end in masked:
            letters[start:end] = "|" * (end - start)
        found: Counter[Phrase] = Counter()
        for line in "".join(letters).split("\n"):
            if len(line) > 120 or not self._administrative.search(line):
                line = self._addressed.sub("|", line)
                for clause in filter(
                    None, self._clause_end.split(self._join_fields(self._heading.sub("|", line)))
                ):
                    found.update(self._of_clause(clause.strip()[:_LONGEST_CLAUSE]))
        return found

    @staticmethod
    def _join_fields(line: str) -> str:
        """A short answer stays with its question: "enhancement: absent"."""
        return re.sub(r": (?=[^\s:]+(?: [^\s:]+)?\s*(?:[.;]|\Z))", ":", line)

    def _phrases(self, clause: str) -> tuple[Phrase, ...]:
        clause = self._abbreviation.sub(lambda m: self._full_forms[(m.lastindex or 1) - 1], clause)
        clause = self._rating.sub(lambda match: " " * len(match[0]), clause)
        found = []
        for mark, run in groupby(self._words(clause), key=lambda marked: marked[0]):
            words = [word for _, word in run]
            whole = [at for at, word in enumerate(words) if not self._joining.fullmatch(word)]
            for first in whole:
                for last in (at for at in whole if first <= at < first + LONGEST):
                    if self._qualifying.fullmatch(words[last]):
                        continue
                    is_papers = last - first + 1 >= SHORTEST_OF_THE_PAPER or (first, last) == (
                        whole[0],
                        whole[-1],
                    )
                    found.append((mark + " ".join(words[first : last + 1]), is_papers))
        return tuple(found)

    def _words(self, clause: str) -> Iterator[tuple[str, str]]:
        """Each word with the mark of its assertion. The cues themselves, and numbers, are left out."""
        cues = self._scopes.cues(clause)
        for match in self._word.finditer(clause):
            start, end = match.span()
            if match["size"]:
                word = next(name for limit, name in _SIZES if millimetres(match[0]) < limit)
            elif not (word := match["word"]) or self._skipped.fullmatch(word):
                continue
            if not any(first < end and start < last for first, last in cues):
                yield (
                    _MARKS[self._scopes.assertion(clause, start, end) if cues else "asserted"],
                    word,
                )


@lru_cache(maxsize=8)
def phraser(book: Rules) -> Phraser:
    return Phraser(book)

"""Read each lesion of a prostate MRI: its score, size, zone, side and level."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from spacy.language import Language
from spacy.tokens import Doc

from nlp.components.size import ANY_MEASUREMENT, millimetres
from nlp.descriptions import Description, lesions_of
from nlp.lexicon import Lexicon
from nlp.negation import scopes
from nlp.report import Answer, Finding
from nlp.sheet import Sheet, rules_of, sheet_of

NAME = "oncochart_lesions"

_LONGEST_CLAUSE = 600
_LARGEST_MM = 150
_NOT_FINDINGS = ("history", "technique", "family")
_NUMERALS = dict(zip("abcde一二三四五①②③④⑤", "12345" * 3, strict=True))
_BULLET = r"[\s*•·(-]*+(?:\d{1,2}[.)、] ?)?"
_JOINT = re.compile(r"[,;]|\b(?:and|e)\b|[及和另]")


@Language.factory(NAME)
class Lesions:
    """Sets the sheet's lesions.

    The text is read clause by clause. A clause goes on with the lesion before it, unless it has
    another number, calls itself another, or contradicts it in score, size or place.
    """

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._scopes, self._clause_end = scopes(book), book.clause_end(r"\n")
        self._places = Lexicon(book, "zone", "lesion_side", "level")
        self._noun = re.compile(book.words("lesion.name", "lesion.noun"))
        self._label = re.compile(f"{book.words('lesion.name')}({book.form('lesion.number')})")
        self._continuing = re.compile(_BULLET + book.words("lesion.continuing"))
        self._another, self._other = book.cue("lesion.another"), book.cue("lesion.other_subject")
        self._reaching, self._overall = book.cue("lesion.reaching"), book.cue("lesion.overall")
        self._not_size = re.compile(
            book.words("lesion.compared", "lesion.not_size") + r"[^\d,;)]{0,25}\Z"
        )
        self._not_size_after = re.compile(r"[ )]*+" + book.words("lesion.not_size_after"))
        zones = book.words(*(f"zone.{key}" for key in book.keys("zone")))
        self._zone_heading = re.compile(rf"{_BULLET}(?:[a-z]+ )?{zones}(?: ?\(\w+\))? ?(?::|\s*\Z)")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        if not sheet.is_prostate_mri:
            return doc
        scores = sorted(
            (one for one in sheet.found("pirads") if one.counts), key=lambda one: one.start
        )
        if scores:
            overall = max(scores, key=lambda score: int(score.value))
            sheet.lesions = lesions_of(self._descriptions(sheet, scores), overall)
        return doc

    def _descriptions(self, sheet: Sheet, scores: list[Finding]) -> list[Description]:
        found: list[Description] = []
        current: Description | None = None
        heading = Description()
        for start, end, score in self._clauses(sheet, scores):
            clause, said = sheet.lower[start:end], self._read(sheet, start, end, score)
            if current and current.section != said.section:
                current = None
            if self._zone_heading.match(clause) and not (
                current and current.number and not current.score
            ):
                heading, current = (
                    self._read(sheet, start, start + clause.find(":") % (len(clause) + 1), None),
                    None,
                )
            noun, other = self._noun.search(clause), self._other.search(clause)
            if said.section in _NOT_FINDINGS or (
                other and not score and not (noun and noun.start() < other.start())
            ):
                current = current if current and current.number and not current.score else None
                continue
            if (
                noun
                and not said.number
                and self._is_denied(sheet, start + noun.start(), start + noun.end())
            ):
                continue
            if (
                score
                and not said.is_placed
                and self._overall.search(clause)
                and not (current and current.number)
            ):
                continue

            goes_on = self._continuing.match(clause)
            if current and not said.number and not self._another.search(clause):
                if (
                    current.number
                    and not (score and current.score)
                    and not (noun and current.score and current.contradicts(said))
                ):
                    current.absorb(
                        said if noun or score or goes_on or not current.is_sited else Description()
                    )
                    continue
                repeats = current.score and said.is_placed and (score or (noun and not goes_on))
                if not current.contradicts(said) and not repeats:
                    current.absorb(said if noun or score or goes_on else Description())
                    continue
            if said.is_placed and (noun or score or said.number or said.size):
                if heading.section == said.section and not said.zones:
                    said.zones, said.side = heading.zones, said.side or heading.side
                found.append(current := said)
        return found

    def _clauses(
        self, sheet: Sheet, scores: list[Finding]
    ) -> Iterator[tuple[int, int, Finding | None]]:
        """Each with at most one score."""
        starts = [score.start for score in scores]
        ends = (match.end() for match in self._clause_end.finditer(sheet.lower))
        for start, end in pairwise([0, *ends, len(sheet.lower)]):
            end = min(end, start + _LONGEST_CLAUSE)
            own = scores[bisect_left(starts, start) : bisect_left(starts, end)]
            # In "PI-RADS 4 on the left and PI-RADS 3 on the right", each score leads its lesion.
            leads = len(own) > 1 and not self._read(sheet, start, own[0].start, None).is_sited
            for score, following in pairwise(own):
                joints = list(_JOINT.finditer(sheet.lower, score.end, following.start))
                cut = (
                    joints[-1 if leads else 0].start()
                    if joints
                    else following.start
                    if leads
                    else score.end
                )
                yield start, cut, score
                start = cut
            if sheet.lower[start:end].strip():
                yield start, end, own[-1] if own else None

    def _read(self, sheet: Sheet, start: int, end: int, score: Finding | None) -> Description:
        clause = sheet.lower[start:end]
        said = Description(sheet.section_at(end - 1), score=score)
        label = self._label.search(clause)
        if label and not (score and score.start <= start + label.end() <= score.end):
            mark = label[1].rstrip(")")[-1]
            said.number = _NUMERALS.get(mark, mark)
        reaching = self._reaching.search(clause)
        for key, first, last, table in self._places.find(clause):
            if reaching and first > reaching.start() and said.is_sited:
                break
            place = Answer(key, start + first, start + last)
            if table == "lesion_side":
                said.side = said.side or place
            else:
                (said.zones if table == "zone" else said.levels).setdefault(key, place)
        # "From base to apex" passes through the middle.
        if said.levels.keys() == {"base", "apex"}:
            base = said.levels["base"]
            said.levels["mid"] = Answer("mid", base.start, base.end, derived=True)
        for match in ANY_MEASUREMENT.finditer(clause):
            lead, tail = clause[max(match.start() - 45, 0) : match.start()], clause[match.end() :]
            if self._not_size.search(lead) or self._not_size_after.match(tail):
                continue
            if not self._other.search(lead) and 0 < (size := millimetres(match[0])) <= _LARGEST_MM:
                said.size = Answer(size, start + match.start(), start + match.end())
                break
        return said

    def _is_denied(self, sheet: Sheet, start: int, end: int) -> bool:
        return self._scopes.assertion(sheet.joined, start, end) == "negated"

"""Read each lesion of a prostate MRI: its score, size, zone, side and level."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from spacy.language import Language
from spacy.tokens import Doc

from nlp.components.size import ANY_MEASUREMENT, millimetres
from nlp.descriptions import Description, lesions_of
from nlp.layout import Span, extent
from nlp.lexicon import Lexicon
from nlp.negation import scopes
from nlp.report import NOT_FINDINGS, Answer, Finding
from nlp.sheet import Sheet, rules_of, sheet_of

NAME = "oncochart_lesions"

_LONGEST_CLAUSE = 600
_LARGEST_MM = 150
_NUMERALS = dict(zip("abcde一二三四五①②③④⑤", "12345" * 3, strict=True))
_BULLET = r"[\s*•·(-]*+(?:\d{1,2}[.)、]\d? ?)?"
_JOINT = re.compile(r"[,;]|\b(?:and|e)\b|[及和另]")


@Language.factory(NAME)
class Lesions:
    """Sets the sheet's lesions.

    The text is read clause by clause. A clause goes on with the lesion before it, unless it has
    another number, calls itself another, or contradicts it in score, size or place.
    """

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._scopes, self._clause_end = (
            scopes(book),
            book.clause_end(r"\n", rf",(?=[^,.。]{{0,14}}{book.words('lesion.another')})"),
        )
        self._places = Lexicon(book, "zone", "lesion_side", "level")
        self._noun = re.compile(book.words("lesion.name", "lesion.noun"))
        self._label = re.compile(f"{book.words('lesion.name')}({book.form('lesion.number')})")
        self._continuing = re.compile(_BULLET + book.words("lesion.continuing"))
        self._another, self._sound = book.cue("lesion.another"), book.cue("mri_spread.sound")
        # From the naming of something else to the next comma. Its sizes and sides are not a lesion's.
        other, until = book.words("lesion.other_subject"), r"(?:[^,;.。\n]|[.,](?=\d))"
        self._aside = re.compile(
            rf"(?<![^,;.。:\n])(?:(?!{self._noun.pattern}){until}){{0,60}}?{other}{until}{{0,200}}+"
        )
        self._zones = book.keys("zone")
        self._size_label = book.cue("lesion.size_label")
        self._size_field = re.compile(
            r"\(([cm]m)\)[ :=]*+(\d{1,3}(?:[.,]\d)?(?: ?x ?\d{1,3}(?:[.,]\d)?){0,2})"
        )
        self._reaching, self._overall = book.cue("lesion.reaching"), book.cue("lesion.overall")
        self._not_size = re.compile(
            book.words("lesion.compared", "lesion.not_size") + r"[^\d,;)]{0,25}\Z"
        )
        self._not_size_after = re.compile(r"[ )]*+" + book.words("lesion.not_size_after"))
        zones = book.words(*(f"zone.{key}" for key in self._zones))
        self._zone_heading = re.compile(
            rf"{_BULLET}(?:[a-z]+ )?{zones}(?: ?\(\w+\))? *(?::|\s*\Z)|[^:\d]{{0,60}}{zones}[^:]{{0,30}}:\s*\Z"
        )

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        if not sheet.is_prostate_mri:
            return doc
        scores = sorted(
            (one for one in sheet.found("pirads") if one.counts), key=lambda one: one.start
        )
        # An addendum that revises the one score of a report replaces it.
        if (revised := [one for one in scores if one.section == "amendment"]) and len(
            {one.value for one in scores if one not in revised}
        ) == 1:
            scores = revised
        if scores:
            overall = max(scores, key=lambda score: int(score.value))
            text, found = sheet.tidy.lower(), list[Description]()
            for header, rows in sheet.tables:
                found += self._rows(sheet, text, header, rows, scores)
                start, end = extent(header, rows)
                text = text[:start] + "\n" * (end - start) + text[end:]
            found += self._descriptions(
                sheet, text, [one for one in scores if one.rule != "pirads.table"]
            )
            sheet.lesions = lesions_of(found, overall)
        return doc

    def _rows(
        self,
        sheet: Sheet,
        text: str,
        header: list[Span],
        rows: list[list[Span]],
        scores: list[Finding],
    ) -> Iterator[Description]:
        sizes = [
            at
            for at, (start, end) in enumerate(header)
            if self._size_label.search(text, start, end)
        ]
        for number, row in enumerate(rows, 1):
            starts = {start for start, _ in row}
            if not (score := next((one for one in scores if one.start in starts), None)):
                continue
            said = Description(score.section, str(number), score)
            for start, end in row:
                said.absorb(self._read(sheet, text, start, end, None))
                if (word := text[start:end]) in self._zones:
                    said.zones = {word: Answer(word, start, end)}
            for at in sizes[:1]:
                cell, unit = (
                    text[slice(*row[at])],
                    "cm" if "cm" in text[slice(*header[at])] else "mm",
                )
                if re.match(r"\.?\d", cell) and (size := millimetres(cell.partition("(")[0], unit)):
                    said.size = Answer(size, *row[at])
            yield said

    def _descriptions(self, sheet: Sheet, text: str, scores: list[Finding]) -> list[Description]:
        found: list[Description] = []
        current: Description | None = None
        heading = Description()
        text = self._aside.sub(
            lambda aside: aside[0] if "rads" in aside[0] else " " * len(aside[0]), text
        )
        for start, end, score in self._clauses(sheet, text, scores):
            clause, said = text[start:end], self._read(sheet, text, start, end, score)
            is_open = bool(current and current.number and not current.score)
            if said.section in NOT_FINDINGS or (
                current and current.section != said.section and not is_open
            ):
                current = None
            if said.section in NOT_FINDINGS:
                continue
            if not is_open and (title := self._zone_heading.match(clause)):
                heading, current = self._read(sheet, text, start, start + title.end(), None), None
                heading.size = None
            noun, goes_on = self._noun.search(clause), self._continuing.match(clause)
            is_field = goes_on and ":" in clause
            if (
                noun
                and not said.number
                and self._is_denied(sheet, start + noun.start(), start + noun.end())
            ):
                continue
            if not (noun or score or goes_on) and self._sound.search(clause):
                continue
            if score and not said.is_placed and self._overall.search(clause) and not is_open:
                continue

            if current and not said.number and not self._another.search(clause):
                # An impression that names the lesion again is matched to it later.
                repeats = current.score and said.is_placed and (score or (noun and not goes_on))
                if (is_open and not (noun and said.side and current.contradicts(said))) or not (
                    repeats or current.contradicts(said)
                ):
                    current.absorb(
                        said
                        if noun or score or goes_on or is_open or not said.is_sited
                        else Description()
                    )
                    continue
            if (
                said.number
                or (said.is_placed and (noun or score or (is_field and said.is_sited)))
                or (said.is_sited and (said.size or said.levels))
            ):
                if heading.section == said.section and not said.zones:
                    said.zones = heading.zones
                    said.side = said.side or heading.side
                found.append(current := said)
        return found

    def _clauses(
        self, sheet: Sheet, text: str, scores: list[Finding]
    ) -> Iterator[tuple[int, int, Finding | None]]:
        """Each with at most one score."""
        starts = [score.start for score in scores]
        ends = (match.end() for match in self._clause_end.finditer(text))
        for start, end in pairwise([0, *ends, len(text)]):
            end = min(end, start + _LONGEST_CLAUSE)
            own = scores[bisect_left(starts, start) : bisect_left(starts, end)]
            # In "PI-RADS 4 on the left and PI-RADS 3 on the right", each score leads its lesion.
            leads = len(own) > 1 and not self._read(sheet, text, start, own[0].start, None).is_sited
            for score, following in pairwise(own):
                joints = list(_JOINT.finditer(text, score.end, following.start))
                cut = (
                    joints[-1 if leads else 0].start()
                    if joints
                    else following.start
                    if leads
                    else score.end
                )
                yield start, cut, score
                start = cut
            if text[start:end].strip():
                yield start, end, own[-1] if own else None

    def _read(
        self, sheet: Sheet, text: str, start: int, end: int, score: Finding | None
    ) -> Description:
        clause = text[start:end]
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
            if 0 < (size := millimetres(match[0])) <= _LARGEST_MM:
                # "24 mm across by 28 mm long" is one size, and any other measurement is not.
                if said.size and not re.search(r" (?:by|x) \Z", lead):
                    break
                if not said.size or size > float(said.size.value):
                    said.size = Answer(size, start + match.start(), start + match.end())
        if not said.size and (field := self._size_field.search(clause)):
            said.size = Answer(
                millimetres(field[2], field[1]), start + field.start(2), start + field.end(2)
            )
        return said

    def _is_denied(self, sheet: Sheet, start: int, end: int) -> bool:
        return self._scopes.assertion(sheet.tidy, start, end) == "negated"

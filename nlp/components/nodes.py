"""Count the lymph nodes examined and those with tumour."""

import re
from collections.abc import Iterator
from itertools import pairwise

from spacy.language import Language
from spacy.tokens import Doc

from nlp.counts import Count, distinct, total
from nlp.lexicon import Hit, Lexicon
from nlp.negation import scopes
from nlp.report import Answer
from nlp.sheet import Sheet, after_last, before_first, rules_of, sheet_of

NAME = "oncochart_nodes"

_MOST_NODES = 150
_RATIO = re.compile(r"/(?<=[\dol +]/) ?(\d{1,3})(?![\d/%]|[.,]\d)")
_NUMERATOR = re.compile(r"(?<![\w/.-])(\d{1,2}|[ol])\+? ?\Z")
# Some laboratories count in Roman numerals, after "No": "No II/XII" is two of twelve.
_ROMAN_RATIO = re.compile(r"no\.? ?([ivx]{1,7}|[0o-]) ?/ ?([ivx]{1,7})\b")
_ROMAN = {"i": 1, "v": 5, "x": 10}


@Language.factory(NAME)
class Nodes:
    """Answers `nodes_positive` and `nodes_examined`, with findings for each part's count.

    A verdict without a count is a finding of the kind `nodes`, "positive" or "negative".
    """

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)

        def words(name: str) -> str:
            return book.words(f"nodes.{name}")

        self._cues = Lexicon(book, "nodes.examined_label", "nodes.positive_label", "nodes.word")
        self._word = re.compile(words("word"))
        self._values = {
            word: int(n) for n in book.keys("number") for word in book.entries(f"number.{n}")
        }
        word = "|".join(sorted(self._values, key=len, reverse=True)) or "(?!)"
        number = rf"(?<![\w/#.-])(?:\d{{1,3}}|(?:{word})(?:[ -](?:{word}))?)(?![\w/%]|[.,]\d)"
        echo = r"(?: ?\(\d{1,3}\))?"
        self._counted = re.compile(
            rf"(?<![\w/#.-])(?:(?P<part>{number}|[li](?= {words('of')} \d))\)?{echo}"
            rf"(?: \([^()]{{1,25}}\))?"
            rf"(?:[ ]++[a-z]++)??[ ]++\(?{words('of')}[ ]*+)?"
            rf"\(?(?P<all>{number})\)?{echo}(?:[ ,]++(?!{words('not_adjective')})[a-z-]++){{0,5}}?[ ]*+\Z"
        )
        self._count_after = re.compile(
            rf"[^\d.;]{{0,40}}?(?P<part>{number}){echo} {words('of')} (?P<all>{number})"
        )
        self._of_which = re.compile(
            rf"[ a-z]{{0,25}}?[ ,]++(?:{words('of_which')} )?(?P<part>{number}){echo} "
            rf"(?:{words('of_which')}|(?=.{{0,15}}{words('positive')}))"
        )
        self._tally = re.compile(
            rf"[ :(]++(?:(?P<part>{number}) {words('of')} (?P<all>{number})(?=[ ]*+(?:[).;]|\Z))"
            rf"|(?P<seen>{number}) {words('examined')}[ ,;]++(?P<hit>{number}) {words('positive')})"
        )
        self._positive_first = re.compile(
            rf"[ :(]++(?P<hit>{number}) {words('positive')}[ ,;/]++(?P<seen>{number}) "
            + words("examined")
        )
        self._both = re.compile(
            rf"[ :,(]++(?P<clear>{number}) (?:[a-z]++ )?{words('negative')}[ ,]++(?:[a-z]++ )?"
            rf"(?P<hit>{number}) (?:[a-z]++ )?{words('positive')}"
        )
        self._keyed = re.compile(rf" \({words('positive')}:[a-z]++\)[ :]++(\d\d?):(\d\d?)\b")
        self._dissection = re.compile(words("dissection"))
        self._heading = re.compile(rf",|[ #\d]{{0,6}}+(?:,|{words('operation')})|:?\Z")
        self._singular = re.compile(words("singular") + ",")
        self._field = re.compile(rf"(?: ?\([^()]{{3,50}}\)(?= ?:))?[ :=.]*+(?P<all>{number}|o\b)")
        self._field_ratio = re.compile(
            rf"[ :=]++(?P<part>{number}) {words('of')} (?P<all>{number})"
        )
        self._not_ratio = re.compile(words("not_ratio") + r"[^\d.;]{0,14}\Z")
        self._not_ratio_after = re.compile(r"[ )]*+" + words("not_ratio_after"))
        self._not_count = re.compile(words("not_count") + r"[ #]*\Z")
        self._all_clear = re.compile(
            rf"[ a-z,]{{0,30}}?{words('word')}[ ,]*+{words('clear_after')}"
        )
        self._clear_before = re.compile(words("negative") + r"[ a-z]{0,25}[ :(]++\Z")
        self._clear_after = re.compile(
            rf"\) (?=[a-z ]{{0,4}}{words('negative')}){words('clear_after')}"
        )
        self._negative, self._positive = (
            re.compile(words("negative")),
            re.compile(words("positive")),
        )
        self._unsure = re.compile(words("unsure"))
        self._isolated = re.compile(words("isolated_cells"))
        self._isolated_after = re.compile(r"[ )]++(?:[a-z]++ ){1,3}?" + words("isolated_cells"))
        self._isolated_only = re.compile(rf"{words('isolated_cells')} {words('only')}")
        self._deposit = re.compile(words("deposit"))
        self._category = re.compile(r"n[0-3o][a-c]?(?: ?\(sn\))?[ ,(]*\Z")
        self._clause_end = book.clause_end(r"\n")
        self._heading_end = re.compile(r"[.\n][\s.*-]{1,8}+")
        self._scopes = scopes(book)

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        cues = list(self._cues.find(sheet.flow))
        counts = [*self._ratios(sheet), *self._roman_ratios(sheet), *self._fields(sheet, cues)]
        covered = {place for count in counts for place in _cells(count.start, count.end)}
        for cue in cues:
            if cue.key == "word" and (count := self._prose(sheet, cue, covered)):
                counts.append(count)
        counts = list(distinct(sorted(counts, key=lambda count: count.start)))
        current = []
        for count in counts:
            past = "history" if sheet.section_at(count.start) == "history" else None
            span, rule = (count.start, count.end), f"nodes.{count.form}"
            sheet.add("nodes_positive", count.positive, span, rule, ignored=past)
            if count.examined is not None:
                sheet.add("nodes_examined", count.examined, span, rule, ignored=past)
            if not past and not sheet.is_relatives(*span):
                current.append(count)
        self._answer(sheet, current)
        return doc

    def _answer(self, sheet: Sheet, counts: list[Count]) -> None:
        verdicts = [f for f in sheet.found("nodes") if not f.ignored]
        involved = [f for f in verdicts if f.value == "positive"]
        if not counts:
            if verdicts and not involved:
                sheet.answers["nodes_positive"] = Answer(0, verdicts[0].start, verdicts[0].end)
            return
        whole = total(counts)
        if whole.positive == 0 and involved:
            return  # Some node has tumour, and the text does not count it.
        if whole.examined != 0:
            sheet.answers["nodes_positive"] = Answer(whole.positive, whole.start, whole.end)
        if whole.examined is not None:
            sheet.answers["nodes_examined"] = Answer(whole.examined, whole.start, whole.end)

    def _number(self, written: str) -> int:
        if written.isdigit():
            return int(written)
        if written in ("l", "i"):
            return 1
        return sum(self._values.get(word, 0) for word in re.split("[ -]", written))

    def _ratios(self, sheet: Sheet) -> Iterator[Count]:
        last = -1000
        for slash in _RATIO.finditer(sheet.flow):
            lead, tail = sheet.around(*slash.span(), 170, 60)
            top = _NUMERATOR.search(lead, max(0, len(lead) - 4))
            if top is None:
                continue
            positive, examined = self._number(top[1]), int(slash[1])
            lead, start = lead[: top.start()], slash.start() - len(top[0])
            if not positive <= examined <= _MOST_NODES or not examined or slash[1][0] == "0":
                continue
            if self._not_ratio.search(lead[-30:]) or self._not_ratio_after.match(tail):
                continue
            staged = self._category.search(lead[-14:])
            bracketed = lead.endswith("(") and tail.startswith(")")
            near = lead if bracketed or not positive else lead[-50:]
            continues = start - last < (120 if bracketed else 50)
            if (
                staged
                or continues
                or self._word.search(near + " " + tail[:30])
                or (bracketed and self._dissection.search(near[-80:]))
            ):
                if positive and self._counts_no_metastasis(lead, tail, positive == examined):
                    positive = 0
                last = slash.end()
                yield Count(positive, examined, start, last, "staged" if staged else "ratio")

    def _counts_no_metastasis(self, lead: str, tail: str, is_all: bool) -> bool:
        """Whether a ratio is of the clear nodes, or of those with isolated cells alone."""
        clause = after_last(self._clause_end, lead[-70:])
        if self._isolated.search(lead[-70:]):
            deposit = self._deposit.search(clause)
            return not deposit or bool(self._negative.search(clause, 0, deposit.end()))
        if is_all and (self._all_clear.match(tail) or self._negative.match(tail.lstrip())):
            return True
        if self._positive.search(clause):
            return False
        return bool(
            self._isolated_after.match(tail)
            or (is_all and (self._clear_before.search(clause) or self._clear_after.match(tail)))
        )

    def _roman_ratios(self, sheet: Sheet) -> Iterator[Count]:
        for match in _ROMAN_RATIO.finditer(sheet.flow):
            positive, examined = map(_roman, match.groups())
            if positive <= examined and self._word.search(sheet.before(match.start(), 80)):
                yield Count(positive, examined, *match.span(), "ratio")

    def _fields(self, sheet: Sheet, cues: list[Hit]) -> Iterator[Count]:
        """A form gives the two numbers in neighbouring fields, in either order."""
        fields: list[tuple[Hit, int]] = []
        for cue in cues:
            lead, tail = sheet.around(cue.start, cue.end, 200, 70)
            if cue.key != "word" and (match := self._field.match(tail)):
                named = self._word.search(lead + sheet.flow[cue.start : cue.end])
                if named and not self._count_after.match(tail[: match.end() + 16]):
                    field, number = (
                        cue._replace(end=cue.end + match.end()),
                        self._number(match["all"]),
                    )
                    # Micrometastases are counted in a field of their own, after the larger ones.
                    is_micro = "micro" in sheet.flow[cue.start : cue.end]
                    if is_micro and fields and fields[-1][0].key == cue.key:
                        earlier, larger = fields.pop()
                        field, number = field._replace(start=earlier.start), number + larger
                    fields.append((field, number))
                elif (
                    named
                    and cue.key == "positive_label"
                    and (ratio := self._field_ratio.match(tail))
                ):
                    part, examined = self._number(ratio["part"]), self._number(ratio["all"])
                    if part <= examined <= _MOST_NODES:
                        yield Count(part, examined, cue.start, cue.end + ratio.end(), "fields")
        index = 0
        while index < len(fields):
            (cue, number), rest = fields[index], fields[index + 1 : index + 2]
            index += 1
            if rest and rest[0][0].key != cue.key and rest[0][0].start - cue.end < 160:
                index += 1
                other, second = rest[0]
                positive, examined = (
                    (number, second) if cue.key == "positive_label" else (second, number)
                )
                if positive <= examined <= _MOST_NODES:
                    yield Count(positive, examined, cue.start, other.end, "fields")
            elif cue.key == "positive_label" and number <= _MOST_NODES:
                yield Count(number, None, cue.start, cue.end, "fields")

    def _prose(self, sheet: Sheet, cue: Hit, covered: set[int]) -> Count | None:
        lead, tail = sheet.around(cue.start, cue.end, 110, 130)
        lead = after_last(self._clause_end, lead)
        clause = before_first(self._clause_end, tail)
        tail = before_first(self._word, clause)
        # In "nodes: one of two nodes with ..." the first is only a heading.
        if (
            tail != clause
            and tail.startswith(":")
            and self._counted.search(tail[-70:])
            and not (self._positive.search(tail) or self._negative.search(tail))
        ):
            return None
        if not covered.isdisjoint(_cells(cue.start, cue.end + len(tail))):
            return None
        if (tally := self._tallied(tail)) and tally[0] <= tally[1] <= _MOST_NODES:
            return Count(tally[0], tally[1], cue.start, cue.end + tally[2], "prose")
        verdict = self._verdict(sheet, cue, lead, tail)
        if verdict is None and (rest := self._heading_end.match(sheet.flow, cue.end + len(tail))):
            # A part named for its node has its diagnosis next: "Node, level 7: - Benign."
            diagnosis = before_first(self._clause_end, sheet.flow[rest.end() : rest.end() + 90])
            if self._heading.match(tail) and not self._word.search(diagnosis):
                verdict = self._verdict(sheet, cue, "", tail + rest[0] + diagnosis)
                # Without the comma it may be no heading, and the tumour that follows the primary.
                if verdict == "positive" and not tail.startswith(","):
                    verdict = None
        if verdict is None:
            return None
        match = self._counted.search(lead[-70:])
        start, end = cue.start, cue.end
        if match and not self._not_count.search(lead[: len(lead) - len(match[0])][-15:]):
            start -= len(match[0])
        elif match := self._count_after.match(tail):
            end += match.end()
        if match and 0 < (examined := self._number(match["all"])) <= _MOST_NODES:
            part = self._number(match["part"]) if match["part"] else None
            if part is None and (which := self._of_which.match(tail)):
                part, end = self._number(which["part"]), cue.end + which.end()
            if verdict == "negative":
                return Count(0, examined, start, end, "prose")
            if part is None:
                return Count(examined, None, start, end, "prose")
            if part <= examined:
                return Count(part, examined, start, end, "prose")
        elif verdict == "positive" and self._is_lone_node(sheet, cue, covered):
            return Count(1, 1, start, end, "prose")
        section = sheet.section_at(cue.start)
        ignored = section if section == "history" else None
        sheet.add("nodes", verdict, (cue.start, cue.end), "nodes.verdict", ignored=ignored)
        return None

    def _tallied(self, tail: str) -> tuple[int, int, int] | None:
        """Nodes with tumour and nodes examined, where both follow the word, and where they end."""
        if match := self._tally.match(tail):
            found = self._number(match["part"] or match["hit"])
            seen = self._number(match["all"] or match["seen"])
            return (found, seen, match.end()) if found < seen or match["hit"] else None
        if match := self._positive_first.match(tail) or self._keyed.match(tail):
            return self._number(match[1]), self._number(match[2]), match.end()
        if match := self._both.match(tail):
            found = self._number(match["hit"])
            return found, found + self._number(match["clear"]), match.end()
        return None

    def _is_lone_node(self, sheet: Sheet, cue: Hit, covered: set[int]) -> bool:
        """Whether a part is named as one node, and nothing after it gives another count."""
        end = cue.end + 160
        return (
            self._singular.match(sheet.flow, cue.start) is not None
            and covered.isdisjoint(_cells(cue.end, end))
            and not self._word.search(sheet.flow, cue.end, cue.end + 100)
        )

    def _verdict(self, sheet: Sheet, cue: Hit, lead: str, tail: str) -> str | None:
        clause = lead + sheet.flow[cue.start : cue.end] + tail
        positive, negative = self._positive.search(clause), self._negative.search(clause)
        isolated = self._isolated.search(clause)
        if not (positive or negative or isolated) or self._unsure.search(clause):
            return None
        if isolated and (
            not (positive and "metasta" in positive[0])
            or (self._isolated_only.search(clause) and not self._deposit.search(clause))
        ):
            return "negative"
        if positive:
            start = cue.start - len(lead) + positive.start()
            assertion = self._scopes.assertion(sheet.joined, start, start + len(positive[0]))
            if assertion == "uncertain":
                return None
            if assertion == "asserted" and not (negative and negative.start() <= positive.start()):
                return "positive"
        return "negative"


def _roman(numeral: str) -> int:
    values = [_ROMAN.get(letter, 0) for letter in numeral]
    return sum(-a if a < b else a for a, b in pairwise([*values, 0]))


def _cells(start: int, end: int) -> range:
    """The text in cells of eight characters, so that overlap is found without a search."""
    return range(start // 8, end // 8 + 1)

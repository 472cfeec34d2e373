"""Read ER, PR, HER2 and Ki-67.

Markers named together ("ER and PR") share a result. It stands just before them ("negative for"),
or is the first one after them and before the next marker.
"""

import re
from collections.abc import Iterator

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Hit, Lexicon
from nlp.report import Value
from nlp.sheet import Sheet, before_first, rules_of, sheet_of

NAME = "oncochart_receptors"

_STATUSES = ("equivocal", "negative", "positive")
_REACH = 200
# A result further than this from its marker may be from a description of the assay.
_NEAR = 60
# Any other score is 0 or 1, however it is spelt.
_BY_SCORE = {"2": "equivocal", "3": "positive"}
_SIGN = re.compile(r" *+(?:\(([+-])\)|(\+)(?![\d+])|(-)(?=ve\b| ?[,;/)]|\.?\s*\Z|\.\s))")
# A bare figure is on the scale that its field or its denominator names.
_FIELD_PERCENT = re.compile(r" *+\([a-z ]{0,3}%[^()]{0,6}\)[ .:=]*+(100|\d{1,2}|o)(?![\w%]|[.,]\d)")
_INTENSITY = re.compile(r"[ :=(]*+[1-3]\+")
_PLUSES = re.compile(r"[ :(]*+(\+{2,3})")


@Language.factory(NAME)
class Receptors:
    """Adds findings of er, pr, er_percent, pr_percent, her2_ihc, her2_ish and ki67."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)

        def words(name: str) -> str:
            return book.words(f"receptors.{name}")

        self._markers = Lexicon(book, "marker", "receptors.triple_negative", "receptors.hormone")
        self._joint = re.compile(rf"(?:[ ,/&]|{words('joint')})*+")
        before = "|".join(f"(?P<{s}>{words(s + '_before')})" for s in _STATUSES)
        self._before = re.compile(
            rf"(?:{before})(?:[ .:]|{words('filler')})*+"
            rf"(?:{words('stain')}(?:[ ,]|{words('joint')})++){{0,4}}\Z"
        )
        self._status = re.compile("|".join(f"(?P<{s}>{words(s)})" for s in _STATUSES))
        gap = rf"(?:[\s:=(-]|{words('copula')})*+"
        self._own = re.compile(
            rf" *+(?::|{words('copula')}) *+(?:{self._status.pattern})(?! {words('filler')})"
        )
        self._stain = re.compile(words("stain"))
        self._verdict_next = re.compile(rf"{gap}(?:{self._status.pattern})")
        self._status_next = re.compile(rf"[. ]*+(?:{self._status.pattern})(?![ :]*+[a-z])")
        self._stained = re.compile(
            rf"{gap}(?:(?P<positive>{words('stained')})|(?P<negative>{words('unstained')}))"
        )
        result = rf"{words('positive')}|{words('negative')}|{words('equivocal')}|\d{{1,3}} ?%|[+-]"
        self._result = re.compile(result)
        self._slashed = re.compile(rf"[ :(]*+((?:{result})(?: ?/ ?(?:{result})){{1,5}})")
        self._percent = re.compile(
            rf"(?:(?P<under>{words('under')}) ?|(?<![\d.,]))"
            r"(?:\d{1,2} ?%? ?(?:-|to) ?)?(?P<number>100|\d{1,2}(?:[.,]\d)?|\bo) ?(?:%|per ?cent)"
        )
        self._score = re.compile(
            rf"(?:(?<![\d.,+/-])|(?<=\b0[-/]))([0-3]|\b[li](?=\+)) ?\+|"
            rf"{words('score')}[ :=(]*+([0-3o])(?![\w%]|[.,]\d)"
            r"|\A[ :=(-]++([0-3o])(?![\w%-]|[.,]\d| [%a-z-])|\A[ :=(]++\+([1-3])"
            rf"|\A[ :=(]++({words('zero')})"
        )
        self._allred = re.compile(
            rf"{words('allred')}[ :=]*+(?:[0-5] ?\+ ?[0-3] ?= ?)?([0-8])(?![\d%]| ?\+|[.,]\d)"
            rf"|\A[ :=(-]*+([0-8]) ?(?:/ ?8(?![\d/])|{words('points')})"
        )
        self._irs = re.compile(
            rf"(?:{words('irs')}[ :=]*+|\A[ :=(-]*+(?=\d\d? ?/ ?12(?![\d/])))(1[0-2]|\d)(?![\d%])"
        )
        self._h_score = re.compile(rf"{words('h_score')}[ :=]*+(\d{{1,3}})(?!\d)")
        self._adjective = re.compile(
            rf"(?:\A|\n|[,;.] | {words('joint')} )"
            rf"(?:(?P<positive>{words('positive')})|{words('negative')}):? \Z"
        )
        self._respectively = re.compile(r"([^;]{1,70}?)" + words("respectively"))
        self._in_situ = re.compile(words("in_situ") + r"[^.;:\n]{0,20}\Z")
        self._no_result = re.compile(words("no_result"))
        self._aside = re.compile(book.form("receptors.aside"))
        self._legend = re.compile(book.form("receptors.legend"))
        self._legend_before = re.compile(words("legend_before") + r"[^.\n]{0,30}\Z")
        self._ish, self._ihc = re.compile(words("ish")), re.compile(words("ihc"))
        self._and_ihc = re.compile(rf" {words('joint')} {words('ihc')}")
        self._ihc_after = re.compile(rf"[,;] *+{words('ihc')}")
        self._ish_before = re.compile(rf"{words('ish')}(?:[ :()]|{words('filler')})*+\Z")
        self._end = re.compile(rf"\n *\n|{words('other_field')}")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        groups = list(self._groups(sheet))
        for number, group in enumerate(groups, 1):
            start, end = group[0].start, group[-1].end
            limit = groups[number][0].start if number < len(groups) else len(sheet.flow)
            lead, tail = sheet.around(start, end, 50, min(_REACH, limit - end))
            if self._legend_before.search(lead):
                continue
            # "negative for" before the next marker is that marker's.
            if number < len(groups) and limit - end <= _REACH:
                tail = before_first(self._before, tail)
            tail = self._aside.sub(lambda match: " " * len(match[0]), tail)
            if self._legend.match(tail):
                continue
            tail = before_first(self._no_result, before_first(self._end, tail))
            if self._in_situ.search(lead):
                continue
            for marker, own in zip(group, self._shares(tail, len(group)), strict=True):
                # In "negative for HER2, ER is positive" the last marker has left the list.
                cue = (
                    "" if marker is group[-1] and len(group) > 1 and self._own.match(own) else lead
                )
                if marker.key == "her2":
                    self._read_her2(sheet, marker, cue, own, end)
                elif marker.key == "hormone":
                    self._read_hormone(sheet, marker, cue, own, end)
                else:
                    self._read_nuclear(sheet, marker, cue, own, end)
        return doc

    def _shares(self, tail: str, markers: int) -> list[str]:
        """Each marker's tail. Results in turn ("+/-", "respectively") keep their offsets."""
        if markers == 1:
            return [tail]
        if slashed := self._slashed.match(tail):
            results = list(self._result.finditer(tail, *slashed.span(1)))
            if len(results) == markers:
                return [" " * result.start() + result[0] for result in results]
        listed = self._respectively.match(tail)
        if listed is None:
            return [tail] * markers
        for form in (self._status, self._percent):
            if len(results := list(form.finditer(listed[1]))) == markers:
                return [" " * result.start() + result[0] for result in results]
        return [""] * markers

    def _read_hormone(self, sheet: Sheet, marker: Hit, lead: str, tail: str, at: int) -> None:
        """Receptors that go unnamed are ER and PR, unless either has a result of its own."""
        if stated := self._stated(lead, tail[:20]):
            for kind in ("er", "pr"):
                sheet.add(kind, stated[0], (marker.start, at + stated[1]), "receptors.hormone")

    def _groups(self, sheet: Sheet) -> Iterator[list[Hit]]:
        group: list[Hit] = []
        for hit in self._markers.find(sheet.flow):
            if hit.key == "triple_negative":
                for kind in ("er", "pr", "her2_ihc"):
                    sheet.add(kind, "negative", (hit.start, hit.end), "receptors.triple_negative")
                continue
            if group and not (
                self._joint.fullmatch(sheet.flow, group[-1].end, hit.start) and len(group) < 6
            ):
                yield group
                group = []
            group.append(hit)
        if group:
            yield group

    def _stated(self, lead: str, tail: str) -> tuple[str, int] | None:
        """The status in words or signs, and where in the tail it ends."""
        before = self._before.search(lead)
        # "Positive for CK7, ER negative" is no list.
        if before and not (self._stain.search(before[0]) and self._verdict_next.match(tail)):
            return str(before.lastgroup), 0
        if tail[:1] in ",;." and (
            adjective := self._adjective.search(lead, max(0, len(lead) - 16))
        ):
            return "positive" if adjective["positive"] else "negative", 0
        # A dash before a verdict is no minus.
        sign = _SIGN.match(tail)
        if sign and not (sign[3] and self._status_next.match(tail, sign.end())):
            return "positive" if "+" in sign[0] else "negative", sign.end()
        if status := self._status.search(tail):
            return str(status.lastgroup), status.end()
        return None

    def _read_nuclear(self, sheet: Sheet, marker: Hit, lead: str, tail: str, at: int) -> None:
        kind, percent, share = marker.key, self._percent.search(tail[:70]), None
        if percent:
            share = float(percent["number"].replace(",", ".").replace("o", "0"))
            # "Under 1%" is a negative result, but "under 10%" is no one number.
            if percent["under"]:
                share = 0.0 if share <= 1 else None
        if percent and share is not None:
            name = kind if kind == "ki67" else f"{kind}_percent"
            _add(sheet, marker, name, share, at + percent.end(), "percent")
        elif field := _FIELD_PERCENT.match(tail):
            share, end = float(field[1].replace("o", "0")), at + field.end()
            _add(
                sheet, marker, kind if kind == "ki67" else f"{kind}_percent", share, end, "percent"
            )
            if kind != "ki67":
                _add(sheet, marker, kind, "positive" if share else "negative", end, "percent")
            return
        if kind == "ki67":
            return
        stated = self._stated(lead, tail[:90])
        # In "0% positive cells" the word is not the verdict.
        # Nor is one that comes a sentence after the figure.
        overruled = (
            stated
            and percent
            and percent.end() < stated[1]
            and (share == 0 or ". " in tail[percent.end() : stated[1]])
        )
        if stated and not overruled:
            _add(sheet, marker, kind, stated[0], at + stated[1], "stated")
        elif percent:
            # "Under 10%" may be none at all, and was once the very definition of negative.
            if share is not None:
                status = "negative" if share < 1 else "positive"
                _add(sheet, marker, kind, status, at + percent.end(), "percent")
        elif allred := self._allred.search(tail[:50]):
            status = "positive" if int(allred[1] or allred[2]) > 2 else "negative"
            _add(sheet, marker, kind, status, at + allred.end(), "score")
        elif h_score := self._h_score.search(tail[:50]):
            status = "positive" if int(h_score[1]) else "negative"
            _add(sheet, marker, kind, status, at + h_score.end(), "score")
        elif irs := self._irs.search(tail[:50]):
            # Laboratories differ on whether 1 and 2 of 12 are positive.
            if irs[1] not in ("1", "2"):
                status = "negative" if irs[1] == "0" else "positive"
                _add(sheet, marker, kind, status, at + irs.end(), "score")
        elif pluses := _PLUSES.match(tail) or _INTENSITY.match(tail):
            _add(sheet, marker, kind, "positive", at + pluses.end(), "score")
        elif stained := self._stained.match(tail):
            _add(sheet, marker, kind, str(stained.lastgroup), at + stained.end(), "stated")

    def _read_her2(self, sheet: Sheet, marker: Hit, lead: str, tail: str, at: int) -> None:
        """The tail may hold both tests, as in "2+, FISH not amplified"."""
        ish = self._ish.search(tail)
        stain = tail[: ish.start()] if ish else tail
        stated, score = self._stated(lead, stain), self._score.search(stain)
        pluses = _PLUSES.match(stain)
        is_ish = bool(self._ish_before.search(lead))
        later = self._ihc_after.search(tail, ish.end()) if ish and not score else None
        if later and (late := self._score.search(tail, later.end(), later.end() + 25)):
            status = _BY_SCORE.get(late[late.lastindex or 0], "negative")
            _add(sheet, marker, "her2_ihc", status, at + late.end(), "score")
        if ish and stated and not score and not self._ihc.search(stain):
            # "Negative by FISH", unless the hybridisation has a result of its own to follow.
            between = stain[stated[1] :]
            is_ish |= len(between) < 22 and not re.search("[,;.\n]", between)
        if is_ish and stated:
            _add(sheet, marker, "her2_ish", stated[0], at + stated[1], "stated")
            if ish and self._and_ihc.match(tail, ish.end()):
                _add(sheet, marker, "her2_ihc", stated[0], at + stated[1], "stated")
            return
        if score:
            status = _BY_SCORE.get(score[score.lastindex or 0], "negative")
            _add(sheet, marker, "her2_ihc", status, at + score.end(), "score")
        elif pluses:
            status = _BY_SCORE[str(len(pluses[1]))]
            _add(sheet, marker, "her2_ihc", status, at + pluses.end(), "score")
        elif stated:
            _add(sheet, marker, "her2_ihc", stated[0], at + stated[1], "stated")
        if ish and (result := self._status.search(tail, max(ish.start() - 12, len(stain) - 12, 0))):
            if result.end() <= ish.start():
                result = self._status.search(tail, ish.start())
            if result:
                _add(sheet, marker, "her2_ish", str(result.lastgroup), at + result.end(), "stated")


def _add(sheet: Sheet, marker: Hit, kind: str, value: Value, end: int, rule: str) -> None:
    rule = rule if end - marker.end <= _NEAR else "distant"
    sheet.add(kind, value, (marker.start, end), f"receptors.{rule}")

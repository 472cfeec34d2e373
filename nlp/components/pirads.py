"""Read stated PI-RADS scores."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.layout import Span, extent, tables
from nlp.sheet import Sheet, after_last, before_first, rules_of, sheet_of

NAME = "oncochart_pirads"

_NUMERALS = {
    numeral: score
    for numerals in ("i ii iii iv v", "ⅰ ⅱ ⅲ ⅳ ⅴ", "one two three four five", "一 二 三 四 五")
    for score, numeral in enumerate(numerals.split(), 1)
}


@Language.factory(NAME)
class Pirads:
    """Adds a finding of the kind `pirads` for each score, so one for each lesion."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        score = f"(?P<score>{book.form('pirads.score')}){book.form('pirads.end')}"
        word = f"{book.form('pirads.version')}|{book.words('pirads.filler')}"
        filler = rf"(?:{word}|[ :=,()®™#*>-]|\n(?! *\d(?:[.)] +\w|、|\.[^\d\s]))){{0,40}}+"
        self._name = re.compile(named := book.form("pirads.name"))
        self._score = re.compile(
            f"{named}{filler}(?P<before>{book.form('pirads.changing')})?{score}"
        )
        self._led = re.compile(
            f"{book.words('pirads.leading')}(?:{word}|[ :=]){{0,8}}+{score}(?:[分类级]|/5)?"
            rf"(?:[ ,(]|{book.words('pirads.according')}){{1,8}}+(?={named})"
        )
        # At the start of a line, "3." is otherwise an item's number.
        self._wrapped = re.compile(
            rf"{book.words('pirads.wrapped')} {named} ?\n(?P<score>[2-5])(?=\. +[a-z])"
        )
        self._implied = re.compile(
            rf"{book.words('pirads.implied')}(?:{word}|[ :=(]){{0,12}}+{score}"
        )
        self._other_scale = book.cue("pirads.other_scale")
        self._range = re.compile(f"[分类级]? ?{book.words('pirads.range')} ?(?:{named} ?)?{score}")
        self._listed = re.compile(
            f"[分类级]? ?{book.words('pirads.listed')} ?{score}{book.form('pirads.listed_end')}"
        )
        self._change = re.compile(
            f"(?:[^.;\\n]{{0,40}}?{book.words('pirads.now')}|[ ]?{book.words('pirads.became')})"
            rf"{filler}{score}(?! [a-z])"
        )
        self._from = book.cue("pirads.changed_from", r" *(?:an? )?\Z")
        self._threshold = re.compile(" ?" + book.words("pirads.threshold"))
        self._legend = re.compile(book.form("pirads.legend"))
        self._rate = re.compile(book.form("pirads.rate"))
        sequence = book.words("pirads.sequence")
        self._sequence_before = re.compile(
            rf"(?:[\n.;,:(-]|\A) *{sequence}(?:[ :-]|{book.words('pirads.filler')})*+\Z"
        )
        self._sequence_after = re.compile(
            rf" {book.words('pirads.on')} {sequence}| ?\({sequence}\)"
        )
        self._past, self._past_after = book.cue("pirads.past"), book.cue("pirads.past_after")
        self._present = re.compile(book.words("context.present", "pirads.present"))
        self._advice, self._advice_after = (
            book.cue("pirads.advice"),
            book.cue("pirads.advice_after"),
        )
        self._clause_end = book.clause_end(r"\n")
        self._column = re.compile(rf"(?:{word}| )*+{named}(?:{word}|[ ()])*+")
        self._cell = re.compile(rf"(?:{named} ?)?{score}(?! ?[-/] ?[1-4])")
        self._dated = book.cue("pirads.date_column")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        if not self._name.search(sheet.lower):
            return doc
        text = sheet.tidy.lower()
        for start, end in self._read_tables(sheet):
            text = text[:start] + "|" * (end - start) + text[end:]
        for match in (*self._score.finditer(text), *self._wrapped.finditer(text)):
            self._read(sheet, text, match)
        taken = {finding.start for finding in sheet.found("pirads")}
        for match in self._led.finditer(text):
            if match.end() not in taken:
                self._read(sheet, text, match)
        # A report that names the system once may then give only "Overall category: 4".
        if all(one.ignored or one.section == "history" for one in sheet.found("pirads")):
            for match in self._implied.finditer(text):
                line = after_last(self._clause_end, text[max(0, match.start() - 60) : match.end()])
                if not self._other_scale.search(line) and not self._name.search(line):
                    self._read(sheet, text, match)
        return doc

    def _read_tables(self, sheet: Sheet) -> list[Span]:
        """Returns where the tables are. One of earlier examinations counts by its last row."""
        found = []
        for header, rows in tables(sheet.text, self._column):
            titles = [sheet.lower[start:end] for start, end in header]
            own = [at for at, title in enumerate(titles) if self._column.fullmatch(title)]
            for row in rows:
                start, end = row[own[-1]]
                if match := self._cell.match(sheet.lower[start:end]):
                    past = (
                        "history" if self._dated.match(titles[0]) and row is not rows[-1] else None
                    )
                    sheet.add(
                        "pirads",
                        _number(match),
                        (start, start + match.end()),
                        "pirads.table",
                        ignored=past,
                    )
            sheet.tables.append((header, rows))
            found.append(extent(header, rows))
        return found

    def _read(self, sheet: Sheet, text: str, match: re.Match[str]) -> None:
        lead, tail = (
            text[max(0, match.start() - 150) : match.start()],
            text[match.end() : match.end() + 150],
        )

        def add(found: re.Match[str], rule: str, ignored: str | None) -> None:
            start = match.start() if found is match else match.end() + found.start("score")
            end = match.end() + (0 if found is match else found.end("score"))
            sheet.add("pirads", _number(found), (start, end), rule, ignored=ignored)

        change = self._change.match(tail)
        is_from = match.groupdict().get("before") or self._from.search(lead[-40:])
        if change and change[0].split()[0] in ("to", "a") and not is_from:
            change = None  # "PI-RADS 3 to 4" is a range, unless it follows "from"
        if change:
            add(match, "pirads.stated", "history")
            add(change, "pirads.changed", None)
        elif not is_from and (upper := self._range.match(tail)):
            span = (match.start(), match.end() + upper.end())
            highest = max(_number(match), _number(upper))
            ignored = self._not_a_score(0, lead, tail[upper.end() :]) or "range"
            if abs(_number(upper) - _number(match)) == 4:
                ignored = "legend"
            sheet.add("pirads", highest, span, "pirads.stated", ignored=ignored)
        else:
            reason = "history" if is_from else self._not_a_score(_number(match), lead, tail)
            if listed := self._listed.match(tail):
                reason = reason or self._not_a_score(0, lead, tail[listed.end("score") :])
                add(listed, "pirads.listed", reason)
            add(match, "pirads.stated", reason)

    def _not_a_score(self, score: int, lead: str, tail: str) -> str | None:
        if self._threshold.match(tail):
            return "threshold"
        if (score == 1 and self._legend.match(tail)) or self._rate.match(tail):
            return "legend"
        if self._sequence_before.search(lead[-40:]) or self._sequence_after.match(tail):
            return "sequence"
        lead, tail = after_last(self._clause_end, lead), before_first(self._clause_end, tail)
        if self._advice.search(lead[-60:]) or self._advice_after.match(tail.lstrip()):
            return "general"
        if self._past.search(after_last(self._present, lead)):
            return "history"
        return "history" if self._past_after.search(re.split("[,(]", tail)[0][:50]) else None


def _number(match: re.Match[str]) -> int:
    return _NUMERALS.get(match["score"]) or int(match["score"][-1])

"""A radiology report's tables, and its text with the marks of layout made plain."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise

Span = tuple[int, int]

_CELL_EDGE = re.compile(r"[|│｜\t]|(?:(?<=[^\s.:])|(?<=\bNo\.)) {2,}(?=\S)")
_MAY_HAVE_CELLS = re.compile(r"[|│｜\t]|  ")
# A row whose cells are single words: no punctuation but a decimal point.
_BARE_ROW = re.compile(r"(?:[^\s.,;:。，；：]++(?:\.\d\S*+)? ){3,15}[^\s.,;:。，；：]++\s*")
_WORD = re.compile(r"\S+")
_LEADER = re.compile(r"\.{3,}|(?<= )\.\.(?= )|_{3,}(?= ?\w)")
_EMPHASIS = re.compile(r"\*\*|[\[\]]|(?<=\b[LRlr][Tt])\.(?= )")
_TWO_CELLS = re.compile(r"(?m)^([|│]?)([^|│\t\n]{2,45})[|│\t]([^|│\t\n]{1,200})[|│]? *$")
# A line that opens something of its own: a field, an item, a row of a table.
_OPENING = re.compile(r" *(?:\Z|[^\n:.,。]{1,35}:|[-*•·#(|]|\w{1,2}[.)、] ?\D|[^\n]*[|\t])|  ")
_RULE = re.compile(r"[ |│┼├┤+:]*+[─=-][\s|│┼├┤─=+:-]*")
_TITLE = re.compile(r"[A-Z][A-Z /()-]{2,40}")
_WRAPPED_FROM = 36


def tidy(text: str, plain: str) -> str:
    """`plain` with the same offsets, where each label has a colon and no sentence is wrapped."""
    marked = plain
    if "\t" in text:
        marked = "".join("\t" if own == "\t" else one for own, one in zip(text, plain, strict=True))
    marked = _EMPHASIS.sub(lambda found: " " * len(found[0]), marked)
    marked = _LEADER.sub(lambda found: ":".ljust(len(found[0])), marked)
    marked = _TWO_CELLS.sub(
        lambda row: f"{' ' * len(row[1])}{row[2]}:{row[3]}".ljust(len(row[0])), marked
    )
    lines, joined = marked.split("\n"), []
    for line, following in pairwise([*lines, ""]):
        own, joint = line.rstrip(), "\n"
        if not _OPENING.match(following) and not _CELL_EDGE.search(own.strip()):
            width = len(own) + sum(letter > "\u2e7f" for letter in own)
            if (
                _TITLE.fullmatch(own)
                and width < _WRAPPED_FROM
                and not _TITLE.fullmatch(following.rstrip())
            ):
                joint = ":" if len(following) < _WRAPPED_FROM else "\n"
            elif (
                width >= _WRAPPED_FROM
                and (own[-1] not in ".:;。")
                and not re.match(r"[A-Z][a-z]", following)
            ):
                joint = " "
        joined += [line, joint]
    return "".join(joined)[:-1].replace("\t", " ")


def tables(text: str, title: re.Pattern[str]) -> Iterator[tuple[list[Span], list[list[Span]]]]:
    """Each table of three columns or more that has this title: its titles, and its rows' cells.
    One whose titles run down its side is turned."""

    def is_title(cell: Span) -> bool:
        return bool(title.fullmatch(text[slice(*cell)].lower()))

    lines = (line for line in re.finditer(r"[^\n]*\n?", text) if not _RULE.fullmatch(line[0][:300]))
    for width, block in groupby((_cells(text, *line.span()) for line in lines), len):
        grid = list(block) if width > 2 else []
        top = next((at for at, row in enumerate(grid[:-1]) if any(map(is_title, row[1:]))), None)
        if top is not None:
            yield grid[top], grid[top + 1 :]
        elif any(is_title(row[0]) for row in grid):
            titles, *rows = map(list, zip(*grid, strict=True))
            yield titles, rows
    yield from _bare_tables(text, is_title)


def _bare_tables(
    text: str, is_title: Callable[[Span], bool]
) -> Iterator[tuple[list[Span], list[list[Span]]]]:
    """Those that were pasted with one space between cells. The title's column holds single digits."""
    lines = (
        [word.span() for word in _WORD.finditer(text, *line.span())]
        if _BARE_ROW.fullmatch(line[0])
        else []
        for line in re.finditer(r"[^\n]*\n?", text)
    )
    for _, (titles, *rows) in groupby(lines, len):
        own = next((at for at, cell in enumerate(titles) if is_title(cell)), None)
        if own and rows and all(re.fullmatch("[1-5]", text[slice(*row[own])]) for row in rows):
            yield titles, rows


def extent(titles: list[Span], rows: list[list[Span]]) -> Span:
    return titles[0][0], rows[-1][-1][1]


def _cells(text: str, start: int, end: int) -> list[Span]:
    line = text[start:end]
    if not _MAY_HAVE_CELLS.search(line):
        return []
    edges = list(re.finditer(r"[|│｜\t]", line)) or list(_CELL_EDGE.finditer(line))
    cuts = [0, *(at for edge in edges for at in edge.span()), len(line)]
    cells = []
    for first, last in zip(cuts[::2], cuts[1::2], strict=True):
        piece = line[first:last]
        first += len(piece) - len(piece.lstrip())
        cells.append((start + first, start + first + len(piece.strip())))
    # A table may be drawn with a rule down either side.
    return [cell for at, cell in enumerate(cells) if cell[0] < cell[1] or 0 < at < len(cells) - 1]

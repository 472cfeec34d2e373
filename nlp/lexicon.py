"""Search a whole report for the cues of several rules at once."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from nlp.rules import Rules

_PLAIN_START = re.compile(r"[a-z\d#](?![?*+{])")
_OPENING_CHOICE = re.compile(r"\(\?:((?:[^()\[\\]|\\[^|])*)\)(\??)(?![?*+{])")
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[(?:\\.|[^\]])*\]")
_INNERMOST_GROUP = re.compile(r"\([^()]*\)")


class Hit(NamedTuple):
    key: str
    start: int
    end: int
    table: str


class Lexicon:
    """Finds whole words, and says which rule each belongs to. The first rule listed wins.

    A name is a rule ("nodes.word") or a table of rules ("histology"). The scan tries only the
    starts of words, and there only the alternatives with the right first letter, which is
    several times faster than an alternation of named groups.
    """

    def __init__(self, book: Rules, *names: str) -> None:
        rules = [
            rule
            for name in names
            for rule in ([name] if "." in name else [f"{name}.{key}" for key in book.keys(name)])
        ]
        self._rules = [rule.split(".", 1) for rule in rules]
        groups = "|".join(f"(?P<r{n}>{book.words(rule)})" for n, rule in enumerate(rules))
        self._which = re.compile(groups or "(?!)")
        by_letter: dict[str, list[str]] = {}
        others = []
        entries = (entry for rule in rules for entry in book.entries(rule))
        for entry in chain.from_iterable(map(_forms, entries)):
            if _PLAIN_START.match(entry) and not _has_top_level_choice(entry):
                by_letter.setdefault(entry[0], []).append(entry[1:])
            else:
                others.append(entry)
        starts = [f"{letter}(?:{'|'.join(rests)})" for letter, rests in by_letter.items()]
        choice = book.with_gaps("|".join(starts + others) or "(?!)")
        self._scan = re.compile(f"[^a-z](?=(?:{choice})(?!(?<=[a-z])[a-z]))")

    def find(self, text: str) -> Iterator[Hit]:
        end = 0
        # The added space lets a cue open the text, and makes a match's start that of its cue.
        for place in self._scan.finditer(" " + text):
            start = place.start()
            if start >= end and (match := self._which.match(text, start)):
                table, key = self._rules[int(str(match.lastgroup)[1:])]
                end = match.end()
                yield Hit(key, start, end, table)

    def occurs(self, text: str) -> bool:
        return self._scan.search(" " + text) is not None


def _forms(entry: str) -> list[str]:
    """An entry that opens with a simple choice, written out so that each form has a first letter."""
    opening = _OPENING_CHOICE.match(entry)
    if not opening or _has_top_level_choice(entry):
        return [entry]
    heads = opening[1].split("|") + ([""] if opening[2] else [])
    return [form for head in heads for form in _forms(head + entry[opening.end() :])]


def _has_top_level_choice(entry: str) -> bool:
    bare, groups = _ESCAPE_OR_CLASS.sub("", entry), 1
    while groups:
        bare, groups = _INNERMOST_GROUP.subn("", bare)
    return "|" in bare

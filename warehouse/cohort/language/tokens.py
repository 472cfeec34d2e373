"""Cuts an expression into tokens, and walks through them."""

import re
from dataclasses import dataclass
from decimal import Decimal

from warehouse.errors import InputError

LONGEST = 20_000
TOKEN = re.compile(
    r"""\s*(?:"(?P<double>(?:[^"]|"")*)"|'(?P<single>(?:[^']|'')*)'|“(?P<curly>[^”]*)”"""
    r"""|(?P<mark><=|>=|<>|!=|==|[<>=≤≥≠(),])|(?P<word>[^\s<>=≤≥≠(),"“!][^\s<>=≤≥≠(),"“!]*))"""
)
NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))([^\d.+-]\S*)?")
# These end a name that is not in quotation marks.
KEYWORDS = frozenset(
    "and or not is in between contains with from before after since until on within at exactly then".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Token:
    text: str
    kind: str
    start: int
    end: int


class Tokens:
    def __init__(self, source: str) -> None:
        if len(source) > LONGEST:
            raise InputError(f"The expression is longer than the limit of {LONGEST:,} characters.")
        self.source, self.position = source.replace("\x00", " ").rstrip(), 0
        self.tokens: list[Token] = []
        end = 0
        while end < len(self.source):
            found = TOKEN.match(self.source, end)
            if not found or not found.lastgroup:
                raise self._error_at(
                    end, "A quotation mark is not closed, or a sign is out of place"
                )
            kind, text = found.lastgroup, found[found.lastgroup]
            if kind not in ("mark", "word"):
                text = text.replace(found[0][-1] * 2, found[0][-1])
                kind = "quoted"
            self.tokens.append(Token(text, kind, found.end() - len(found[0].lstrip()), found.end()))
            end = found.end()

    def peek(self, ahead: int = 0) -> Token:
        index, end = self.position + ahead, len(self.source)
        return self.tokens[index] if index < len(self.tokens) else Token("", "end", end, end)

    def sees(self, phrase: str) -> bool:
        return all(
            self.peek(i).kind != "quoted" and self.peek(i).text.lower() == word
            for i, word in enumerate(phrase.split())
        )

    def take(self, *phrases: str) -> str | None:
        """The first of these phrases that comes next, if any does."""
        for phrase in phrases:
            if self.sees(phrase):
                self.position += len(phrase.split())
                return phrase
        return None

    def expect(self, *phrases: str) -> str:
        if found := self.take(*phrases):
            return found
        raise self.error("Expected " + " or ".join(f"'{phrase}'" for phrase in phrases))

    def at_name(self, ahead: int = 0) -> bool:
        token = self.peek(ahead)
        return token.kind == "quoted" or (
            token.kind == "word" and token.text.lower() not in KEYWORDS
        )

    def one(self, what: str) -> str:
        if not self.at_name():
            raise self.error(f"Expected {what}")
        self.position += 1
        return self.peek(-1).text

    def name(self, what: str) -> str:
        """Text in quotation marks, or else the words up to the next keyword."""
        words = [self.one(what)]
        while self.peek(-1).kind == self.peek().kind == "word" and self.at_name():
            words.append(self.one(what))
        return " ".join(words)

    def quantity(self) -> tuple[Decimal, str | None]:
        """A number, and its unit if it has one."""
        found = NUMBER.fullmatch(self.peek().text)
        if not found or len(found[1]) > 20:
            raise self.error("Expected a number")
        self.position += 1
        if (
            self.sees(",")
            and self.peek().start == self.peek(-1).end
            and self.peek(1).text[:1].isdigit()
        ):
            raise self.error("Write numbers with a decimal point and no commas")
        return Decimal(found[1]), found[2] or (self.one("a unit") if self.at_name() else None)

    def since(self, position: int) -> str:
        return self.source[self.tokens[position].start : self.peek(-1).end]

    def error(self, message: str) -> InputError:
        return self._error_at(self.peek().start, message)

    def _error_at(self, place: int, message: str) -> InputError:
        before, rest = self.source[max(0, place - 50) : place], self.source[place : place + 25]
        shown = re.sub(r"\s", " ", before + rest)
        return InputError(f"{message}:\n  {shown}\n  {' ' * len(before)}^")

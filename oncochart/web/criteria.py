"""The list of criteria that a user builds, and the expression that it stands for."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from starlette.datastructures import ImmutableMultiDict

from warehouse.cohort.language.tokens import Tokens
from warehouse.errors import InputError


@dataclass(frozen=True)
class Criteria:
    """Each is an expression, and whether it is switched on."""

    items: tuple[tuple[str, bool], ...] = ()

    @classmethod
    def of(cls, texts: Iterable[str], off: Collection[str] = ()) -> "Criteria":
        return cls(
            tuple((one.strip(), str(at) not in off) for at, one in enumerate(texts) if one.strip())
        )

    @property
    def active(self) -> list[str]:
        return [text for text, on in self.items if on]

    @property
    def expression(self) -> str:
        if len(self.active) < 2:
            return self.active[0] if self.active else "everyone"
        return " and ".join(f"({one})" if _has_open(one, "or") else one for one in self.active)

    @property
    def unnamed(self) -> str:
        """The expression, so written that it is not taken for a saved cohort's name."""
        return f"({self.expression})"

    def fields(self) -> list[tuple[str, str]]:
        off = [("off", str(at)) for at, (_, on) in enumerate(self.items) if not on]
        return [*(("c", text) for text, _ in self.items), *off]

    def adding(self, text: str) -> "Criteria":
        return Criteria((*self.items, (text, True)))

    def widening(self, text: str) -> "Criteria":
        """With this as an alternative to the last criterion that is on."""
        if not self.active:
            return self.adding(text)
        last = max(at for at, (_, on) in enumerate(self.items) if on)
        return self.replacing(last, f"{self.active[-1]} or {text}")

    def replacing(self, at: int, text: str | None, on: bool = True) -> "Criteria":
        new = () if text is None else ((text, on),)
        return Criteria((*self.items[:at], *new, *self.items[at + 1 :]))


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def composed(form: ImmutableMultiDict[str, str]) -> str:
    """The expression for what was chosen in a form. The parser judges it."""

    def given(name: str) -> str:
        return form.get(name, "").strip()

    range_ = _range(given("low"), given("high"), ">=", "<=")
    if not given("term"):
        parts = [*form.getlist("person"), range_ and f"age {range_}", given("typed")]
        if "material" in form:
            parts.append(
                f"available specimen {given('material') and quoted(given('material'))}".strip()
            )
        return " and ".join(filter(None, parts))
    words = [quoted(given("term"))]
    if values := [quoted(one) for one in form.getlist("value")]:
        words.append(f"= {values[0]}" if len(values) == 1 else f"in ({', '.join(values)})")
    if range_:
        words += [range_, given("unit") and quoted(given("unit"))]
    words.append(_range(given("since"), given("until"), "since", "until"))
    order, event, months = given("order"), given("event"), given("months")
    if order or event or months:
        if order not in ("before", "after") or not event:
            raise InputError("Name the event, and choose whether this comes before or after it.")
        words += [f"within {months} months" * bool(months), order]
        words.append(f"({event})" if _has_open(event, "or", "and") else event)
    return ("not " if given("mode") == "exclude" else "") + " ".join(filter(None, words))


def _range(low: str, high: str, from_: str, to: str) -> str:
    if low and high:
        return f"between {low} and {high}"
    return f"{from_} {low}" if low else f"{to} {high}" if high else ""


def _has_open(text: str, *joints: str) -> bool:
    """Whether one of these words stands outside all brackets and quotation marks."""
    depth = 0
    for token in Tokens(text).tokens:
        if token.kind == "mark":
            depth += {"(": 1, ")": -1}.get(token.text, 0)
        elif token.kind == "word" and token.text.lower() in joints and not depth:
            return True
    return False

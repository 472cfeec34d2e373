"""The patients that a search found, and why."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from cbr.explain import Concept, Explanation
from oncochart.values import unambiguous


@dataclass(frozen=True)
class Neighbours:
    """`table` has `patient_num`, `distance`, its two unscaled parts, and the variables.
    `asked` has the same variables for the patients asked about."""

    table: pl.DataFrame
    asked: pl.DataFrame
    weights: Mapping[str, float]
    label: str | None
    lam: float
    semantic: str
    notes: list[str]
    _explain: Callable[[int], list[Explanation]] = field(repr=False)
    _name: Callable[[set[str]], Mapping[str, str]] = field(repr=False)

    @property
    def variables(self) -> list[str]:
        """Those that were compared."""
        return list(self.weights)

    @cached_property
    def titles(self) -> dict[str, str]:
        """Each column's heading in a terminal: LOINC:718-7 goes by its name, and STAGE stays."""
        names = self._name({name for name in self.asked.columns if ":" in name})
        return unambiguous({code: names.get(code, code) for code in self.table.columns})

    def method(self) -> str:
        measure = (
            f"IVDM with the label {self.label}" if self.label else "a label-free distance (HEOM)"
        )
        compared = (
            self.titles[name] + f" (weight {w:g})" * (w != 1) for name, w in self.weights.items()
        )
        parts = [
            (self.lam, f"semantic distance ({self.semantic}) over diagnoses"),
            (1 - self.lam, f"{measure} over {', '.join(compared)}"),
        ]
        return "Distance: " + " + ".join(f"{share:g} × {part}" for share, part in parts if share)

    @cached_property
    def explanations(self) -> list[dict[str, Any]]:
        return self.explain(len(self.table))

    def explain(self, hits: int) -> list[dict[str, Any]]:
        """For each of the first so many hits: `shares`, `missing`, and the concepts that are
        `shared`, `related`, `contradicting`, `only_asked` and `only_hit`."""
        found = self._explain(hits)
        names = self._name({code for one in found for code in _codes(one)})

        def shown(concept: Concept) -> dict[str, Any]:
            name = names.get(concept.code, concept.code)
            return {"code": concept.code, "name": name, "negated": concept.negated}

        return [
            {
                "shares": one.shares,
                "missing": one.missing,
                "shared": list(map(shown, one.shared)),
                "related": [
                    {"asked": shown(a), "hit": shown(b), "through": shown(Concept(up, False))}
                    for a, b, up in one.related
                ],
                "contradicting": [
                    {"asked": shown(a), "hit": shown(b)} for a, b in one.contradicting
                ],
                "only_asked": list(map(shown, one.only_query)),
                "only_hit": list(map(shown, one.only_hit)),
            }
            for one in found
        ]


def _codes(one: Explanation) -> Iterator[str]:
    yield from (concept.code for concept in (*one.shared, *one.only_query, *one.only_hit))
    yield from (concept.code for pair in one.contradicting for concept in pair)
    yield from (code for a, b, up in one.related for code in (a.code, b.code, up))

"""Why two patients are alike, in words."""

from collections.abc import Mapping
from typing import Any

from oncochart.values import cell

HEADINGS = {
    "shares": "differs in",
    "missing": "not recorded",
    "shared": "both have",
    "related": "related",
    "contradicting": "contradicting",
    "only_asked": "lacks",
    "only_hit": "also has",
}


def in_words(
    why: Mapping[str, Any], hit: Mapping[str, Any], asked: Mapping[str, Any]
) -> dict[str, list[str]]:
    def concept(one: Mapping[str, Any]) -> str:
        code = one["code"].removeprefix("ICD10:")
        named = one["name"] if code.rpartition(":")[2] in one["name"] else f"{one['name']} ({code})"
        return f"no {named}" if one["negated"] else str(named)

    def share(name: str, part: float) -> str:
        both = [cell(side.get(name)) or "?" for side in (hit, asked)]
        return f"{name} {part:.0%}" + (f" ({both[0]} against {both[1]})" if asked else "")

    return {
        "shares": [share(name, part) for name, part in why["shares"].items() if part >= 0.005],
        "missing": why["missing"],
        "shared": list(map(concept, why["shared"])),
        "related": [f"{concept(p['hit'])} to {concept(p['asked'])}" for p in why["related"]],
        "contradicting": [
            f"{concept(p['hit'])} against {concept(p['asked'])}" for p in why["contradicting"]
        ],
        "only_asked": list(map(concept, why["only_asked"])),
        "only_hit": list(map(concept, why["only_hit"])),
    }

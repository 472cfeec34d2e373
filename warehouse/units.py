"""Converts between the units that clinical values come in.

Only conversions that hold for every substance are made: never mass to moles, nor calendar months
to days.
"""

import re
from functools import cache

PREFIXES = {"k": 1e3, "": 1.0, "d": 1e-1, "c": 1e-2, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12}
BASES = ("m", "g", "l", "mol", "gy", "u", "eq")

# Spelling in lower case -> (base unit, size in it). No clinical unit here is mega-anything,
# so ignoring case is safe.
UNITS = {prefix + base: (base, size) for base in BASES for prefix, size in PREFIXES.items()}
UNITS |= {f"{prefix}iu": ("u", PREFIXES[prefix]) for prefix in ("k", "", "m", "u")}
UNITS |= {
    "mcg": ("g", 1e-6),
    "cc": ("l", 1e-3),
    "cm3": ("l", 1e-3),
    "mm3": ("l", 1e-6),
    "in": ("m", 0.0254),
    "[in_i]": ("m", 0.0254),
    "lb": ("g", 453.59237),
    "[lb_av]": ("g", 453.59237),
    "%": ("%", 1.0),
    "percent": ("%", 1.0),
    "m2": ("m2", 1.0),
    "min": ("s", 60.0),
    "h": ("s", 3600.0),
    **dict.fromkeys(("d", "day", "days"), ("s", 86400.0)),
    **dict.fromkeys(("wk", "week", "weeks"), ("s", 604800.0)),
    **dict.fromkeys(("mo", "month", "months"), ("mo", 1.0)),
    **dict.fromkeys(("a", "y", "year", "years"), ("mo", 12.0)),
}
# Of cells: 10^9/L, 10*9/L and K/uL are all the same as /nL.
COUNT = r"(?:[x×]? ?10[\^*e](\d\d?)|k) ?(/.+)"
KNOWN_BASES = {base for base, _ in UNITS.values()}


@cache
def factor(source: str, target: str) -> float | None:
    """What a number in `source` is multiplied by to be in `target`; None if they do not convert."""
    source_bases, source_size = _measure(source)
    target_bases, target_size = _measure(target)
    return float(f"{source_size / target_size:.12g}") if source_bases == target_bases else None


def _measure(unit: str) -> tuple[list[str], float]:
    if count := re.fullmatch(COUNT, unit.lower().replace("⁹", "^9").replace("10³", "10^3")):
        bases, size = _measure(count[2])
        return bases, size * 10 ** int(count[1] or 3)
    spelled = re.sub(r"[\s^]", "", unit.lower()).translate(str.maketrans("µμ²³", "uu23"))
    parts = [UNITS.get(part, (part, 1.0)) for part in spelled.split("/")]
    size = parts[0][1]
    for _, divisor in parts[1:]:
        size /= divisor
    return [base for base, _ in parts], size


def is_known(unit: str) -> bool:
    return all(base in KNOWN_BASES for base in _measure(unit)[0])

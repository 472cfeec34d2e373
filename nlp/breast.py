"""Final HER2 status and subtype of a breast cancer, for reports and registry data alike.

A status is "positive", "negative" or "equivocal", in any case. Anything else is unknown.
"""

# The threshold of the 2011 St Gallen consensus, in per cent.
HIGH_KI67 = 14

_DECISIVE = ("positive", "negative")


def _status(value: str | None) -> str | None:
    status = value.strip().lower() if isinstance(value, str) else None
    return status if status in (*_DECISIVE, "equivocal") else None


def final_her2(ihc: str | None, ish: str | None) -> str | None:
    """In situ hybridisation decides. Where it is missing or equivocal, the stain does."""
    ihc, ish = _status(ihc), _status(ish)
    return ish if ish in _DECISIVE else ihc or ish


def subtype(
    er: str | None,
    pr: str | None,
    her2: str | None,
    grade: int | None = None,
    ki67: float | None = None,
) -> str | None:
    """The surrogate subtype, from the final HER2 status.

    A hormone-receptor-positive tumour is Luminal B if it is HER2-positive or proliferates fast,
    and otherwise Luminal A. Ki-67 tells how fast; where it is unknown, grade 3 stands in for it.
    """
    er, pr, her2 = _status(er), _status(pr), _status(her2)
    if "positive" in (er, pr):
        fast = grade == 3 if ki67 is None or ki67 != ki67 else ki67 >= HIGH_KI67
        if fast or her2 == "positive":
            return "Luminal B"
        return "Luminal A" if her2 == "negative" else None
    if er == pr == "negative" and her2 in _DECISIVE:
        return "HER2-enriched" if her2 == "positive" else "triple negative"
    return None

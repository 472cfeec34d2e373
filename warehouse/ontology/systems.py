"""Code systems: how a code is spelled, and the terms that lie above it."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from warehouse.ontology.terms import LONGEST_CODE, Term, concept_code

ICD10 = "ICD10"
ICDO3 = "ICDO3"
DRUG = "DRUG"

# The names that clinicians use for the categories of ICD-10's chapter on neoplasms.
CANCER_NAMES = {
    "C15": "Oesophageal cancer",
    "C16": "Stomach cancer",
    "C18": "Colon cancer",
    "C20": "Rectal cancer",
    "C22": "Liver cancer",
    "C25": "Pancreatic cancer",
    "C34": "Lung cancer",
    "C43": "Melanoma",
    "C50": "Breast cancer",
    "C53": "Cervical cancer",
    "C54": "Uterine cancer",
    "C56": "Ovarian cancer",
    "C61": "Prostate cancer",
    "C62": "Testicular cancer",
    "C64": "Kidney cancer",
    "C67": "Bladder cancer",
    "C71": "Brain cancer",
    "C73": "Thyroid cancer",
}
BEHAVIOURS = {
    "0": "benign",
    "1": "uncertain behaviour",
    "2": "in situ",
    "3": "malignant",
    "6": "metastatic",
    "9": "malignant, primary or metastatic",
}


def spell(system: str, text: str) -> str | None:
    """The concept code for a code of this system, or None if the text cannot be one."""
    if system == ICD10:
        found = re.fullmatch(r"([A-Z]\d[\dA-Z])[.,]?([\dA-Z]{0,4})[-+*†]?", text.upper())
        return f"{ICD10}:{found[1]}.{found[2]}".rstrip(".") if found else None
    if system == ICDO3:
        found = re.fullmatch(r"M?-?([89]\d{3})(?:/?([012369]))?", text.upper())
        return f"{ICDO3}:{found[1]}/{found[2] or ''}".rstrip("/") if found else None
    return concept_code(system, text) if len(text) <= LONGEST_CODE else None


def lineage(system: str, code: str) -> list[Term]:
    """The term of a concept code, followed by all that lie above it."""
    local = code.removeprefix(f"{system}:")
    if system == ICD10:
        steps, root = _icd10(local), "Diagnoses (ICD-10)"
    elif system == ICDO3:
        steps, root = _morphology(local), "Morphology (ICD-O-3)"
    else:
        steps, root = [(local, local)], system or "Other codes"
    top = system or "CODES"
    codes = [concept_code(system, step) for step, _ in steps]
    diagnosis = system in (ICD10, ICDO3)
    terms = [
        Term(
            own,
            name,
            parents=(parent,),
            role="diagnosis" if diagnosis else "baseline",
            synonyms=(step, CANCER_NAMES[step]) if diagnosis and step in CANCER_NAMES else (step,),
            declared=False,
        )
        for own, parent, (step, name) in zip(codes, [*codes[1:], top], steps, strict=True)
    ]
    return [
        *terms,
        Term(top, root, "folder", role="diagnosis" if diagnosis else "other", declared=False),
    ]


def _icd10(code: str) -> list[tuple[str, str]]:
    import simple_icd_10_cm as icd

    # Other editions of ICD-10 have codes that the clinical modification lacks. Those hang under
    # the longest beginning that it has.
    steps = []
    while len(code) > 3 and not icd.is_valid_item(code):
        steps.append((code, code))
        code = code[:-1].rstrip(".")
    if not icd.is_valid_item(code):
        return [*steps, (code, code)]
    # A block of one category has the category's code, and is left out.
    above = dict.fromkeys([code, *icd.get_ancestors(code)])
    return steps + [
        (f"chapter {step}" if step.isdigit() else step, icd.get_description(step)) for step in above
    ]


def _morphology(code: str) -> list[tuple[str, str]]:
    """8500/3 lies under its cell type 8500, then under 850 and 85."""
    cells, _, behaviour = code.partition("/")
    # Under the behaviours 0 and 1, the same number means another thing: 8140/0 is an adenoma.
    name = _cell_types().get(cells, "Morphology")
    own = name if behaviour not in ("0", "1") else "Morphology"
    steps = [(code, f"{own} {code}, {BEHAVIOURS[behaviour]}")] if behaviour else []
    steps.append((cells, f"{name} {cells}"))
    for group in (cells[:3], cells[:2]):
        steps.append((group, f"Morphologies {group.ljust(4, '0')} to {group.ljust(4, '9')}"))
    return steps


@cache
def _cell_types() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("morphologies.toml").read_text("utf-8"))

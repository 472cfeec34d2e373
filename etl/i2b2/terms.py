"""Terms for the concepts that an imported warehouse's facts use, and for the folders above them."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from warehouse.ontology.derived import IMPORTED
from warehouse.ontology.terms import Role, Term, folder_code
from warehouse.session import Session

# A code at more paths than this, which no fact has, is a filler such as "(null)".
MOST_PLACES = 10
ROLES: dict[Role, str] = {
    "diagnosis": r"(?i)diagnos|condition|problem",
    "treatment": r"(?i)medicat|drug|procedur",
    "other": r"(?i)demograph|report|visit|provider",
}


def terms_in_use(session: Session) -> list[Term]:
    """A code that stands at several paths has the children of all of them."""
    used = set(session.column("SELECT concept_cd FROM concept_patients"))
    rows = session.rows("SELECT concept_path, concept_cd, name_char FROM concept_dimension")
    names = {
        _steps(path): name
        for path, name in session.rows(
            "SELECT c_fullname, c_name FROM i2b2 WHERE c_synonym_cd = 'N'"
        )
    }
    names |= {_steps(path): name for path, _, name in rows if name}
    codes = {_steps(path): code for path, code, _ in rows if code}
    places = Counter(codes.values())
    leaves = [steps for steps, code in codes.items() if code in used]
    folders = {steps[:depth] for steps in leaves for depth in range(1, len(steps))}

    def code_at(steps: tuple[str, ...]) -> str:
        own = codes.get(steps)
        return own if own and (own in used or places[own] <= MOST_PLACES) else folder_code(steps)

    terms = {code: Term(code, code, role="other") for code in used}
    parents: dict[str, set[str]] = defaultdict(set)
    for steps in sorted({*leaves, *folders}, reverse=True):
        code, own = code_at(steps), codes.get(steps)
        role: Role = next(
            (role for role, pattern in ROLES.items() if re.search(pattern, "\\".join(steps[:2]))),
            "baseline",
        )
        name = (names.get(steps) or steps[-1]).strip()
        terms[code] = Term(code, name, "any" if code == own else "folder", role=role)
        parents[code] |= {code_at(steps[:-1])} if len(steps) > 1 else set()
    return [
        replace(
            term,
            parents=tuple(parents[code] - {code}),
            synonyms=() if term.kind == "folder" else (code.rpartition(":")[2],),
            declared=False,
            origin=IMPORTED,
        )
        for code, term in terms.items()
    ]


def _steps(path: str) -> tuple[str, ...]:
    return tuple(step for step in path.split("\\") if step) or ("",)

"""Finds terms by what people call them."""

import difflib
import re

from warehouse.errors import InputError
from warehouse.ontology import store
from warehouse.ontology.terms import Term, fold
from warehouse.session import Session

MOST_CANDIDATES = 8
SEARCH_HINT = "Try: oncochart ontology search WORD"


class UnknownTermError(InputError):
    """`statement` is the message without the candidates, which not everyone may see."""

    def __init__(self, statement: str, advice: str) -> None:
        super().__init__(f"{statement} {advice}")
        self.statement = statement


def matches(session: Session, name: str) -> list[str]:
    return session.column("SELECT term_matches(%s, %s)", [name, fold(name)])


def find(session: Session, name: str) -> Term:
    """The one term with this code, name or synonym."""
    codes = matches(session, name)
    if len(codes) == 1:
        return store.fetch(session, codes)[codes[0]]
    candidates = (
        list(store.fetch(session, codes).values())
        or containing(session, name)
        or _spelled_like(session, name)
    )
    shown = "".join(f"\n  {term.code}  {term.name}" for term in candidates[:MOST_CANDIDATES])
    if codes:
        raise UnknownTermError(
            f"Several terms are called '{name}'.", f"Use the code of one:{shown}"
        )
    hint = f"Did you mean one of these?{shown}" if shown else SEARCH_HINT
    raise UnknownTermError(f"No term in this warehouse is called '{name}'.", hint)


def containing(session: Session, text: str, most: int = MOST_CANDIDATES) -> list[Term]:
    """Terms with all of these words in a name: first those that facts use, then the shortest."""
    codes = session.column(
        """SELECT code FROM (
               SELECT code, min(length(n.name)) AS length FROM term_name n JOIN term USING (code)
               WHERE assertion = 'asserted' AND n.name LIKE ALL (%s)
               GROUP BY code ORDER BY 2, 1 LIMIT 5000) found
           ORDER BY NOT term_is_used(code), length, code LIMIT %s""",
        [
            ["%" + re.sub(r"[\\%_]", r"\\\g<0>", word) + "%" for word in fold(text).split()]
            or ["%"],
            most,
        ],
    )
    terms = store.fetch(session, codes)
    return [terms[code] for code in codes]


def children(session: Session, code: str | None) -> list[Term]:
    """The terms right under one, or with None the roots."""
    if code is None:
        codes = session.column(
            "SELECT code FROM term WHERE NOT EXISTS (SELECT FROM term_edge WHERE child = code)"
        )
    else:
        codes = session.column("SELECT child FROM term_edge WHERE parent = %s", [code])
    return sorted(
        store.fetch(session, codes).values(), key=lambda term: (term.rank or 0, term.code)
    )


def family(session: Session, term: Term) -> tuple[str, ...]:
    """The terms under which a record shows that this one was looked for: any drug for a drug,
    any diagnosis for a diagnosis, any value for a value. A denial shows it too."""
    if term.kind in ("number", "category", "value", "text"):
        return (term.variable or term.code,)
    above = session.column(
        """WITH above AS (
               SELECT code FROM term_closure JOIN term ON code = ancestor
               WHERE descendant = %s AND (kind <> 'folder' OR %s AND role = 'diagnosis'))
           SELECT code FROM above WHERE NOT EXISTS (
               SELECT FROM term_closure WHERE descendant = code AND ancestor <> code
                  AND ancestor IN (TABLE above))
           ORDER BY code""",
        [term.code, term.role == "diagnosis"],
    )
    codes = above or [term.code]
    return (*codes, *qualified(session, codes, "negated"))


def qualified(session: Session, codes: list[str], assertion: str) -> tuple[str, ...]:
    """The terms that deny, or doubt, these findings or any below them."""
    found = session.column(
        """SELECT DISTINCT code FROM term JOIN term_closure ON descendant = about
           WHERE ancestor = ANY (%s) AND assertion = %s ORDER BY 1""",
        [codes, assertion],
    )
    return tuple(found)


def _spelled_like(session: Session, name: str) -> list[Term]:
    wanted = fold(name)
    names = dict(
        session.rows(
            """SELECT name, code FROM term_name
               WHERE length(name) BETWEEN %(n)s - 3 AND %(n)s + 3 AND left(name, 1) = left(%(name)s, 1)
               LIMIT 50000""",
            {"n": len(wanted), "name": wanted},
        )
    )
    codes = list(
        dict.fromkeys(names[near] for near in difflib.get_close_matches(wanted, names, cutoff=0.7))
    )
    terms = store.fetch(session, codes)
    return [terms[code] for code in codes]

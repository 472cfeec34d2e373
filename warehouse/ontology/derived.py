"""What follows from the edges: each term's ancestors, and i2b2's paths."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from warehouse.session import Session

Links = Mapping[str, list[str]]
Node = TypeVar("Node")

# A term with many parents can have thousands of routes to a root. i2b2 gets the shortest few.
MOST_PATHS = 16
LONGEST_PATH = 700
OWNER = "oncochart"
# The origin of terms that were made from an imported warehouse's paths. They need no others.
IMPORTED = "i2b2 import"


def reach(starts: Iterable[Node], links: Mapping[Node, list[Node]]) -> dict[Node, int]:
    """Every node that the links lead to, with its fewest steps. Cycles are harmless."""
    steps = dict.fromkeys(starts, 0)
    queue = deque(steps)
    while queue:
        code = queue.popleft()
        for neighbour in links.get(code, ()):
            if neighbour not in steps:
                steps[neighbour] = steps[code] + 1
                queue.append(neighbour)
    return steps


def paths(code: str, parents: Links, symbols: Mapping[str, str]) -> list[str]:
    found: list[str] = []
    visits: dict[str, int] = defaultdict(int)
    routes: deque[tuple[str, ...]] = deque([(code,)])
    while routes and len(found) < MOST_PATHS:
        route = routes.popleft()
        above = [parent for parent in parents.get(route[0], ()) if parent not in route]
        if not above:
            steps = (symbols.get(step, step).replace("\\", "/") for step in route)
            found.append("\\" + "\\".join(steps) + "\\")
        for parent in above:
            visits[parent] += 1
            if visits[parent] <= MOST_PATHS:
                routes.append((parent, *route))
    return [path for path in found if len(path) <= LONGEST_PATH]


def refresh(session: Session, changed: Collection[str], former_parents: Collection[str]) -> None:
    """Derive again for the terms that changed or left, and for all below them."""
    import polars as pl

    parents, children = defaultdict(list), defaultdict(list)
    for child, parent in session.rows(
        "SELECT DISTINCT child, parent FROM term_edge ORDER BY parent"
    ):
        parents[child].append(parent)
        children[parent].append(child)
    symbols = dict(session.rows("SELECT code, coalesce(symbol, code) FROM term"))
    # A parent is redone because it may have turned from a leaf into a folder, or back.
    near = {*former_parents, *(parent for code in changed for parent in parents.get(code, ()))}
    affected = list({*reach(changed, children), *near})
    session.execute(
        """DELETE FROM term_closure WHERE descendant = ANY (%(codes)s);
           DELETE FROM concept_dimension
           WHERE concept_cd = ANY (%(codes)s) AND sourcesystem_cd = %(owner)s;
           DELETE FROM i2b2 WHERE c_basecode = ANY (%(codes)s) AND sourcesystem_cd = %(owner)s;
           DELETE FROM table_access WHERE c_basecode = ANY (%(codes)s) AND c_comment = %(owner)s""",
        {"codes": affected, "owner": OWNER},
    )
    present = [code for code in affected if code in symbols]
    closure = [(up, code, n) for code in present for up, n in reach([code], parents).items()]
    names = {"ancestor": pl.String, "descendant": pl.String, "links": pl.Int16}
    session.copy("term_closure", pl.DataFrame(closure, names, orient="row"))
    imported = set(session.column("SELECT code FROM term WHERE origin = %s", [IMPORTED]))
    present = [code for code in present if code not in imported]
    placed = [
        (code, path, code in children) for code in present for path in paths(code, parents, symbols)
    ]
    columns = {"code": pl.String, "path": pl.String, "folder": pl.Boolean}
    session.stage("placed", pl.DataFrame(placed, columns, orient="row"))
    session.execute(I2B2_ROWS, {"owner": OWNER})


I2B2_ROWS = r"""
INSERT INTO concept_dimension (concept_path, concept_cd, name_char, sourcesystem_cd)
SELECT path, code, name, %(owner)s FROM placed JOIN term USING (code) ON CONFLICT DO NOTHING;

WITH node AS (
    INSERT INTO i2b2 (
        c_hlevel, c_fullname, c_name, c_synonym_cd, c_visualattributes, c_basecode,
        c_facttablecolumn, c_tablename, c_columnname, c_columndatatype, c_operator, c_dimcode,
        m_applied_path, update_date, sourcesystem_cd)
    SELECT length(path) - length(replace(path, '\', '')) - 2, path, name, 'N',
           CASE WHEN folder THEN 'FA' ELSE 'LA' END, code,
           'concept_cd', 'concept_dimension', 'concept_path', 'T', 'LIKE', path,
           -- i2b2 wants a date here. The real one would tell when a rare code first came in.
           '@', '1900-01-01', %(owner)s
    FROM placed JOIN term USING (code)
    RETURNING *
)
INSERT INTO table_access (
    c_table_cd, c_table_name, c_protected_access, c_hlevel, c_fullname, c_name, c_synonym_cd,
    c_visualattributes, c_basecode, c_facttablecolumn, c_dimtablename, c_columnname,
    c_columndatatype, c_operator, c_dimcode, c_comment)
SELECT c_basecode, 'i2b2', 'N', 0, c_fullname, c_name, 'N', c_visualattributes, c_basecode,
       c_facttablecolumn, c_tablename, c_columnname, c_columndatatype, c_operator, c_dimcode,
       %(owner)s
FROM node WHERE c_hlevel = 0
"""

"""Similar patients in a warehouse."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cbr.casebase import CaseBase
from cbr.explain import Explanation
from cbr.hits import GroupHits
from cbr.layout import Queries
from oncochart.cases import LISTS, Index, as_cases, unknown_note
from oncochart.indexes import open_index
from oncochart.likeness import Likeness
from oncochart.neighbours import Neighbours
from warehouse import audit
from warehouse.cohort import definitions, sets
from warehouse.database import Database
from warehouse.errors import InputError
from warehouse.session import Session
from warehouse.wording import counted, some


@dataclass(frozen=True)
class Question:
    """About `patients`, a `cohort`, or those who are `described`. A `k` of None asks for all."""

    patients: int | Sequence[int] | None
    cohort: str | None
    described: Any
    k: int | None
    among: str | None
    dialect: dict[str, Any]


@dataclass
class _Asked:
    table: pl.DataFrame
    # Their patient numbers, their ids in a file, or else their places from 1.
    ids: pl.Series
    queries: Queries
    # Their rows in the index, if they are in it.
    rows: NDArray[np.int64] | None
    notes: list[str]
    # The queries at these places.
    some: Callable[[NDArray[np.int64]], Queries]


class _Part(NamedTuple):
    """Some of those asked about, with the case base as it is weighted for them."""

    members: NDArray[np.int64]
    cases: CaseBase
    queries: Queries
    hits: GroupHits


def find_similar(
    database: Database, session: Session, question: Question, likeness: Likeness, executor: Executor
) -> Neighbours:
    if [question.patients, question.cohort, question.described].count(None) != 2:
        raise InputError(
            "Name either a patient number or a cohort (--cohort), or describe a patient (--with)."
        )
    if question.k is not None and (not isinstance(question.k, Integral) or question.k < 1):
        raise InputError(f"k must be a whole number, at least 1, not {question.k!r}.")
    index = open_index(database, session, likeness.choice)
    numbers = index.table.ids
    asked = _asked(session, index, question, likeness)
    candidates = np.ones(len(numbers), np.bool_)
    if question.among is not None:
        candidates = sets.among(numbers, definitions.patients(session, question.among))
    k = question.k or len(numbers)
    if question.cohort is not None:
        candidates[asked.rows] = False
        cases, lam = _tuned(index.cases, likeness, asked.queries)
        own = cases.nearest_to_group(asked.queries, k, lam, candidates, executor)
        parts = [_Part(np.arange(len(asked.table)), cases, asked.queries, own)]
    else:
        parts = list(_to_each(index.cases, likeness, asked, k, candidates, executor))
    hits, order = _joined(parts, by_member=question.cohort is None)
    cases = parts[0].cases
    weights = {name: max(part.cases.weights[name] for part in parts) for name in cases.weights}
    asked.notes += _cautions(parts, hits, weights, likeness, is_described=asked.rows is None)
    who = question.cohort or ("described" if asked.rows is None else str(question.patients))
    audit.record(session, "similar", who, len(hits.rows))

    found = index.table.take(hits.rows)
    columns = {name: getattr(hits, name) for name in ("distance", "ivdm", "semantic")}
    if question.cohort is not None or len(asked.table) > 1:
        name = "asked" if question.cohort is None else "nearest_member"
        columns[name] = asked.ids.gather(hits.member)
    return Neighbours(
        pl.concat([found[:, :1], pl.DataFrame(columns), found[:, 1:]], how="horizontal"),
        asked.table,
        {name: weight for name, weight in weights.items() if weight},
        cases.label,
        hits.lam,
        cases.semantic,
        [*index.notes, *asked.notes],
        partial(_explain, parts, order),
        partial(_names, database),
    )


def weighted(cases: CaseBase, likeness: Likeness, unknown: Sequence[str] = ()) -> CaseBase:
    if absent := [name for name in likeness.weights if name not in cases.attributes]:
        raise InputError(f"{some(absent)} cannot be weighted, as it is not compared.")
    weights = {**likeness.weights, **dict.fromkeys(unknown, 0)}
    unchanged = not weights and likeness.semantic == cases.semantic
    return cases if unchanged else cases.using(weights, likeness.semantic)


def _tuned(cases: CaseBase, likeness: Likeness, queries: Queries) -> tuple[CaseBase, float]:
    """What is unknown for all who are asked about can tell nobody apart, and takes no part."""
    unknown = np.array(cases.attributes)[np.isnan(queries.positions).all(axis=0)].tolist()
    cases = weighted(cases, likeness, unknown)
    if not len(queries.nodes) and not any(cases.weights.values()):
        raise InputError("Nothing that is compared is recorded for this patient.")
    lam = cases.usable_lambda(likeness.lam)
    return cases, lam if len(queries.nodes) else 0.0


def _asked(session: Session, index: Index, question: Question, likeness: Likeness) -> _Asked:
    if question.described is not None:
        from oncochart.descriptions import Describer, read_descriptions

        describer = Describer(session, index, likeness.choice.ontology)
        descriptions, ids = read_descriptions(question.described, question.dialect)
        table = describer.table(descriptions)
        frame = as_cases(table, index.cases.label)
        queries, unknown = index.cases.encode(frame)
        notes = [*describer.notes, *([unknown_note(unknown)] if unknown else [])]
        return _Asked(
            table.drop(LISTS.values()),
            pl.Series(ids or range(1, len(table) + 1)),
            queries,
            None,
            notes,
            lambda at: index.cases.encode(frame[at])[0],
        )

    numbers, notes = index.table.ids, []
    if question.cohort is not None:
        wanted = definitions.patients(session, question.cohort)
        if absent := len(sets.difference(wanted, numbers)):
            notes.append(f"Of the cohort, {counted(absent, 'patient')} had no date to be as of.")
        if not len(wanted := sets.intersection(wanted, numbers)):
            raise InputError(f"The cohort '{question.cohort}' is empty.")
    else:
        wanted = _patients(session, question.patients, numbers)
    rows = numbers.searchsorted(wanted)
    return _Asked(
        index.table.take(rows),
        pl.Series(numbers[rows]),
        index.cases.fitted(rows),
        rows,
        notes,
        lambda at: index.cases.fitted(rows[at]),
    )


def _patients(session: Session, given: Any, numbers: sets.Patients) -> sets.Patients:
    listed = np.ravel(np.array(given, object)).tolist()
    fits = [isinstance(one, Integral) and abs(int(one)) < 2**31 for one in listed]
    wanted = np.array([n if fit else 0 for n, fit in zip(listed, fits, strict=True)], np.int32)
    for place in np.flatnonzero(~(sets.among(wanted, numbers) & np.array(fits, np.bool_))):
        exists = "SELECT count(*) FROM patient_dimension WHERE patient_num = %s"
        if fits[place] and session.value(exists, [int(wanted[place])]):
            raise InputError(f"Patient {listed[place]} has no date to be as of.")
        raise InputError(
            f"There is no patient {listed[place]}. Use a patient_num from the warehouse."
        )
    if not listed:
        raise InputError("Name at least one patient.")
    return wanted


def _to_each(
    whole: CaseBase,
    likeness: Likeness,
    asked: _Asked,
    k: int,
    candidates: NDArray[np.bool_],
    executor: Executor,
) -> Iterator[_Part]:
    """Each query's hits, without its own patient. Those of whom the same is known go together, so
    that one's answer never depends on who else is asked about."""
    known = np.column_stack([np.isnan(asked.queries.positions), np.diff(asked.queries.starts) > 0])
    kinds = np.unique(known, axis=0, return_inverse=True)[1]
    for members in (np.flatnonzero(kinds == kind) for kind in range(kinds.max() + 1)):
        queries = asked.queries if len(members) == len(kinds) else asked.some(members)
        cases, lam = _tuned(whole, likeness, queries)
        hits = cases.nearest(queries, k + 1, lam, candidates, executor)
        kept = hits.rows != (-1 if asked.rows is None else asked.rows[members, None])
        kept &= kept.cumsum(axis=1) <= k
        fields = hits.rows, hits.distance, hits.ivdm, hits.semantic, np.indices(kept.shape)[0]
        rows, distance, ivdm, semantic, member = (one[kept] for one in fields)
        yield _Part(
            members, cases, queries, GroupHits(rows, distance, ivdm, semantic, hits.lam, [], member)
        )


def _joined(parts: list[_Part], by_member: bool) -> tuple[GroupHits, NDArray[np.int64]]:
    """All the hits, and where each stands among those of the parts laid end to end."""
    member = np.concatenate([part.members[part.hits.member] for part in parts])
    order = member.argsort(kind="stable") if by_member else np.arange(len(member))
    rows, distance, ivdm, semantic = (
        np.concatenate([getattr(part.hits, name) for part in parts])[order]
        for name in ("rows", "distance", "ivdm", "semantic")
    )
    lam = max(part.hits.lam for part in parts)
    return GroupHits(rows, distance, ivdm, semantic, lam, [], member[order]), order


def _cautions(
    parts: list[_Part],
    hits: GroupHits,
    weights: dict[str, float],
    likeness: Likeness,
    is_described: bool,
) -> Iterator[str]:
    if not is_described and (idle := [name for name, weight in weights.items() if not weight]):
        yield f"Not compared, as unknown or weighted 0: {some(idle, 12)}."
    if len(parts) > 1:
        yield "Each patient is compared on what is known of them, so their distances are on different scales."
    if likeness.lam and not hits.lam:
        yield "λ is 0, since there is no diagnosis to compare."
    if hits.lam and len(hits.rows) and (hits.semantic >= 1).all():
        yield "None of these patients has a diagnosis related to those asked about."


def _explain(parts: list[_Part], order: NDArray[np.int64], most: int) -> list[Explanation]:
    found: dict[int, Explanation] = {}
    start = 0
    for _, cases, queries, hits in parts:
        own = order[:most][(start <= order[:most]) & (order[:most] < start + len(hits.rows))]
        chosen = replace(hits, rows=hits.rows[own - start], member=hits.member[own - start])
        found.update(zip(own.tolist(), cases.explain(queries, chosen), strict=True))
        start += len(hits.rows)
    return [found[at] for at in order[:most].tolist()]


def _names(database: Database, codes: set[str]) -> dict[str, str]:
    with database.snapshot() as session:
        return dict(session.rows("SELECT code, name FROM term WHERE code = ANY (%s)", [[*codes]]))

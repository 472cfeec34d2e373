"""Scored reports as a matrix of phrases, and which of them must stay together."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from nlp.phrases.ngrams import Phrase

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Corpus:
    phrases: NDArray[Any]
    of_paper: Any
    """Reports by phrases: how often each occurs as one of the paper's."""
    present: Any
    """Reports by phrases: 1 where it occurs at all."""
    scores: Integers
    patients: Integers
    groups: Integers
    """Reports of one patient, or with the same phrases, are of one group."""

    @classmethod
    def of(
        cls,
        reports: Sequence[Counter[Phrase]],
        scores: Sequence[int],
        patients: Sequence[Hashable | None],
    ) -> "Corpus":
        """A report with no patient is taken to be of one that has no other, but for its copies."""
        phrases = sorted({phrase for report in reports for phrase, _ in report})
        place = {phrase: at for at, phrase in enumerate(phrases)}
        entries = [
            (row, place[phrase], times * is_papers)
            for row, report in enumerate(reports)
            for (phrase, is_papers), times in report.items()
        ]
        rows, columns, times = np.array(entries, np.int32).reshape(-1, 3).T
        shape = len(reports), len(phrases)
        of_paper = sparse.csr_array((times.astype(np.float32), (rows, columns)), shape)
        of_paper.eliminate_zeros()
        present = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape).sign()

        copies = _numbered([frozenset(report.items()) for report in reports])
        people = _numbered(
            [(copy,) if who is None else who for who, copy in zip(patients, copies, strict=True)]
        )
        links = sparse.coo_array(
            (np.ones(len(people)), (people, len(people) + copies)), (2 * len(people),) * 2
        )
        groups = connected_components(links, directed=False)[1][people]
        return cls(np.array(phrases, object), of_paper, present, np.array(scores), people, groups)

    def vocabulary(self, rows: Integers, min_patients: int) -> Integers:
        """The phrases that so many of these rows' patients have."""
        whose = (np.ones(len(rows)), (self.patients[rows], rows))
        by_patient = sparse.csr_array(whose, (len(self.patients),) * 2) @ self.present
        return np.flatnonzero(
            np.bincount(by_patient.indices, minlength=len(self.phrases)) >= min_patients
        )


def _numbered(things: Sequence[Hashable]) -> Integers:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(thing, len(numbers)) for thing in things], np.int64)

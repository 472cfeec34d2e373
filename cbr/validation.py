"""How often a patient's neighbours have the patient's class, on patients that no fit has seen."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from sklearn import metrics, model_selection

from cbr import frames
from cbr.arrays import Integers
from cbr.casebase import CaseBase
from cbr.errors import CaseBaseError
from cbr.leaks import leaks

Split = tuple[Integers, Integers]
Setting = tuple[float, int]

LAMBDAS = (0.0, 0.25, 0.5, 0.75, 1.0)
KS = (1, 3, 5, 9, 15, 25)
_INNER_FOLDS = 5
# No further inner fold is tried once so many patients have been held out.
_ENOUGH_TO_CHOOSE = 1_000
_LARGEST_K = 200
# Beyond so many patients, a sample tells as much as folds over all of them.
_MOST_FOLDED, _SAMPLED_CASES, _SAMPLED_HELD_OUT = 20_000, 10_000, 2_000


@dataclass(frozen=True)
class Protocol:
    """Folds; or, given `held_out`, a draw of so many patients and of a case base for each repeat."""

    folds: int | None = None
    cases: int | None = None
    held_out: int | None = None
    repeats: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        for name, least in {"folds": 2, "cases": 2, "held_out": 1, "repeats": 1, "seed": 0}.items():
            value = getattr(self, name)
            if value is not None and (not isinstance(value, int) or value < least):
                raise CaseBaseError(f"{name} must be a whole number, at least {least}")
        if self.folds and self.held_out:
            raise CaseBaseError("give either folds or the number held out")
        if self.cases and not self.held_out:
            raise CaseBaseError("with the size of the case base, give the number held out too")

    def __str__(self) -> str:
        sizes = f"{self.cases or 'all other'} cases and {self.held_out} held out"
        repeated = f", {self.repeats} times" * (self.repeats > 1)
        return (sizes if self.held_out else f"{self.folds} folds") + repeated

    def splits(self, classes: Integers, groups: Integers | None) -> Iterator[Split]:
        """Classes keep their shares where they can. A group is never on both sides."""
        units = len(classes) if groups is None else len(np.unique(groups))
        if self.held_out and self.held_out + (self.cases or 2) > len(classes):
            raise CaseBaseError(f"{len(classes)} patients have a label: too few for {self}")
        if units < (self.folds or 2):
            what = "patients" if groups is None else "groups"
            raise CaseBaseError(f"{units} {what} are too few for {self}: ask for fewer folds")
        for repeat in range(self.repeats):
            seed = int(np.random.SeedSequence([self.seed, repeat]).generate_state(1)[0])
            if self.held_out:
                yield self._draw(self.held_out, classes, groups, seed)
                continue
            kind = model_selection.GroupKFold
            if groups is None:
                even = np.unique(classes, return_counts=True)[1].min() >= self.folds
                kind = model_selection.StratifiedKFold if even else model_selection.KFold
            yield from kind(self.folds, shuffle=True, random_state=seed).split(
                classes, classes, groups
            )

    def _draw(self, held_out: int, classes: Integers, groups: Integers | None, seed: int) -> Split:
        random = np.random.default_rng(seed)
        order = random.permutation(len(classes))
        if groups is None:
            return np.sort(order[held_out:][: self.cases]), order[:held_out]
        place = random.permutation(groups.max() + 1)[groups]
        held = place <= np.sort(place)[held_out - 1]
        if held.all():
            raise CaseBaseError("the held-out groups leave no case base; hold out fewer patients")
        return np.sort(order[~held[order]][: self.cases]), np.flatnonzero(held)


@dataclass(frozen=True)
class Validation:
    """`accuracy` is of the λ and k that were chosen inside each case base; `grid` has it for every
    fixed pair, and `lam` and `k` are the best of those. `baseline` always guesses the class that
    is commonest among all the patients."""

    protocol: str
    patients: int
    predictions: int
    accuracy: float
    deviation: float
    balanced_accuracy: float
    baseline: float
    lam: float
    k: int
    confusion: pl.DataFrame
    grid: pl.DataFrame
    warnings: list[str]


def validate(
    frame: Any,
    label: str,
    *,
    groups: str | None = None,
    protocol: Protocol,
    lam: Sequence[float] = LAMBDAS,
    k: Sequence[int] = KS,
    progress: Callable[[int, int], None] | None = None,
    executor: Executor | None = None,
    **fitting: Any,
) -> Validation:
    """`fitting` is passed to `CaseBase.fit`. The column `groups` is no input."""
    if not lam or not k or not all(isinstance(one, int) and 1 <= one <= _LARGEST_K for one in k):
        raise CaseBaseError(
            f"each k must be a whole number from 1 to {_LARGEST_K}, with a λ to try"
        )
    table = frames.as_polars(frame, "frame")
    frames.require_columns(table.columns, [label, *filter(None, [groups])], "frame")
    table = table.filter(frames.texts(table[label]).is_not_null())
    names, classes = np.unique(frames.texts(table[label]).to_numpy(), return_inverse=True)
    if len(names) > max(len(table) / 2, 2):
        raise CaseBaseError(
            f"{label} has {len(names):,} values among {len(table):,} patients: it is no category"
        )
    grouped = None if groups is None else _numbered(frames.texts(table[groups]))
    table = table.drop([groups] if groups and groups != label else [])
    if not protocol.folds and not protocol.held_out:
        sampled = replace(protocol, cases=_SAMPLED_CASES, held_out=_SAMPLED_HELD_OUT)
        protocol = sampled if len(table) > _MOST_FOLDED else replace(protocol, folds=10)
    splits = list(protocol.splits(classes, grouped))
    # The workers take a split each or, if there is only one, share its searches.
    outer, inner = (executor, None) if len(splits) > 1 else (None, executor)
    trial = _Trial(table, classes, label, fitting, sorted(set(lam)), sorted(set(k)), inner)
    results = (outer.map if outer else map)(partial(trial.run, grouped, protocol.seed), splits)

    truths, guesses, scores = [], [], []
    right: Counter[Setting] = Counter()
    for done, ((_, held), (votes, chosen)) in enumerate(zip(splits, results, strict=True), 1):
        right.update({one: int((vote == classes[held]).sum()) for one, vote in votes.items()})
        truths.append(classes[held])
        guesses.append(votes[chosen])
        scores.append(metrics.accuracy_score(truths[-1], guesses[-1]))
        if progress:
            progress(done, len(splits))
    truth, guess = np.concatenate(truths), np.concatenate(guesses)
    matrix = metrics.confusion_matrix(truth, guess, labels=np.arange(len(names)))
    pairs = [(names[a], names[b], matrix[a, b]) for a, b in zip(*np.nonzero(matrix), strict=True)]
    grid = [(*one, count / len(truth)) for one, count in sorted(right.items())]
    return Validation(
        str(protocol),
        len(table),
        len(truth),
        float(metrics.accuracy_score(truth, guess)),
        float(np.std(scores)),
        float(metrics.recall_score(truth, guess, labels=np.unique(truth), average="macro")),
        # Not each case base's commonest: holding out a group makes its class rarer there.
        float((truth == np.bincount(classes).argmax()).mean()),
        *_best(right),
        pl.DataFrame(pairs, ["actual", "predicted", "patients"], orient="row"),
        pl.DataFrame(grid, ["lambda", "k", "accuracy"], orient="row"),
        leaks(table, label, fitting.get("concepts"), fitting.get("negated"), protocol.seed),
    )


@dataclass(frozen=True)
class _Trial:
    table: pl.DataFrame
    classes: Integers
    label: str
    fitting: dict[str, Any]
    lams: list[float]
    ks: list[int]
    executor: Executor | None

    def run(
        self, groups: Integers | None, seed: int, split: Split
    ) -> tuple[dict[Setting, Integers], Setting]:
        votes = self.votes(*split)
        return votes, self.choose(split[0], groups, seed, list(votes))

    def votes(self, known: Integers, held: Integers) -> dict[Setting, Integers]:
        """Each setting's classes for `held`. A tie goes to the class of the nearest neighbour."""
        if len(np.unique(self.classes[known])) == 1:
            return dict.fromkeys(product(self.lams, self.ks), self.classes[known[0]] + 0 * held)
        cases = CaseBase.fit(self.table[known], self.label, **self.fitting)
        queries, _ = cases.encode(self.table[held])
        votes = {}
        for lam in dict.fromkeys(map(cases.usable_lambda, self.lams)):
            hits = cases.nearest(queries, self.ks[-1], lam, executor=self.executor)
            near = self.classes[known][hits.rows]
            alike = near[:, :, None] == near[:, None, :]
            for k in self.ks:
                winner = alike[:, :k, :k].sum(axis=2).argmax(axis=1)
                votes[lam, k] = near[np.arange(len(near)), winner]
        return votes

    def choose(
        self, known: Integers, groups: Integers | None, seed: int, settings: list[Setting]
    ) -> Setting:
        """By cross-validation within the case base."""
        own = None if groups is None else groups[known]
        folds = min(_INNER_FOLDS, len(known) if own is None else len(np.unique(own)))
        right, tried = Counter(dict.fromkeys(settings, 0)), 0
        if len(settings) > 1 and folds > 1:
            for inner, held in Protocol(folds, seed=seed).splits(self.classes[known], own):
                votes = self.votes(known[inner], known[held])
                for one in right.keys() & votes.keys():
                    right[one] += int((votes[one] == self.classes[known[held]]).sum())
                if (tried := tried + len(held)) >= _ENOUGH_TO_CHOOSE:
                    break
        return _best(right)


def _best(right: Counter[Setting]) -> Setting:
    """Of equals, the larger k, and then the λ nearest the middle."""
    return max(right, key=lambda one: (right[one], one[1], -abs(one[0] - 0.5), -one[0]))


def _numbered(groups: pl.Series) -> Integers:
    """A patient with no group is one of their own."""
    ranks = groups.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    return np.where(ranks > 0, ranks, len(ranks) + 1 + np.arange(len(ranks)))

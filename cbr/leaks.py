"""Finds inputs that all but define the label, which makes any accuracy on it meaningless."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from cbr import frames
from cbr.arrays import Floats
from cbr.axes import NominalAxis

_MOST_PATIENTS, _FEWEST_PATIENTS, _MOST_CONCEPTS, _MOST_CLASSES = 5000, 20, 300, 20
_DEFINED = 0.97


def leaks(
    table: pl.DataFrame, label: str, concepts: str | None, negated: str | None, seed: int
) -> list[str]:
    """Each input is tried alone, and then a rule of a few questions for each class."""
    table = table.sample(min(len(table), _MOST_PATIENTS), shuffle=True, seed=seed)
    if len(table) < _FEWEST_PATIENTS:
        return []
    classes = frames.texts(table[label]).to_numpy()
    attributes = dict(_attributes(table.drop(filter(None, (label, concepts, negated)))))
    alone = [name for name, values in attributes.items() if _defines(values[:, None], classes)]
    if alone:
        return [_warning(alone, f"the label {label}")]
    inputs = attributes | dict(_concepts(table, concepts, negated))
    matrix, warnings = np.column_stack(list(inputs.values())), []
    names, sizes = np.unique(classes, return_counts=True)
    for at in np.argsort(-sizes, kind="stable")[: 1 if len(names) == 2 else _MOST_CLASSES]:
        members = classes == names[at]
        if min(sizes[at], len(table) - sizes[at]) >= 10 and _defines(matrix, members, max_depth=4):
            tree = DecisionTreeClassifier(max_depth=4, random_state=0).fit(matrix, members)
            used = [
                n for n, part in zip(inputs, tree.feature_importances_, strict=True) if part > 0.02
            ]
            warnings.append(_warning(used, f"whether {label} is {names[at]}"))
    return warnings


def _warning(inputs: list[str], what: str) -> str:
    return (
        f"{' and '.join(inputs)} all but define{'s' * (len(inputs) == 1)} {what}. "
        "If the label was made from that, leave it out: the accuracy proves little."
    )


def _defines(inputs: Floats, classes: Any, max_depth: int | None = None) -> bool:
    """Patients of a class that is too small to be learnt are not held against it."""
    _, classes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    learnable = np.flatnonzero(sizes >= 5)
    if len(learnable) < 2:
        return False
    kept = np.isin(classes, learnable)
    tree = DecisionTreeClassifier(max_depth=max_depth, random_state=0)
    guess = cross_val_predict(tree, inputs[kept], classes[kept], cv=KFold(5))
    return bool(f1_score(classes[kept], guess, average="macro") >= _DEFINED)


def _attributes(table: pl.DataFrame) -> Iterator[tuple[str, Floats]]:
    for column in table:
        if frames.is_continuous(column):
            yield column.name, frames.numbers(column).clip(-1e30, 1e30)
        else:
            yield column.name, NominalAxis.fit(column).positions(column)


def _concepts(
    table: pl.DataFrame, concepts: str | None, negated: str | None
) -> Iterator[tuple[str, Floats]]:
    rows, places, codes, asserted = frames.mentions(table, concepts, negated)
    signed = 2 * places + (np.arange(len(places)) >= asserted)
    for one in np.argsort(-np.bincount(signed), kind="stable")[:_MOST_CONCEPTS]:
        holders = np.bincount(rows[signed == one], minlength=len(table)) > 0
        yield "no " * (one % 2) + codes[one // 2], holders.astype(np.float64)

"""Trains on scored reports, and says by cross-validation how well that went."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.model_selection import StratifiedGroupKFold

from nlp.errors import ReportError
from nlp.phrases.corpus import Corpus, Integers
from nlp.phrases.fitting import INNER_FOLDS, Floats, fit
from nlp.phrases.model import Model, unlike

FEWEST_PATIENTS = 5
MOST_SEPARATING = 4
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Separating:
    """A phrase, and the share of the reports of two neighbouring classes that have it."""

    lower: int
    higher: int
    phrase: str
    share_of_lower: float
    share_of_higher: float


@dataclass(frozen=True)
class Training:
    model: Model
    """Fitted on all the reports."""
    reports: int
    groups: int
    folds: int
    scores: dict[str, dict[str, Any]]
    """For "tree" and "calibrated", of predictions made while each report was held out."""
    separating: list[Separating]


def train(
    corpus: Corpus,
    language: str,
    folds: int = 10,
    min_patients: int = 10,
    seed: int = 0,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Training:
    classes, groups = np.unique(corpus.scores), len(np.unique(corpus.groups))
    if folds < 2 or min_patients < FEWEST_PATIENTS:
        raise ReportError(
            f"there must be 2 folds or more, and a phrase needs {FEWEST_PATIENTS} patients or more"
        )
    if len(classes) < 2:
        raise ReportError("training needs reports of at least two different scores")
    if groups < max(folds, 2 * INNER_FOLDS + 2) or np.bincount(corpus.scores).max() < folds:
        raise ReportError(
            f"{len(corpus.scores):,} reports in {groups:,} groups are too few for {folds} folds; "
            "a patient's reports, and those with the same findings, are one group"
        )
    held_out = {
        name: np.zeros((len(corpus.scores), len(classes))) for name in ("tree", "calibrated")
    }
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
        splits = list(splitter.split(corpus.scores, corpus.scores, corpus.groups))
    for done, (inside, outside) in enumerate(splits):
        progress(done, folds + 1)
        if len(outside):
            for name, found in (
                fit(corpus, inside, min_patients, seed).probabilities(outside).items()
            ):
                held_out[name][outside] = found
    whole = fit(corpus, np.arange(len(corpus.scores)), min_patients, seed)
    scores = {name: _scored(corpus.scores, classes, found) for name, found in held_out.items()}
    model = whole.model(language, min_patients)
    return Training(
        model, len(corpus.scores), groups, folds, scores, _separating(corpus, whole.columns)
    )


def _scored(truth: Integers, classes: Integers, chances: Floats) -> dict[str, Any]:
    guess, sure = classes[chances.argmax(axis=1)], chances.max(axis=1)
    precision, recall, _, reports = metrics.precision_recall_fscore_support(
        truth, guess, labels=classes, zero_division=np.nan
    )
    auc = [metrics.roc_auc_score(truth == one, chances[:, at]) for at, one in enumerate(classes)]
    bins = np.minimum(sure * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    columns = {
        "class": classes,
        "reports": reports,
        "precision": precision,
        "recall": recall,
        "auc": auc,
    }
    return {
        "auc": float(np.mean(auc)),
        "accuracy": float((guess == truth).mean()),
        "calibration_error": float(
            np.abs(np.bincount(bins, sure - (guess == truth))).sum() / len(truth)
        ),
        "classes": [
            {name: np.asarray(values)[at].item() for name, values in columns.items()}
            for at in range(len(classes))
        ],
        "confusion": metrics.confusion_matrix(truth, guess, labels=classes).tolist(),
    }


def _separating(corpus: Corpus, columns: Integers) -> list[Separating]:
    """For each step from one class to the next, the paper's phrases whose share differs most."""
    has, phrases = corpus.of_paper[:, columns].sign(), corpus.phrases[columns]
    found = []
    for lower, higher in pairwise(np.unique(corpus.scores).tolist()):
        low, high = (has[corpus.scores == one].mean(axis=0) for one in (lower, higher))
        for gap in (high - low, low - high):
            place = {phrases[at]: at for at in np.argsort(-gap, kind="stable")[:200] if gap[at] > 0}
            found += [
                Separating(
                    lower, higher, phrase, float(low[place[phrase]]), float(high[place[phrase]])
                )
                for phrase in unlike(list(place), MOST_SEPARATING)
            ]
    return found

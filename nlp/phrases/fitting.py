"""The two classifiers, fitted on some of a corpus's reports."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.tree import DecisionTreeClassifier

from nlp.errors import ReportError
from nlp.phrases.corpus import Corpus, Integers
from nlp.phrases.model import Model, Node

Floats = NDArray[np.float64]

MOST_LEAVES = 24
# In Gini impurity, over all reports. It keeps the tree from growing twigs.
LEAST_GAIN = 0.002
PENALTY = 10.0
INNER_FOLDS = 3
# The log odds of a class that the training rows lack.
UNSEEN = -30.0


@dataclass(frozen=True)
class Fitted:
    corpus: Corpus
    rows: Integers
    columns: Integers
    tree: Any
    # A row a class, with the intercept first.
    weights: Floats

    def probabilities(self, rows: Integers) -> dict[str, Floats]:
        """By each classifier, with a column for every class of the corpus."""
        classes = np.unique(self.corpus.scores)
        by_tree = np.zeros((len(rows), len(classes)))
        own = classes.searchsorted(self.tree.classes_)
        by_tree[:, own] = self.tree.predict_proba(self.corpus.of_paper[rows][:, self.columns])
        odds = _odds(self.weights, self.corpus.present[rows][:, self.columns])
        return {"tree": by_tree, "calibrated": softmax(odds, axis=1)}

    def model(self, language: Any, min_patients: int) -> Model:
        corpus, tree = self.corpus, self.tree.tree_
        phrases, classes = corpus.phrases[self.columns], np.unique(corpus.scores)
        reached = self.tree.decision_path(corpus.of_paper[self.rows][:, self.columns])
        counts = reached.T @ (corpus.scores[self.rows, None] == classes).astype(int)
        nodes = []
        for at in range(tree.node_count):
            node = Node(
                counts=counts[at].tolist(), score=self.tree.classes_[tree.value[at].argmax()]
            )
            if tree.children_left[at] >= 0:
                node.phrase, node.times = (
                    phrases[tree.feature[at]],
                    math.floor(tree.threshold[at]) + 1,
                )
                node.no, node.yes = int(tree.children_left[at]), int(tree.children_right[at])
            nodes.append(node)
        intercepts, *weights = self.weights.T.round(5).tolist()
        return Model(
            format=1,
            language=language,
            classes=classes.tolist(),
            min_patients=min_patients,
            tree=nodes,
            intercepts=intercepts,
            weights=dict(zip(phrases, weights, strict=True)),
        )


def fit(corpus: Corpus, rows: Integers, min_patients: int, seed: int) -> Fitted:
    """Nothing is learnt from other rows: not the vocabulary, and not the calibration."""
    columns = corpus.vocabulary(rows, min_patients)
    if not len(columns):
        raise ReportError(
            f"no phrase is in the reports of {min_patients} patients: more reports are needed, "
            "or another language"
        )
    tree = DecisionTreeClassifier(
        class_weight="balanced",
        max_leaf_nodes=MOST_LEAVES,
        min_samples_leaf=min_patients,
        min_impurity_decrease=LEAST_GAIN,
        random_state=seed,
    ).fit(corpus.of_paper[rows][:, columns], corpus.scores[rows])

    classes, groups = np.unique(corpus.scores), corpus.groups[rows]
    present, truth = corpus.present[rows][:, columns], classes.searchsorted(corpus.scores[rows])
    held_out = np.zeros((len(rows), len(classes)))
    for inside, outside in GroupKFold(INNER_FOLDS).split(rows, groups=groups):
        held_out[outside] = _odds(
            _logistic(present[inside], truth[inside], len(classes)), present[outside]
        )
    weights = _logistic(present, truth, len(classes)) * _sharpness(held_out, truth)
    return Fitted(corpus, rows, columns, tree, weights)


def _logistic(present: Any, truth: Integers, classes: int) -> Floats:
    weights = np.zeros((classes, 1 + present.shape[1]))
    weights[:, 0] = UNSEEN
    if len(seen := np.unique(truth)) == 1:
        weights[seen, 0] = 0
        return weights
    fitted = LogisticRegression(C=1 / PENALTY, tol=1e-3, max_iter=1000).fit(present, truth)
    own = np.column_stack([fitted.intercept_, fitted.coef_])
    weights[seen] = own if len(seen) > 2 else np.vstack([-own, own]) / 2
    return weights


def _odds(weights: Floats, present: Any) -> Floats:
    return np.asarray(present @ weights[:, 1:].T + weights[:, 0])


def _sharpness(odds: Floats, truth: Integers) -> float:
    """Temperature scaling: the factor on held-out log odds that makes their classes likeliest."""
    known = odds[np.arange(len(truth)), truth] > UNSEEN

    def loss(factor: float) -> float:
        return float(
            -log_softmax(factor * odds[known], axis=1)[np.arange(known.sum()), truth[known]].sum()
        )

    return float(minimize_scalar(loss, bounds=(0.1, 4), method="bounded").x)

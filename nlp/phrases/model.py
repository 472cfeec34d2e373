"""A trained model as plain data, and its predictions."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError, model_validator

from nlp.errors import ReportError
from nlp.phrases.ngrams import Phrase

MOST_EVIDENCE = 3
# Findings disagree with a stated score if they imply another, and give it less chance than this.
UNLIKELY = 0.2
# Of a report's phrases. With fewer, it is in another language or about something else.
LEAST_KNOWN = 0.1


class _Data(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Node(_Data):
    """Of the tree. A report goes to `yes` if it has `phrase` at least `times` times."""

    counts: list[NonNegativeInt]
    """The training reports of each class that came here."""
    score: int
    phrase: str | None = None
    times: int = 1
    no: int = 0
    yes: int = 0

    @property
    def question(self) -> str:
        return f'"{self.phrase}"' + (f" {self.times} times or more" if self.times > 1 else "")


@dataclass(frozen=True)
class Prediction:
    score: int
    probabilities: dict[int, float]
    evidence: list[str]
    """The report's phrases that speak most for the score."""
    tree_score: int
    path: list[str]

    @property
    def probability(self) -> float:
        return self.probabilities[self.score]

    def disagrees_with(self, stated: int) -> bool:
        return stated != self.score and self.probabilities.get(stated, 1.0) < UNLIKELY


class Model(_Data):
    format: Literal[1]
    language: Literal["en", "it", "zh"]
    classes: list[int]
    min_patients: int
    """Every phrase here was seen in at least so many."""
    tree: list[Node]
    intercepts: list[float]
    weights: dict[str, list[float]]
    """Of the calibrated model: what each phrase adds to each class's log odds."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        rows: list[Sequence[float]] = [self.intercepts, *self.weights.values()]
        rows += [node.counts for node in self.tree]
        if not self.classes or not self.tree or any(len(row) != len(self.classes) for row in rows):
            raise ValueError("it needs a tree, and one number for each class in every row")
        for at, node in enumerate(self.tree):
            if node.phrase and not (
                at < node.no < len(self.tree) and at < node.yes < len(self.tree)
            ):
                raise ValueError("a branch must lead to a later node")
        return self

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            return cls.model_validate_json(Path(path).read_bytes())
        except OSError as error:
            raise ReportError(f"cannot read the model {path}: {error.strerror}") from None
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"][:1])) or "the file"
            raise ReportError(f"{path} is not a saved model ({where}: {first['msg']})") from None

    def predict(self, phrases: Mapping[Phrase, int]) -> Prediction | None:
        """None for a report of which the model knows too little, or nothing that tells."""
        known = sorted({phrase for phrase, _ in phrases if phrase in self.weights})
        if not known or len(known) < LEAST_KNOWN * len({phrase for phrase, _ in phrases}):
            return None
        weights = np.array([self.weights[phrase] for phrase in known])
        odds = np.array(self.intercepts) + weights.sum(axis=0)
        chances = np.exp(odds - odds.max())
        best, second = np.argsort(-odds, kind="stable")[[0, min(1, len(odds) - 1)]]
        support = weights[:, best] - weights[:, second]
        ranked = [known[at] for at in np.argsort(-support, kind="stable") if support[at] > 0]
        if not ranked:
            return None

        node, path = self.tree[0], []
        while node.phrase:
            has = phrases.get((node.phrase, True), 0) >= node.times
            path.append(f"{'has' if has else 'lacks'} {node.question}")
            node = self.tree[node.yes if has else node.no]
        probabilities = dict(zip(self.classes, (chances / chances.sum()).tolist(), strict=True))
        return Prediction(
            self.classes[best], probabilities, unlike(ranked, MOST_EVIDENCE), node.score, path
        )


def unlike(phrases: Sequence[str], most: int) -> list[str]:
    """The first so many that share at most one word in three with each one taken before."""
    taken: list[str] = []
    for phrase in phrases:
        words = set(phrase.split())
        if all(
            3 * len(words & set(other.split())) <= min(len(words), len(other.split()))
            for other in taken
        ):
            taken.append(phrase)
        if len(taken) == most:
            break
    return taken

"""Read reports: one, many, or a single span's assertion."""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor

from spacy.language import Language

from nlp import pipeline, rules
from nlp.errors import ReportError
from nlp.negation import scopes
from nlp.report import MAX_CHARACTERS, Assertion, Report

# About a tenth of a second of work: enough to hide the cost of sending it to another process.
_BATCH_CHARACTERS = 200_000
# spaCy remembers every word it has seen. Starting afresh past this many keeps memory flat.
_VOCABULARY_LIMIT = 100_000


class _Pipelines(threading.local):
    """One pipeline a language and a thread, since reading adds to its vocabulary."""

    def __init__(self) -> None:
        self._built: dict[str, Language] = {}

    def get(self, language: str) -> Language:
        if language not in self._built or len(self._built[language].vocab) > _VOCABULARY_LIMIT:
            self._built[language] = pipeline.build(language)
        return self._built[language]


_pipelines = _Pipelines()


def extract(text: str, language: str = "en") -> Report:
    """Everything that one report states."""
    rules.check_language(language)
    _check_text(text, "the report")
    report: Report = _pipelines.get(language)(text)._.report
    return report


def extract_many(
    texts: Iterable[str], language: str = "en", executor: Executor | None = None
) -> list[Report]:
    """A report for each text, in order. An executor shares the work and changes no result."""
    rules.check_language(language)
    if isinstance(texts, str):
        raise ReportError("expected several reports but got one string; put it in a list")
    if executor is None:
        return [report for batch in _batches(texts) for report in _extract_batch(batch, language)]
    # Every text is checked before any is sent, so that an error leaves no work running.
    batches = list(_batches(texts))
    futures = [executor.submit(_extract_batch, batch, language) for batch in batches]
    return [report for future in futures for report in future.result()]


def assertion(text: str, start: int, end: int, language: str = "en") -> Assertion:
    """Whether the report asserts, denies or doubts what `text[start:end]` names."""
    rules.check_language(language)
    _check_text(text, "the report")
    if not 0 <= start < end <= len(text):
        raise ReportError(
            f"the span {start} to {end} is empty or outside a text of {len(text):,} characters"
        )
    return scopes(language).assertion(text, start, end)


def _check_text(text: object, name: str) -> None:
    if not isinstance(text, str):
        raise ReportError(f"{name} must be text, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise ReportError(
            f"{name} has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}; "
            "if it holds several reports, split it"
        )


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for number, text in enumerate(texts, 1):
        _check_text(text, f"report {number}")
        batch.append(text)
        characters += len(text)
        if characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _extract_batch(texts: list[str], language: str) -> list[Report]:
    return [extract(text, language) for text in texts]

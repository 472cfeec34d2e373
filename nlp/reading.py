"""Read reports: one, many, or a single span's assertion."""

import datetime
import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any, TypeVar

from spacy.language import Language

from nlp import pipeline
from nlp.case import Case, case_from
from nlp.errors import ReportError
from nlp.negation import scopes
from nlp.report import MAX_CHARACTERS, Assertion, Report
from nlp.rules import Folder, Stamp, check_language, fingerprint, load, stamp
from nlp.sheet import sheet_of
from nlp.terms import Names, Terms, matcher

Contexts = Iterable[Mapping[str, Any] | None]
_Batch = list[tuple[str, Case]]
Result = TypeVar("Result")

# A fifth of a second of work or less: enough to hide the cost of sending it to another process.
_BATCH_CHARACTERS = 200_000
_BATCH_REPORTS = 150
_BATCHES_A_WORKER = 4
# spaCy remembers every word it has seen. Starting afresh past this many keeps memory flat.
_VOCABULARY_LIMIT = 100_000


class _Pipelines(threading.local):
    """One pipeline a language and a thread, since reading adds to its vocabulary."""

    def __init__(self) -> None:
        self._built: dict[tuple[str, bool], tuple[Stamp, Language]] = {}

    def get(self, language: str, folder: Folder = None) -> Language:
        key, current = (language, folder is None), stamp(folder)
        built_from, nlp = self._built.get(key, (None, None))
        if nlp is None or built_from != current or len(nlp.vocab) > _VOCABULARY_LIMIT:
            nlp = pipeline.build(language, folder)
            self._built[key] = (current, nlp)
        return nlp


_pipelines = _Pipelines()
# The matcher that this process was last sent, by its digest.
_received: dict[str, Terms] = {}


def extract(
    text: str,
    language: str = "en",
    *,
    age: float | None = None,
    site: str | None = None,
    edition: int | str | None = None,
    date: datetime.date | str | None = None,
    terms: Names | Terms | None = None,
    rules: Folder = None,
) -> Report:
    """Everything that one report states, and the stage that follows from it.

    `age`, `site`, `edition` and `date` help to derive a stage. `terms` maps the codes to look
    for to their names. `rules` is a folder that extends the built-in rules.
    """
    check_language(language)
    _check_text(text, "the report")
    case = case_from({"age": age, "site": site, "edition": edition, "date": date})
    return _read(_itself, [(text, case)], language, matcher(terms), rules)[0]


def extract_many(
    texts: Iterable[str],
    language: str = "en",
    executor: Executor | None = None,
    *,
    contexts: Contexts | None = None,
    terms: Names | Terms | None = None,
    rules: Folder = None,
) -> list[Report]:
    """A report for each text, in order. An executor shares the work and changes no result.

    `contexts` has a mapping of age, site, edition and date for each text.
    """
    return list(
        extract_each(texts, language, executor, contexts=contexts, terms=terms, rules=rules)
    )


def extract_each(
    texts: Iterable[str],
    language: str = "en",
    executor: Executor | None = None,
    *,
    contexts: Contexts | None = None,
    terms: Names | Terms | None = None,
    rules: Folder = None,
) -> Iterator[Report]:
    """As `extract_many`, but lazily: only a few batches of texts and reports are held at once."""
    return map_reports(_itself, texts, language, executor, contexts, terms, rules)


def map_reports(
    then: Callable[[str, Report], Result],
    texts: Iterable[str],
    language: str = "en",
    executor: Executor | None = None,
    contexts: Contexts | None = None,
    terms: Names | Terms | None = None,
    rules: Folder = None,
) -> Iterator[Result]:
    """What `then` makes of each text and its report. It runs in the workers, so must be picklable."""
    load(language, rules)
    if isinstance(texts, str):
        raise ReportError("expected several reports but got one string; put it in a list")
    folder = None if rules is None else Path(rules).absolute()
    return _map(then, _batches(texts, contexts), language, executor, matcher(terms), folder)


def assertion(
    text: str, start: int, end: int, language: str = "en", *, rules: Folder = None
) -> Assertion:
    """Whether the report asserts, denies or doubts what `text[start:end]` names."""
    book = load(language, rules)
    _check_text(text, "the report")
    if not 0 <= start < end <= len(text):
        raise ReportError(
            f"the span {start} to {end} is empty or outside a text of {len(text):,} characters"
        )
    return scopes(book).assertion(text, start, end)


def _check_text(text: object, name: str) -> None:
    if not isinstance(text, str):
        raise ReportError(f"{name} must be text, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise ReportError(
            f"{name} has {len(text):,} characters and the limit is {MAX_CHARACTERS:,}; "
            "if it holds several reports, split it"
        )


def _batches(texts: Iterable[str], contexts: Contexts | None) -> Iterator[_Batch]:
    remaining: Iterator[Any] = repeat(None) if contexts is None else iter(contexts)
    batch: _Batch = []
    characters = 0
    for number, text in enumerate(texts, 1):
        _check_text(text, f"report {number}")
        if (context := next(remaining, ...)) is ...:
            raise ReportError("there are fewer contexts than reports; give one for each")
        try:
            batch.append((text, case_from(context)))
        except ReportError as error:
            raise ReportError(f"report {number}: {error}") from None
        characters += len(text)
        if characters >= _BATCH_CHARACTERS or len(batch) >= _BATCH_REPORTS:
            yield batch
            batch, characters = [], 0
    if contexts is not None and next(remaining, ...) is not ...:
        raise ReportError("there are more contexts than reports; give one for each")
    if batch:
        yield batch


def _itself(text: str, report: Report) -> Report:
    return report


def _read(
    then: Callable[[str, Report], Result],
    batch: _Batch,
    language: str,
    terms: Terms | None,
    folder: Folder,
) -> list[Result]:
    nlp = _pipelines.get(language, folder)
    results = []
    for text, case in batch:
        doc = nlp.make_doc(text)
        sheet = sheet_of(doc)
        sheet.case, sheet.terms = case, terms
        results.append(then(text, nlp(doc)._.report))
    return results


def _map(
    then: Callable[[str, Report], Result],
    batches: Iterator[_Batch],
    language: str,
    executor: Any,
    terms: Terms | None,
    folder: Folder,
) -> Iterator[Result]:
    """An executor may have a `start_up`: how many more characters make it worth starting."""
    first = []
    while getattr(executor, "start_up", 0) > 0:
        if (batch := next(batches, None)) is None:
            executor = None
        else:
            first.append(batch)
            executor.start_up -= sum(len(text) for text, _ in batch)
    if executor is None:
        for batch in chain(first, batches):
            yield from _read(then, batch, language, terms, folder)
        return
    digest, payload = terms.packed if terms else (None, None)
    work = partial(_work, then, language, folder, folder and fingerprint(folder), digest)
    yield from _share(executor, work, chain(first, batches), payload)


def _share(
    executor: Executor,
    work: Callable[[_Batch, bytes | None], list[Result] | None],
    batches: Iterator[_Batch],
    payload: bytes | None,
) -> Iterator[Result]:
    """A matcher can be tens of megabytes, so it is sent only after a worker says it lacks it."""
    width = getattr(executor, "width", os.cpu_count() or 1)
    waiting: deque[tuple[_Batch, Future[list[Result] | None]]] = deque()

    def oldest() -> list[Result]:
        batch, future = waiting.popleft()
        results = future.result()
        if results is None:
            results = executor.submit(work, batch, payload).result()
        return results or []

    try:
        for number, batch in enumerate(batches):
            # The first batches go one to each worker, which cannot have the matcher yet.
            sent = payload if number < width else None
            waiting.append((batch, executor.submit(work, batch, sent)))
            if len(waiting) >= _BATCHES_A_WORKER * width:
                yield from oldest()
        while waiting:
            yield from oldest()
    finally:
        for _, future in waiting:
            future.cancel()


def _work(
    then: Callable[[str, Report], Result],
    language: str,
    folder: Folder,
    rules: object,
    digest: str | None,
    batch: _Batch,
    payload: bytes | None,
) -> list[Result] | None:
    if folder and fingerprint(folder) != rules:
        raise ReportError(f"a worker has other rules in {folder}; give every machine the same")
    terms = None
    if digest is not None and (terms := _received.get(digest)) is None:
        if payload is None:
            return None
        _received.clear()
        terms = _received[digest] = pickle.loads(payload)
    return _read(then, batch, language, terms, folder)

"""The spaCy pipeline: which components run, and in what order."""

import spacy
from spacy.language import Language

from nlp import rules, tokenizer  # noqa: F401 (importing registers the tokenizer)
from nlp.components import (
    answers,
    bilateral,
    context,
    derive,
    extent,
    flow,
    gland,
    gleason,
    grade,
    histology,
    invasion,
    lesions,
    margins,
    nodes,
    options,
    organs,
    pirads,
    receptors,
    relatives,
    report,
    sections,
    site,
    size,
    spread,
    stage,
    terms,
    tnm,
)
from nlp.report import MAX_CHARACTERS

_COMPONENTS = (
    *(flow, sections, relatives, site),
    *(tnm, stage, size, pirads, gleason, grade, context),
    *(histology, receptors, nodes, extent, margins, invasion, terms, options),
    *(gland, spread, lesions, organs, bilateral, answers, derive, report),
)


def build(language: str = "en", folder: rules.Folder = None) -> Language:
    """A pipeline that sets `doc._.report`, and `doc.spans["findings"]` for spaCy's tools."""
    rules.check_language(language)
    nlp = spacy.blank(
        language, config={"nlp": {"tokenizer": {"@tokenizers": "oncochart.Tokenizer.v1"}}}
    )
    nlp.max_length = MAX_CHARACTERS
    if folder is not None:
        nlp.meta["oncochart_rules"] = str(folder)
    for component in _COMPONENTS:
        nlp.add_pipe(component.NAME)
    return nlp

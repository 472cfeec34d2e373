"""The spaCy pipeline: which components run, and in what order."""

import spacy
from spacy.language import Language

from nlp import rules, tokenizer  # noqa: F401 (importing registers the tokenizer)
from nlp.components import answers, context, options, pirads, sections, size, stage, tnm
from nlp.report import MAX_CHARACTERS

_COMPONENTS = (sections, tnm, stage, size, pirads, context, options, answers)


def build(language: str = "en") -> Language:
    """A pipeline that sets `doc._.report`, and `doc.spans["findings"]` for spaCy's tools."""
    rules.check_language(language)
    nlp = spacy.blank(
        language, config={"nlp": {"tokenizer": {"@tokenizers": "oncochart.Tokenizer.v1"}}}
    )
    nlp.max_length = MAX_CHARACTERS
    for component in _COMPONENTS:
        nlp.add_pipe(component.NAME)
    return nlp

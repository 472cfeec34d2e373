"""A tokenizer whose time is linear in the text.

spaCy's own strips affixes one at a time, which is quadratic on a long run of punctuation.
"""

import re
from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import registry

from nlp.sheet import KEY, Sheet

# A word, a number, a run of white space or any one character (so each Chinese character).
_TOKEN = re.compile(r"([A-Za-zÀ-ÖØ-öø-ÿ]+|\d+|\s+|.)( ?)")
# Badly decoded text holds lone surrogates, which spaCy cannot store.
_SURROGATE = re.compile("[\ud800-\udfff]")


@registry.tokenizers("oncochart.Tokenizer.v1")
def create_tokenizer() -> Callable[[Language], Callable[[str], Doc]]:
    def bind(nlp: Language) -> Callable[[str], Doc]:
        def tokenize(text: str) -> Doc:
            tokens = _TOKEN.findall(_SURROGATE.sub("\ufffd", text))
            words = [word for word, _ in tokens]
            doc = Doc(nlp.vocab, words=words, spaces=[space == " " for _, space in tokens])
            # Doc.text would rebuild the string token by token.
            doc.user_data[KEY] = Sheet(text)
            return doc

        return tokenize

    return bind

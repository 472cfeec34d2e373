"""Mark the passages that are about a relative, so that they answer nothing for the patient."""

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Lexicon
from nlp.sheet import before_first, rules_of, sheet_of

NAME = "oncochart_relatives"

_REACH = 150
_GAP = " ,("


@Language.factory(NAME)
class Relatives:
    """A relative's passage runs to the end of the clause, or until the patient is named again.

    A cue such as "in her mother" instead claims the mention that it follows.
    """

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._cues = Lexicon(book, "terms.relative_after", "terms.relative")
        self._stop = book.clause_end(r"\n", book.words("terms.patient"))

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        for hit in self._cues.find(sheet.flow):
            if hit.key == "relative_after":
                lead = sheet.before(hit.start, 10)
                sheet.relatives_ends.add(hit.start - len(lead) + len(lead.rstrip(_GAP)))
            else:
                passage = before_first(self._stop, sheet.flow[hit.end : hit.end + _REACH])
                sheet.relatives_passages.append((hit.start, hit.end + len(passage)))
        return doc

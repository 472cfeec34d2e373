"""One spelling for characters that look alike."""

import re
import unicodedata
from functools import cache

_NOT_PLAIN = re.compile(r"[^\n -~]")
_LOOK_ALIKES = {
    **dict.fromkeys("‐‑‒–—−\xad", "-"),
    **dict.fromkeys("\f\v\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\t\r\u200b\ufeff", " "),
    **dict.fromkeys("‘’", "'"),
    "×": "x",
}


@cache
def _plain_character(character: str) -> str:
    if character in _LOOK_ALIKES:
        return _LOOK_ALIKES[character]
    parts = [c for c in unicodedata.normalize("NFKD", character) if not unicodedata.combining(c)]
    return parts[0] if len(parts) == 1 and parts[0].isascii() else character


def plain(text: str) -> str:
    """The text without accents, full-width forms and odd spaces, with every offset kept."""
    return _NOT_PLAIN.sub(lambda match: _plain_character(match[0]), text)

import re

import pytest

from nlp import rules
from nlp.lexicon import Lexicon

TEXT = "grandmother, mother, father; no. 2 #2 number 2 abab ab c ac bc 5th"


@pytest.mark.parametrize(
    "entry",
    [
        "(?:grand)?(?:mother|father)",
        r"(?:number|no\.|#) ?2",
        "(?:ab){2}",
        "(?:ab)+",
        "(?:a|b?)c",
        "(?:a|b)c|5th",
        "5?th",
    ],
)
def test_the_fast_scan_finds_what_the_plain_pattern_does(tmp_path, entry):
    (tmp_path / "en.toml").write_text(f"[site]\nC99 = ['{entry}']\n")
    book = rules.load("en", str(tmp_path))
    plain = re.finditer("(?<![a-z])" + book.words("site.C99"), TEXT)
    expected = [match.span() for match in plain]
    assert expected
    assert [(hit.start, hit.end) for hit in Lexicon(book, "site.C99").find(TEXT)] == expected

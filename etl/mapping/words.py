"""The spellings that are understood with no `map`, for fields whose values are fixed."""

from collections.abc import Mapping

Words = Mapping[str, str]


def _words(**spellings: str) -> Words:
    return {
        spelling: meaning for meaning, listed in spellings.items() for spelling in listed.split("|")
    }


# These mean "no value" in any column but an id or a code: NA is also sodium.
MISSING = ["na", "n/a", "n.a.", "#n/a", "null", "nan", "\\n", "?", ".", "unknown", "not available"]

YES_NO = _words(
    yes="yes|y|true|t|1|1.0|x|si|sì|present|positive",
    no="no|n|false|f|0|0.0|absent|negative|none",
)
ASSERTION = _words(
    asserted="asserted|confirmed|present|final|yes|y|true",
    negated="negated|excluded|ruled out|refuted|absent|no|n|false",
    uncertain="uncertain|suspected|possible|probable|provisional|differential|unconfirmed|rule out",
)
CONSENT = _words(
    yes="yes|y|true|t|1|si|sì|given|granted|consented|signed|active",
    no="no|n|false|f|0|refused|declined|withdrawn|revoked|denied|rejected",
)
DELETED = _words(
    yes="yes|y|true|t|1|d|del|delete|deleted|cancelled|canceled",
    no="no|n|false|f|0|i|u|a|insert|update|upsert|add|new|active",
)
SEX = _words(F="f|female|woman|femmina", M="m|male|man|maschio", O="o|other", U="u")
VITAL_STATUS = _words(alive="alive|living|vivo", dead="dead|deceased|died|expired|deceduto")
VISIT_TYPE = _words(I="i|inpatient", O="o|outpatient|ambulatory", E="e|emergency")
FLAG = _words(H="h|high|hh", L="l|low|ll", A="a|abnormal|aa", N="n|normal")
SIDE = _words(left="left|l|sinistra|sx", right="right|r|destra|dx", bilateral="bilateral|both")
EPISODE = _words(primary="primary", recurrence="recurrence|recurrent|relapse")
LEVEL = _words(sample="sample", portion="portion", analyte="analyte", aliquot="aliquot")
AVAILABILITY = _words(
    available="available|in stock|stored",
    shipped="shipped|sent|distributed",
    exhausted="exhausted|depleted|used up|consumed|destroyed|discarded",
)
CONCEPT_TYPE = _words(
    event="event|assertion",
    number="number|numeric|integer|float|posinteger|posfloat",
    text="text|string",
    blob="largestring",
)

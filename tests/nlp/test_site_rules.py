import pytest

from nlp.errors import ReportError
from nlp.reading import assertion, extract
from nlp.rules import fingerprint


def write(folder, name, content):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(content)


def test_a_site_adds_cues_and_later_edits_them(tmp_path):
    write(
        tmp_path, "en.toml", "[size]\nlabel = ['lump size']\n[assertion]\nnegated_before = ['nil']"
    )
    assert extract("Lump size: 9 mm", rules=tmp_path).summary == {"size_mm": 9}
    assert extract("Lump size: 9 mm").summary == {}
    assert assertion("nil fever", 4, 9, rules=tmp_path) == "negated"
    write(tmp_path, "en.toml", "[histology]\n'8247/3' = ['merkel cell carcinoma']")
    report = extract("Merkel cell carcinoma. Lump size: 9 mm", rules=tmp_path)
    assert report.summary == {"histology": "8247/3"}


def test_a_sites_rule_may_have_plain_brackets(tmp_path):
    write(tmp_path, "en.toml", "[grade]\nfiller = ['(judged|rated) as']")
    for text in ("Carcinoma, grade 2.", "Carcinoma, grade rated as 2."):
        assert extract(text, rules=tmp_path).summary["grade"] == 2


def test_a_site_adds_a_staging_table(tmp_path):
    write(tmp_path, "en.toml", "[site]\nC51 = ['vulvectomy']")
    rows = "rows = ['T1a if size <= 20', 'T1b if size > 20']"
    write(tmp_path, "staging/vulva.toml", f"sites = ['C51']\n[[T]]\neditions = [7]\n{rows}")
    assert extract("Vulvectomy. Tumor size: 3 cm", rules=tmp_path).summary["pT"] == "T1b"


def test_a_site_adds_an_edition_to_a_table(tmp_path):
    write(tmp_path, "staging/lung.toml", "[[stage]]\neditions = [9]\nrows = ['IIA if T1 and N1']")
    stages = [
        extract("pT1a pN1", site="C34", edition=e, rules=tmp_path).summary["stage"] for e in (8, 9)
    ]
    assert stages == ["IIB", "IIA"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("en.toml", "[size", "cannot be read as TOML"),
        ("en.toml", "[size]\nlable = ['x']", "no rule named size.lable"),
        ("en.toml", "[size]\nlabel = 'x'", "must be a list of strings"),
        ("en.toml", "[size]\nlabel = ['(x']", "no regular expression"),
        ("en.toml", "[size]\nlabel = ['x?']", "must match some text"),
        ("english.toml", "", "would never be read"),
        ("staging/x.toml", "[[T]]\nrows = []", "must have editions and rows"),
        (
            "staging/x.toml",
            "[[T]]\neditions = [7]\nrows = ['T1 if size = 2']",
            "cannot read 'size = 2'",
        ),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, name, content, message):
    write(tmp_path, name, content)
    with pytest.raises(ReportError, match=f"{name}.*{message}"):
        extract("pT1", rules=tmp_path)


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(ReportError, match="does not exist"):
        extract("pT1", rules=tmp_path / "absent")


def test_the_fingerprint_follows_a_sites_rules(tmp_path):
    seen = [fingerprint(tmp_path)]
    assert seen == [fingerprint()]
    for name, content in [("en.toml", "# 1"), ("en.toml", "# 2"), ("staging/x.toml", "")]:
        write(tmp_path, name, content)
        seen.append(fingerprint(tmp_path))
    assert len(set(seen)) == 4

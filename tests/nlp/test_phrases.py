import numpy as np
import pytest

from nlp import rules
from nlp.errors import ReportError
from nlp.phrases.corpus import Corpus
from nlp.phrases.fitting import fit
from nlp.phrases.model import Model, Node
from nlp.phrases.ngrams import phraser
from nlp.phrases.training import train
from nlp.reading import extract

FINDINGS = {
    "en": {
        2: "A wedge in the PZ without restricted diffusion",
        3: "An ill-defined area in the TZ. Further biopsy is recommended",
        4: "A 9 mm focus in the PZ with restricted diffusion",
        5: "A 22 mm focus in the PZ with restricted diffusion",
    },
    "zh": {
        2: "外周带楔形低信号，未见弥散受限",
        3: "移行带边界不清低信号，建议进一步穿刺活检",
        4: "外周带结节约0.9cm，弥散受限",
        5: "外周带结节约2.2cm，弥散受限",
    },
}
FILLERS = ["bladder", "rectum", "marrow", "urethra", "hernia", "calculus", "ureter", "muscle"]


def phrases(text, language="en"):
    return phraser(rules.load(language)).phrases(text, extract(text, language))


def papers(text, language="en"):
    return {phrase for phrase, is_papers in phrases(text, language) if is_papers}


def corpus(language="en", n=240, shuffle=False):
    rng = np.random.default_rng(0)
    scores = rng.choice([2, 3, 4, 5], n, p=[0.5, 0.1, 0.2, 0.2])
    texts = [
        f"{FINDINGS[language][score]}. {' '.join(rng.choice(FILLERS, 3))}. PI-RADS {score}."
        for score in scores
    ]
    labels = rng.permutation(scores) if shuffle else scores
    return Corpus.of([phrases(text, language) for text in texts], labels, range(n))


def test_abbreviations_are_expanded_and_a_site_is_one_word():
    assert (
        papers("BPH.") == papers("Benign prostate hyperplasia.") == {"benign prostatic hyperplasia"}
    )
    assert papers("hemorrhage in the CZ") == {"hemorrhage in central zone"}
    assert papers("左侧外周带低信号", "zh") == {"左侧 外周带 低信号"}


def test_incomplete_phrases_are_dropped():
    assert papers("hypointense on T2WI in the apex") == {"hypointense on t2", "t2 in apex"}


@pytest.mark.parametrize(
    ("language", "denials", "asserted"),
    [
        (
            "en",
            [
                "No restricted diffusion.",
                "Restricted diffusion is not seen.",
                "Restricted diffusion: absent",
            ],
            "restricted diffusion",
        ),
        ("zh", ["未见弥散受限。", "无扩散受限。"], "弥散受限"),
    ],
)
def test_negation_is_part_of_a_phrase(language, denials, asserted):
    assert papers(asserted, language) == {asserted}
    for text in denials:
        assert papers(text, language) == {f"[no] {asserted}"}


@pytest.mark.parametrize(
    "score",
    [
        "PI-RADS 4", "PIRADSv2.1=5", "Overall category: PI-RADS IV", "PI-RADS 3 (equivocal)", "Score: 4/5",
        "PI-RADS 5 - Very high (clinically significant cancer is highly likely)",
        "Patient: Quill, Ada   MRN: 123", "History: known cancer, PI-RADS 5",
    ],
)  # fmt: skip
def test_the_score_and_the_name_leave_no_trace(score):
    assert phrases(f"Dark focus at the apex.\n{score}") == phrases("Dark focus at the apex.")


@pytest.mark.parametrize("name", ["Ada Quill at noon", "A. B. Quill", "Ms. Quill", "Prof. Quill"])
def test_whoever_it_was_discussed_with_leaves_no_trace(name):
    told = phrases(f"Dark focus at the apex. Discussed with {name}. Small cyst.")
    assert told == phrases("Dark focus at the apex. Small cyst.")


def test_a_model_that_knows_too_little_of_a_report_predicts_nothing():
    model = Model(
        format=1,
        language="en",
        classes=[2, 4],
        min_patients=5,
        tree=[Node(counts=[5, 5], score=2)],
        intercepts=[0, 0],
        weights={"focus": [-1, 1], "gland": [0, 0]},
    )

    def predict(known, others):
        return model.predict({(one, True): 1 for one in (known, *map(str, range(others)))})

    assert predict("focus", 8).score == 4
    assert predict("focus", 10) is None
    assert predict("gland", 0) is None


@pytest.mark.parametrize("language", FINDINGS)
def test_both_models_learn_what_the_findings_imply(language, tmp_path):
    training = train(corpus(language), language, folds=4)
    for scored in training.scores.values():
        assert scored["auc"] > 0.98
        assert np.sum(scored["confusion"]) == 240
    assert any(
        "biopsy" in one.phrase or "穿刺" in one.phrase
        for one in training.separating
        if one.lower == 2
    )

    (path := tmp_path / "model.json").write_text(training.model.model_dump_json(), "utf-8")
    model = Model.load(path)
    for score, text in FINDINGS[language].items():
        found = model.predict(phrases(text, language))
        assert (found.score, found.tree_score) == (score, score)
        assert found.path
        assert found.disagrees_with(7 - score)
    assert model.predict(phrases("Entirely different words.", language)) is None


def test_shuffled_scores_are_at_chance():
    for scored in train(corpus(n=600, shuffle=True), "en", folds=4).scores.values():
        assert scored["auc"] == pytest.approx(0.5, abs=0.07)


def test_the_saved_model_predicts_what_was_cross_validated():
    texts = [f"{text}. {word}" for text in FINDINGS["en"].values() for word in FILLERS * 2]
    reports = list(map(phrases, texts))
    own = Corpus.of(reports, np.repeat([2, 3, 4, 5], 16), range(64))
    fitted = fit(own, rows := np.arange(64), 5, 0)
    model, expected = fitted.model("en", 5), fitted.probabilities(rows)
    found = list(map(model.predict, reports))
    np.testing.assert_allclose(
        [[*one.probabilities.values()] for one in found], expected["calibrated"], atol=1e-3
    )
    assert [one.tree_score for one in found] == list(2 + expected["tree"].argmax(axis=1))


def test_a_patients_reports_and_their_copies_are_one_group():
    texts = [
        "dark focus. PI-RADS 4",
        "bright band",
        "Dark focus. PI-RADS 5",
        "small cyst",
        "bright band",
        "scar",
    ]
    groups = Corpus.of(list(map(phrases, texts)), [1] * 6, ["a", "a", "b", "c", None, None]).groups
    assert len(set(groups[[0, 1, 2, 4]])) == 1
    assert len(set(groups)) == 3


def test_the_vocabulary_counts_patients_and_only_those_of_its_fold():
    texts = [f"zebulon marblewick {word}" for word in FILLERS] + ["dark focus"] * 6
    own = Corpus.of(list(map(phrases, texts)), [1] * 14, ["one"] * 8 + list("abcdef"))
    assert set(own.phrases[own.vocabulary(np.arange(14), 5)]) == {"dark", "focus", "dark focus"}
    assert not len(own.vocabulary(np.arange(12), 5))


@pytest.mark.parametrize("content", ['{"format": 2}', "\x80\x04pickle"])
def test_only_a_saved_model_is_read(tmp_path, content):
    (tmp_path / "m.json").write_text(content)
    with pytest.raises(ReportError, match="not a saved model"):
        Model.load(tmp_path / "m.json")

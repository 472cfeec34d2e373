import polars as pl
import pytest

import oncochart
from tests.site import Site

CONFIG = """
consent = "not required"

[sources.patients]
path = "patients.csv"
patient = "mrn"
patients = { sex = "sex" }

[sources.reports]
path = "reports.csv"
patient = "mrn"
date = "date"
reports = { text = "text", pirads_model = "model.json" }
"""
REPORTS = [
    ("A", "2021-01-10", "A 12 mm lesion in the left peripheral zone, PI-RADS 4. Possible EPE."),
    ("A", "2021-03-01", "Prostate biopsy. Gleason 3+4=7."),
    (
        "B",
        "2021-01-10",
        "Lesion 1: left TZ, 20 mm, PI-RADS 5. Lesion 2: right PZ, 6 mm, PI-RADS 3. No EPE.",
    ),
    ("B", "2021-03-01", "Prostate biopsy. Gleason 4+4=8."),
    ("C", "2021-01-10", "A lesion in the right peripheral zone, PI-RADS 4."),
    ("C", "2021-01-10", "A 9 mm lesion in the left transition zone, PI-RADS 4."),
    ("C", "2021-11-01", "Prostate biopsy. Gleason 4+4=8."),
    (
        "D",
        "2021-01-10",
        "Prostate MRI. A large homogeneous dark mass of 30 mm. Extraprostatic extension is present.",
    ),
]


@pytest.fixture(scope="module")
def trained(demo, tmp_path_factory):
    """A folder with a model of the demo's reports, and what training printed."""
    folder = tmp_path_factory.mktemp("model")
    files = "--save", folder / "model.json", "--report", folder / "tree.html"
    return folder, demo.json("pirads", "train", "--folds", "3", "--min-patients", "5", *files)


def test_training_on_the_warehouse(demo, trained):
    folder, result = trained
    assert result["reports"] == demo.value("SELECT count(*) FROM fact WHERE variable = 'PIRADS'")
    assert min(result["tree"]["auc"], result["calibrated"]["auc"]) > 0.75
    assert "What separates" in (folder / "tree.html").read_text()
    saved = (folder / "model.json").read_text()
    names = pl.read_csv(demo.exports / "his" / "patients.csv")["family_name"]
    assert not any(f'"{name.lower()}"' in saved for name in names)


def test_the_demos_lesions_are_read_as_they_were_made(demo):
    truth = pl.read_csv(demo.exports / "truth" / "reports.csv").drop_nulls("pirads")
    found = demo.secret(
        """SELECT report_id, concept_cd, max(substr(modifier_cd, 6)) FILTER (WHERE modifier_cd ^@ 'ZONE'),
                  max(nval_num)::int::text
           FROM observation_fact JOIN identity.report USING (patient_num, row_num)
           WHERE concept_cd ^@ 'MRI_LESION' GROUP BY 1, 2, instance_num"""
    )
    expected = truth.select("report_id", pl.format("MRI_LESION:{}", "pirads"), "zone", "lesion_mm")
    assert len(found) > 50
    assert set(found) <= set(expected.rows())


def test_a_spreadsheet_in_which_findings_and_score_disagree(trained, tmp_path):
    desk = Site(tmp_path, None)
    mass = "A large homogeneous dark mass with marked diffusion restriction, measuring 30 mm"
    rows = {
        "Report ID": ["a", "b", "c"],
        "Findings": [mass, mass, "Nothing."],
        "PI-RADS": ["V", "2.0", None],
    }
    pl.DataFrame(rows).write_excel(tmp_path / "new.xlsx")
    model = trained[0] / "model.json"
    agrees, differs, unknown = desk.json("pirads", "predict", model, "new.xlsx")
    assert (agrees["predicted"], agrees["disagrees"], unknown["predicted"]) == (5, False, None)
    assert agrees["probability"] > 0.5
    assert agrees["path"].startswith(("has", "lacks"))
    assert desk.json("pirads", "predict", model, "new.xlsx", "--disagreements") == [differs]


def test_class_0_is_left_out_and_a_wrong_score_is_named(demo, tmp_path):
    texts = pl.read_csv(demo.exports / "radiology" / "reports.csv")["text"][:60]
    table = pl.DataFrame({"text": texts, "score": ["0", "2", "4"] * 20})
    table.write_csv(path := tmp_path / "a.csv")
    training = oncochart.train_pirads(path, folds=2)
    assert (training.reports, training.model.classes) == (40, [2, 4])
    table.with_columns(score=pl.lit("7")).write_csv(path)
    with pytest.raises(oncochart.InputError, match="row 2: the score"):
        oncochart.train_pirads(path)


def test_lesions_and_predictions_load_as_facts_of_their_own(site, trained):
    site.write("model.json", (trained[0] / "model.json").read_bytes())
    site.write("patients.csv", "mrn,sex\nA,M\nB,M\nC,M\nD,M\n")
    pl.DataFrame(REPORTS, ["mrn", "date", "text"], orient="row").write_csv(
        site.folder / "reports.csv"
    )
    site.configure(CONFIG)
    site.run()
    names = {site.number(name): name for name in "ABCD"}

    def who(query):
        return "".join(sorted(names[number] for number in site.warehouse.cohort(query).patients))

    peripheral = '"MRI lesion" >= 4 with "peripheral zone"'
    assert who(peripheral) == "AC"
    assert who(f"{peripheral} then Gleason >= 7 within 6 months") == "A"
    assert who(f"{peripheral} with size > 0.5 cm") == "A"
    assert who('"MRI lesion" at least 2 times') == "BC"
    epe = '"Extraprostatic extension on MRI"'
    assert (who(epe), who(f"{epe} is ruled out"), who(f"{epe} is uncertain")) == ("D", "B", "A")
    assert who("PI-RADS") == "ABC"
    assert "D" in who('"Predicted PI-RADS" = 5')
    assert site.rows("SELECT DISTINCT derived FROM fact WHERE variable = 'PIRADS_PREDICTED'") == [
        (True,)
    ]

    site.configure(CONFIG.replace(', pirads_model = "model.json"', ""))
    site.run()
    assert (who('"Predicted PI-RADS"'), who(peripheral)) == ("", "AC")

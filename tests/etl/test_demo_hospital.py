from datetime import date

import polars as pl
import pytest
import simple_icd_10_cm

from etl.demo import hospital
from etl.demo.hospital import write_hospital
from warehouse.ontology.drugs import DrugTable

COLUMNS = {
    "his/patients": "mrn family_name given_name sex birth_date vital_status death_date "
    "last_contact",
    "his/consent": "mrn decision signed_on",
    "his/visits": "visit_id mrn admitted discharged class",
    "his/diagnoses": "mrn visit_id date icd10 certainty",
    "his/labs": "mrn visit_id date test value unit",
    "his/treatments": "mrn visit_id start end kind drug",
    "his/events": "mrn date event",
    "registry/tumours": "mrn diagnosed_on icd10 morphology side grade er pr her2 ki67 "
    "nodes_positive gleason",
    "pathology/reports": "report_id mrn date text",
    "radiology/reports": "report_id mrn date text",
    "truth/reports": "report_id pT pN pM stage size_mm pirads zone lesion_mm",
    "biobank/specimens": "barcode parent_barcode mrn level material preservation collected_on "
    "amount unit status",
}
DATES = {"date", "start", "end", "admitted", "discharged", "last_contact", "birth_date"}
DATES |= {"death_date", "signed_on", "diagnosed_on", "collected_on"}
NUMBERS = {"grade", "ki67", "nodes_positive", "size_mm", "pirads"}


def read(folder):
    tables = {}
    for name in COLUMNS:
        table = pl.read_csv(folder / f"{name}.csv", infer_schema=False)
        tables[name] = table.with_columns(
            *(pl.col(column).str.to_date("%Y-%m-%d") for column in DATES & set(table.columns)),
            *(pl.col(column).cast(pl.Int64) for column in NUMBERS & set(table.columns)),
        )
    return tables


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hospital")
    write_hospital(folder)
    return read(folder)


@pytest.fixture(scope="module")
def reports(tables):
    both = pl.concat([tables["pathology/reports"], tables["radiology/reports"]])
    return both.join(tables["truth/reports"], on="report_id", validate="1:1")


@pytest.fixture(scope="module")
def patients(tables, reports):
    return (
        tables["his/patients"]
        .join(tables["registry/tumours"], on="mrn", validate="1:1")
        .join(reports.filter(pl.col("pirads").is_null()), on="mrn", how="left")
        .with_columns(age=(pl.col("diagnosed_on") - pl.col("birth_date")).dt.total_days() / 365.25)
    )


@pytest.mark.parametrize(("count", "seed"), [(1, 0), (1, 1), (1, 2), (1, 3), (2, 0), (60, 0)])
def test_any_size_has_every_file_and_exactly_that_many_consents(tmp_path, count, seed):
    write_hospital(tmp_path, count, seed)
    tables = read(tmp_path)
    assert {name: " ".join(table.columns) for name, table in tables.items()} == COLUMNS
    assert (tables["his/consent"]["decision"] == "yes").sum() == count
    assert "synthetic" in (tmp_path / "README.txt").read_text()


@pytest.mark.parametrize(("count", "seed", "message"), [(0, 0, "1 patient"), (1, -1, "seed")])
def test_impossible_arguments_are_refused(tmp_path, count, seed, message):
    with pytest.raises(ValueError, match=message):
        write_hospital(tmp_path, count, seed)


def test_the_seed_decides_every_byte(tmp_path):
    write_hospital(tmp_path, 300, seed=1)
    first = contents(tmp_path)
    write_hospital(tmp_path, 300, seed=2)
    assert all(data != first[path] for path, data in contents(tmp_path).items())
    write_hospital(tmp_path, 300, seed=1)
    assert contents(tmp_path) == first


def test_ids_stay_unique_across_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(hospital, "CHUNK_PATIENTS", 200)
    write_hospital(tmp_path, 401)
    tables = read(tmp_path)
    assert (tables["his/consent"]["decision"] == "yes").sum() == 401
    for name in ("his/patients", "his/visits", "truth/reports", "biobank/specimens"):
        assert tables[name].to_series(0).is_unique().all()
    assert tables["his/patients"]["mrn"].str.starts_with("0").all()


def test_the_default_size(tables):
    consenting = tables["his/consent"].filter(decision="yes")
    kept = {
        name: table.join(consenting, on="mrn", how="semi")
        for name, table in tables.items()
        if "mrn" in table.columns
    }
    facts = kept["registry/tumours"].drop("mrn", "diagnosed_on").count().sum_horizontal().item()
    facts += sum(len(kept[f"his/{name}"]) for name in ("diagnoses", "labs", "treatments", "events"))
    facts += 4 * len(kept["pathology/reports"]) + len(kept["radiology/reports"])
    assert (len(consenting), len(tables["his/consent"])) == (7000, 7140)
    assert len(kept["his/visits"]) == pytest.approx(50_000, rel=0.03)
    assert facts == pytest.approx(120_000, rel=0.03)
    assert kept["biobank/specimens"]["mrn"].n_unique() == pytest.approx(600, rel=0.08)


def test_nothing_happens_after_the_last_contact(tables):
    last = tables["his/patients"].select("mrn", limit="last_contact")
    assert last["limit"].max() < date(2026, 1, 1)
    for name, table in tables.items():
        for column in DATES & set(table.columns):
            late = table.join(last, on="mrn").filter(pl.col(column) > pl.col("limit"))
            assert late.is_empty(), (name, column)


@pytest.mark.parametrize(
    ("name", "column"), [("diagnoses", "date"), ("labs", "date"), ("treatments", "start")]
)
def test_rows_fall_within_a_visit_of_their_patient(tables, name, column):
    rows = tables[f"his/{name}"]
    within = rows.join(tables["his/visits"], on=["mrn", "visit_id"]).filter(
        pl.col(column).is_between("admitted", "discharged")
    )
    assert len(within) == len(rows)


def test_each_test_has_a_baseline_and_values_come_as_laboratories_write_them(tables):
    labs = tables["his/labs"]
    first = labs.group_by("mrn", "test").agg(pl.col("date").min())
    first = first.join(tables["registry/tumours"], on="mrn")
    assert (first["date"] <= first["diagnosed_on"]).all()
    assert "<0.1" in labs["value"]
    assert set(labs.filter(test="HB")["unit"]) == {"g/dL", "g/L"}


def test_codes_and_drugs_are_real(tables):
    codes = set(tables["his/diagnoses"]["icd10"])
    assert len(codes) >= 60
    codes |= set(tables["registry/tumours"]["icd10"])
    assert [code for code in codes if not simple_icd_10_cm.is_valid_item(code)] == []
    drugs, names = DrugTable.load(), set(tables["his/treatments"]["drug"].drop_nulls())
    assert [name for name in names if not drugs.ingredients(name)[1]] == []


def test_reports_state_their_truth(tables, reports):
    assert len(reports) == len(tables["truth/reports"])
    assert reports["text"].str.len_chars().is_between(300, 700).all()
    for row in reports.join(tables["his/patients"], on="mrn").iter_rows(named=True):
        text = row["text"]
        stated = ("mrn", "family_name", "pT", "pN", "pM", "stage")
        assert all(row[key] in text for key in stated if row[key])
        if size := row["size_mm"]:
            assert f"{size} mm" in text or f" {size / 10} " in text
        if score := row["pirads"]:
            assert text.splitlines()[-2].endswith((f" {score}.", f" {score}/5."))


def test_breast_stage_follows_size_and_nodes(patients):
    staged = patients.filter(pl.col("icd10") != "C61").drop_nulls(["stage", "nodes_positive"])
    for row in staged.iter_rows(named=True):
        t, n = int(row["pT"][1]), int(row["pN"][1])
        assert t in (4, 1 + (row["size_mm"] > 20) + (row["size_mm"] > 50))
        assert n == sum(row["nodes_positive"] >= least for least in (1, 4, 10))
        if row["pM"] == "M1":
            expected = "IV"
        elif n == 3 or t == 4:
            expected = "IIIC" if n == 3 else "IIIB"
        else:
            expected = "IIIA" if n == 2 else ["IA", "IIA", "IIB", "IIIA"][t + n - 1]
        assert row["stage"] == expected


def test_prostate_stage_follows_extent(patients):
    staged = patients.filter(icd10="C61").drop_nulls("stage")
    assert set(staged.filter(pN="N1")["stage"]) == {"IVA"}
    assert set(staged.filter(pl.col("pT") != "T2", pN="N0")["stage"]) == {"IIIB", "IIIC"}
    assert set(staged.filter(pT="T2", pN="N0", gleason="3+4")["stage"]) <= {"IIB", "IIIA"}


def test_variables_depend_on_each_other(tables, patients):
    breast = patients.filter(pl.col("icd10") != "C61")
    assert len(breast) / len(patients) == pytest.approx(0.7, abs=0.02)
    assert breast.select(pl.corr("grade", "ki67")).item() > 0.5
    assert breast.select(pl.corr("size_mm", "nodes_positive")).item() > 0.3
    dead = dict(breast.group_by("stage").agg((pl.col("vital_status") == "dead").mean()).rows())
    assert dead["IA"] < dead["IIIA"] < dead["IV"]
    targeted = tables["his/treatments"].filter(kind="targeted therapy").join(breast, on="mrn")
    assert set(targeted["her2"].drop_nulls()) == {"positive"}
    assert 10 < (patients["age"] >= 90).sum() < 100


def test_tumour_size_is_u_shaped_in_age(patients):
    breast = patients.filter(pl.col("icd10") != "C61")
    young, middle, old = (
        breast.filter(pl.col("age").is_between(*ages))["size_mm"].median()
        for ages in ((0, 45), (55, 65), (75, 120))
    )
    assert min(young, old) > 1.5 * middle


def test_aliquots_come_from_a_sample_of_the_same_patient(tables):
    specimens = tables["biobank/specimens"]
    samples = specimens.filter(level="sample").select("mrn", parent_barcode="barcode")
    aliquots = specimens.filter(level="aliquot")
    assert len(aliquots.join(samples, on=["mrn", "parent_barcode"])) == len(aliquots) > 0
    assert set(specimens["status"]) == {"available", "shipped", "exhausted", None}

"""Similar patients in a warehouse: what is compared, as of when, and from which index."""

import stat

import pytest

from oncochart import InputError
from tests.etl.clinic import append
from tests.shared_data import shared

CONFIG = """
consent = "not required"

[variables]
MARKER = { type = "number", unit = "mm", pick = "last" }

[sources.patients]
path = "patients.csv"
patient = "mrn"
patients = { sex = "sex", birth_date = "born", index_date = "index" }

[sources.markers]
path = "markers.csv"
patient = "mrn"
date = "date"
facts = [{ variable = "MARKER", value = "mm" }]

[sources.diagnoses]
path = "diagnoses.csv"
patient = "mrn"
date = "date"
facts = [{ system = "ICD10", code = "code" }]

[sources.local]
path = "local.csv"
patient = "mrn"
date = "date"
facts = [{ system = "LOCAL", code = "code" }]
"""
FILES = {
    "patients.csv": "mrn,sex,born,index\n"
    + "".join(f"{m},F,1960-01-01,2020-01-01\n" for m in "ABCD"),
    "markers.csv": """
        mrn,date,mm
        A,2020-01-01,10
        A,2020-03-01,20
        A,2023-01-01,90
        B,2020-01-01,21
        C,2020-01-01,88
        """,
    "diagnoses.csv": """
        mrn,date,code
        A,2020-01-01,C50.4
        A,2020-02-01,Z51.1
        A,2023-01-01,C78.7
        B,2020-01-01,C50.2
        C,2020-01-01,C18.7
        C,2020-01-01,C78.7
        """,
    "local.csv": "mrn,date,code\n",
}


@pytest.fixture
def ward(site):
    site.configure(CONFIG)
    for name, content in FILES.items():
        site.write(name, content)
    site.run()
    site.a, site.b, site.c, site.d = map(site.number, "ABCD")
    return site


def ranked(found):
    return found.table["patient_num"].to_list()


def test_follow_up_and_treatment_codes_do_not_make_patients_alike(ward):
    found = ward.warehouse.similar(ward.a)
    assert ranked(found) == [ward.b, ward.c, ward.d]
    assert found.asked["MARKER"].item() == 20
    assert not any(why["shared"] for why in found.explanations)
    assert found.explanations[2]["missing"] == ["MARKER"]
    assert any("ICD10:Z51.1" in note for note in found.notes)
    assert ranked(ward.warehouse.similar(ward.a, as_of="ever"))[0] == ward.c


@pytest.mark.parametrize(
    ("settings", "value"),
    [
        ({"as_of": "index"}, 10),
        ({"as_of": "2 months after index"}, 20),
        ({"variables": ["mean MARKER"]}, 15),
        ({"variables": ["max MARKER"], "as_of": "ever"}, 90),
    ],
)
def test_repeated_measurements_reduce_by_rule_and_moment(ward, settings, value):
    assert ward.warehouse.similar(ward.a, **settings).asked.row(0)[-1] == value


def test_a_new_patient_is_the_same_however_described(ward):
    ward.write("new.csv", "Patient ID;Marker (cm);DX\n7;8,5;c187\n")
    ward.write("new.json", '{"marker": "85 mm", "diagnoses": ["C18.7"]}')
    hits = ward.json("similar", "--with", "marker=85", "--with", "C18.7")
    assert hits[0]["patient_num"] == ward.c
    assert [one["code"] for one in hits[0]["shared"]] == ["ICD10:C18.7"]
    assert ward.json("similar", "--like", "new.csv", "--decimal", ",") == hits
    assert ward.json("similar", "--like", "new.json") == hits
    with pytest.raises(InputError, match="is a number"):
        ward.warehouse.similar(like={"marker": "large"})


def test_hits_name_the_patient_of_the_file_that_they_are_for(ward):
    def nearest(name, content):
        found = ward.warehouse.similar(like=ward.write(name, content), k=1)
        return found.table["asked", "patient_num"].rows()

    expected = [("007", ward.c), ("#2", ward.b)]
    assert nearest("ids.csv", "mrn,marker\n007,85\n,22\n") == expected
    assert nearest("ids.json", '[{"id": "007", "marker": 85}, {"marker": 22}]') == expected
    assert nearest("none.csv", "marker,dx\n85,C18.7\n22,C50.2\n") == [(1, ward.c), (2, ward.b)]


def test_a_named_case_base_is_private_refreshed_and_forgets_the_withdrawn(ward):
    assert ward.warehouse.build_case_base("by marker", variables=["MARKER"], lam=0) == 4
    append(ward, "markers.csv", "D,2020-01-01,20")
    ward.run()
    assert ward.warehouse.case_bases().records()[0]["built"]
    assert ranked(ward.warehouse.similar(ward.a, case_base="by marker"))[0] == ward.d
    for path in (ward.home / "indexes").rglob("*"):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077
    ward.cli("etl", "withdraw", "D")
    assert ranked(ward.warehouse.similar(ward.a, case_base="by marker")) == [ward.b, ward.c]
    ward.warehouse.delete_case_base("by marker")
    with pytest.raises(InputError, match="No case base"):
        ward.warehouse.similar(ward.a, case_base="by marker")


def test_local_codes_reach_their_neighbours_through_umls(ward):
    ward.steward.load_ontology(shared("ontologies/umls-sample"))
    *_, (_, (one, other, *_)) = ward.rows(
        """SELECT parent, array_agg(child::text ORDER BY child) FROM term_edge
           WHERE parent LIKE 'UMLS:%' GROUP BY 1 HAVING count(*) = 2 ORDER BY 1"""
    )
    ward.write("map.csv", f"code,term\nL1,{one}\nL2,{other}\nUNUSED,{one}\n")
    ward.cli("ontology", "load", "map.csv", "--mappings", "--system", "LOCAL")
    append(ward, "local.csv", "C,2020-01-01,L1", "D,2020-01-01,L2")
    ward.run()
    found = ward.warehouse.similar(ward.d, lam=1, ontology="umls-sample")
    assert ranked(found)[0] == ward.c
    (related,) = found.explanations[0]["related"]
    assert (related["asked"]["code"], related["hit"]["code"]) == (other, one)
    described = ward.warehouse.similar(like={"has": "LOCAL:UNUSED"}, ontology="umls-sample")
    assert ranked(described)[:2] == [ward.c, ward.d]
    assert f"LOCAL:UNUSED counts as {one}." in described.notes
    below = "SELECT descendant FROM term_closure WHERE ancestor = %s"
    assert {(one,), (other,)} <= set(ward.rows(below, [related["through"]["code"]]))


def test_validation_on_the_warehouse(demo):
    result = demo.json("validate", "--label", "ER", "--folds", "3", "-k", "5", "--lambda", "0")
    assert result["predictions"] == demo.value("SELECT count(*) FROM patients_with('ER')")
    assert result["accuracy"] >= result["baseline"] - 0.05


def test_an_answer_does_not_depend_on_who_else_is_asked_about(demo):
    described = [
        {"age": 54, "Stage": "II", "has": "C50.4"},
        {"age": 45, "Tumour size": 12, "ER": "positive"},
        {"age": 70, "Stage": "I", "has": "C61"},
    ]
    together = demo.warehouse.similar(like=described, k=3)
    alone = [demo.warehouse.similar(like=one, k=3) for one in described]
    columns = ["patient_num", "distance"]
    assert together.table[columns].rows() == [
        row for one in alone for row in one.table[columns].rows()
    ]
    assert together.explanations == [why for one in alone for why in one.explanations]


def test_widening_does_not_replace_the_cohort_that_it_widens(demo):
    with pytest.raises(InputError, match="would replace"):
        demo.warehouse.similar(cohort="triple negative", save="triple negative")

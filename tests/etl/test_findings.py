"""What reports give the warehouse, and what is derived for tables by the same rules."""

import json

import pytest

from tests.etl.clinic import append

CONFIG = """
consent = "not required"
[sources.registry]
path = "registry.csv"
patient = "id"
patients = {}
tumour = { side = "side" }
facts = [
    { variable = "ER", value = "er" },
    { variable = "PR", value = "pr" },
    { variable = "HER2_IHC", value = "ihc" },
    { variable = "HER2_ISH", value = "ish" },
    { variable = "HER2", value = "her2" },
    { variable = "GRADE", value = "grade" },
    { variable = "pT", value = "t" },
]
[sources.pathology]
path = "reports.csv"
patient = "id"
date = "date"
reports = { text = "text", id = "report" }
"""
BREAST = (
    "Left breast, lumpectomy: invasive ductal carcinoma. Tumor size: 2.4 cm. Lymphovascular invasion: "
    "not identified. Lymph nodes: 0/3 positive. ER negative. PR negative. HER2 by IHC: negative (1+)."
)


@pytest.fixture
def loaded(site):
    site.configure(CONFIG)
    site.write(
        "registry.csv",
        """
        id,side,er,pr,ihc,ish,her2,grade,t
        a,left,positive,negative,negative,,,1,T2a
        b,,negative,negative,positive,negative,,,
        c,,positive,,positive,,negative,3,
        d,,negative,negative,equivocal,,,,
        """,
    )
    site.write("reports.csv", f'id,report,date,text\na,R1,2019-03-20,"{BREAST}"\n')
    site.run()
    return site


def test_a_reports_answers_become_facts_of_its_tumour(loaded):
    facts = {
        row[1]: row[2:]
        for row in loaded.by_record(
            "concept, derived, derivation, tumour_site, tumour_side", "fact", "from_report"
        )
    }
    assert {
        "ICDO3:8500/3",
        "NOT:LVI",
        "ER:negative",
        "NODES_EXAMINED",
        "TUMOUR_SIZE",
    } <= facts.keys()
    assert facts["TUMOUR_SIZE"] == (False, None, "C50", "left")
    assert facts["SUBTYPE:triple negative"][0]
    assert facts["STAGE:IIA"][0]
    assert "edition 8" in facts["STAGE:IIA"][1]
    assert "M0" in facts["STAGE:IIA"][1]
    assert loaded.warehouse.cohort("same tumour (Grade = 1 and Tumour size > 2 cm)").count == 1


def test_tables_get_final_her2_and_subtype_and_stated_values_stand(loaded):
    assert loaded.by_record("concept", "fact", "derived AND NOT from_report") == [
        ("a", "HER2:negative"), ("a", "SUBTYPE:Luminal A"),
        ("b", "HER2:negative"), ("b", "SUBTYPE:triple negative"),
        ("c", "SUBTYPE:Luminal B"),
        ("d", "HER2:equivocal"),
    ]  # fmt: skip
    assert loaded.by_record("value", "patient_value", "variable = 'ER'")[0] == ("a", "positive")


def test_the_steward_sees_where_report_and_registry_disagree(loaded):
    found = loaded.json("etl", "disagreements")
    assert [
        (row["report"], row["variable"], row["in_report"], row["in_table"]) for row in found
    ] == [
        ("R1", "ER", "negative", "positive"),
    ]


def test_an_ontologys_terms_are_found_and_feed_the_semantic_distance(loaded):
    append(
        loaded,
        "reports.csv",
        "b,R2,2019-03-20,There is pleural effusion. No ascites. Her mother had diabetes.",
        "c,R3,2019-03-20,Hydrothorax is seen.",
    )
    loaded.run()
    terms = loaded.write(
        "signs.csv",
        "code,name,synonyms,parent\n1,Pleural effusion,hydrothorax,\n2,Ascites,,\n3,Diabetes,,\n",
    )
    loaded.steward.load_ontology(terms, system="S")
    assert loaded.run().reports_read == 3
    assert loaded.by_record("concept", "fact", "concept LIKE '%%S:_'") == [
        ("b", "FAMILY:S:3"),
        ("b", "NOT:S:2"),
        ("b", "S:1"),
        ("c", "S:1"),
    ]
    assert [
        loaded.warehouse.cohort(one).count for one in ("Diabetes", "Diabetes in a relative")
    ] == [0, 1]
    assert loaded.warehouse.similar(loaded.number("c"), k=1, lam=1).table["patient_num"][
        0
    ] == loaded.number("b")


def test_extract_reads_text_tables_and_json_lines_alike(site):
    site.write("one.txt", BREAST)
    site.write("table.csv", f'Export\nID;Text\nR1;"{BREAST}"\n')
    site.write("lines.jsonl", json.dumps({"id": "R1", "text": BREAST}) + "\n\n")
    records = site.json("extract", "one.txt", "table.csv", "lines.jsonl")
    assert [(record.pop("file"), record.pop("row", None), record.pop("id", None)) for record in records] == [
        ("one.txt", None, None), ("table.csv", 3, "R1"), ("lines.jsonl", 1, "R1"),
    ]  # fmt: skip
    assert records[0] == records[1] == records[2]
    assert (records[0]["size_mm"], records[0]["stage"]) == (24, "IIA")
    assert "called body" in site.cli("extract", "lines.jsonl", "--column", "body", status=2).stderr


def test_the_page_highlights_findings_and_keeps_text_as_text(site):
    site.write("<b>.txt", "<script>alert(1)</script> Stage: pT2 pN0")
    site.cli("extract", "<b>.txt", "--html", "out.html")
    page = (site.folder / "out.html").read_text()
    assert ">pT2</mark>" in page
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<h2><b>" not in page

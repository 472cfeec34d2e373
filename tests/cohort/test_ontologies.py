"""Loading ontologies, and finding terms."""

import pytest

from oncochart import InputError
from tests.etl.clinic import append
from tests.shared_data import shared

OBO = """
format-version: 1.2

[Term]
id: X:1
name: glandular growth

[Term]
id: X:2
name: growth of the prostate ! a comment
synonym: "prostatic \\"lump\\"" EXACT []
synonym: "lump" BROAD []
xref: ICD10CM:C61 {source="x"}
xref: ICD10CM:C73
is_a: X:1 ! glandular growth

[Term]
id: X:3
name: old name
is_obsolete: true
replaced_by: X:2

[Typedef]
id: part_of
"""


@pytest.fixture
def ward(new_ward):
    return new_ward()


def test_search_and_tree_count_patients(ward):
    assert [
        (row["code"], row["patients"])
        for row in ward.json("ontology", "search", "breast", "cancer")
    ] == [("ICD10:C50", 2)]
    assert [(row["name"], row["patients"]) for row in ward.json("ontology", "tree", "Stage")] == [
        ("Stage", 3), ("  Stage II", 2), ("    Stage IIA", 1), ("  Stage III", 1),
    ]  # fmt: skip


def test_obo_with_links_obsolete_terms_and_codes_that_come_later(ward):
    ward.write("growths.obo", OBO)
    assert ward.json("ontology", "load", "growths.obo", "--link", "ICD10CM=ICD10") == [
        {"terms": 3, "links": 2}
    ]
    assert ward.who("'prostatic \"lump\"'") == "C"
    append(ward, "facts.csv", "A,,,,,X:3,,,,", "D,,,,dx,C73,,,,")
    ward.run()
    assert ward.who("glandular growth") == "ACD"
    ward.steward.load_ontology(ward.folder / "growths.obo")
    assert ward.who("glandular growth") == "A"


def test_a_table_of_parents_and_mappings_from_local_codes(ward):
    ward.write("tree.csv", "ID;Name;Parent\n1;Tests;\n2;Blood tests;1\n1;;2\n")
    ward.write("map.csv", "local,term\nHB,T:2\n")
    ward.cli("ontology", "load", "tree.csv", "--system", "T")
    ward.cli("ontology", "load", "map.csv", "--mappings")
    assert ward.who("Tests") == "AB"
    ward.write("map.csv", "local,term\nHB,T:3\n")
    with pytest.raises(InputError, match="row 2: 'T:3'"):
        ward.steward.load_ontology(ward.folder / "map.csv", mappings=True)


def test_umls(ward):
    def concept(cui, status, vocabulary, code, name):
        return f"{cui}|ENG|{status}|L|PF|S|Y|A||||{vocabulary}|PT|{code}|{name}|0|N||\n"

    ward.write(
        "META/MRCONSO.RRF",
        concept("C1", "P", "MSH", "D1", "Growths")
        + concept("C2", "S", "ICD10CM", "C61", "Other name")
        + concept("C2", "P", "MSH", "D2", "Own name"),
    )
    ward.write(
        "META/MRREL.RRF",
        "".join(
            f"{a}|||{rel}|{b}||||||MSH||||N||\n"
            for a, rel, b in [("C2", "PAR", "C1"), ("C1", "RO", "C2"), ("C2", "RN", "C2")]
        ),
    )
    ward.steward.load_ontology(ward.folder / "META", links={"ICD10CM": "ICD10"})
    assert [row[:2] for row in ward.warehouse.tree("Growths", 1).rows] == [
        ["Growths", "UMLS:C1"],
        ["  Own name", "UMLS:C2"],
    ]
    assert ward.who("other name") == "C"


def test_public_ontologies(ward):
    folder = shared("ontologies")
    ward.steward.load_ontology(folder / "DO_cancer_slim.obo.gz", links={"ICD10CM": "ICD10"})
    assert ward.who("DOID:162") == "ABC"
    assert ward.steward.load_ontology(folder / "umls-sample")["terms"] == 769
    ward.steward.load_ontology(folder / "oncotree.csv", system="ONCOTREE")
    assert ward.rows(
        "SELECT FROM term_closure WHERE ancestor = 'ONCOTREE:BREAST' AND descendant = 'ONCOTREE:IDC'"
    )

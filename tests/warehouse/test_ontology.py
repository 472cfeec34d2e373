import pytest

from oncochart import InputError
from warehouse import units
from warehouse.ontology import derived, store, systems
from warehouse.ontology.terms import Term, concept_code


def codes(system, text):
    return [term.code for term in systems.lineage(system, systems.spell(system, text))]


def test_icd10_has_its_tree_and_takes_codes_of_other_editions():
    assert codes("ICD10", "c61") == ["ICD10:C61", "ICD10:C60-C63", "ICD10:chapter 2", "ICD10"]
    assert codes("ICD10", "C50.98")[:3] == ["ICD10:C50.98", "ICD10:C50.9", "ICD10:C50"]


def test_morphology_is_grouped_by_its_digits():
    assert codes("ICDO3", "M85003") == [
        "ICDO3:8500/3",
        "ICDO3:8500",
        "ICDO3:850",
        "ICDO3:85",
        "ICDO3",
    ]


def test_long_codes_fit_and_stay_apart():
    one, other = concept_code("X", "a" * 60 + "1"), concept_code("X", "a" * 60 + "2")
    assert len(one) == 50
    assert one != other


def test_paths_are_capped_and_survive_cycles():
    ladder = {f"{side}{n}": [f"a{n + 1}", f"b{n + 1}"] for n in range(40) for side in "ab"}
    assert len(derived.paths("a0", ladder, {})) == derived.MOST_PATHS
    assert derived.paths("a", {"a": ["b"], "b": ["a"]}, {}) == ["\\b\\a\\"]


def test_moving_a_term_moves_all_below_it(site):
    with site.warehouse._database.steward() as session:
        store.save(
            session,
            [
                Term("A", "A"),
                Term("B", "B"),
                Term("C", "C", parents=("A",)),
                Term("D", "D", parents=("C",)),
            ],
        )
        store.save(session, [Term("C", "C", parents=("B",))])
    assert site.rows("SELECT ancestor FROM term_closure WHERE descendant = 'D' ORDER BY links") == [
        ("D",),
        ("C",),
        ("B",),
    ]
    assert site.rows("SELECT c_fullname, c_visualattributes FROM i2b2 ORDER BY 1") == [
        ("\\A\\", "LA "),
        ("\\B\\", "FA "),
        ("\\B\\C\\", "FA "),
        ("\\B\\C\\D\\", "LA "),
    ]


def test_an_unknown_term_is_an_error_even_with_no_facts(site):
    with pytest.raises(InputError, match="No term"):
        site.rows("SELECT * FROM patients_with('Brest cancer')")


@pytest.mark.parametrize(
    ("source", "target", "factor"),
    [
        ("cm", "mm", 10),
        ("g/L", "g/dL", 0.1),
        ("µg/l", "ng/mL", 1),
        ("cGy", "Gy", 0.01),
        ("mg/dL", "mmol/L", None),
        ("months", "days", None),
        ("kU/L", "IU/mL", 1),
    ],
)
def test_units(source, target, factor):
    assert units.factor(source, target) == factor

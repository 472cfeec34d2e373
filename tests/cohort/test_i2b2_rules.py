"""The parts of i2b2's meaning that its own suite hardly tests, on a small imported warehouse."""

import pytest

import oncochart
from oncochart import InputError

FILES = {
    "patient_dimension.csv": "patient_num,sex_cd,patient_blob\n"
    + "".join(f"{n},{'FM'[n % 2]},Quillfeather\n" for n in range(1, 7)),
    "visit_dimension.csv": """
        encounter_num,patient_num,start_date,inout_cd
        11,1,2020-01-01,I
        12,1,2020-03-01,O
        21,2,2020-01-01,O
        31,3,2019-01-01,I
        """,
    "concept_dimension.csv": "concept_path,concept_cd\n"
    + "".join(f"\\T\\{code}\\,{code}\n" for code in ("lab", "a", "b", "note")),
    "modifier_dimension.csv": "modifier_path,modifier_cd\n\\Dose\\,DOSE\n",
    "observation_fact.csv": """
        patient_num,encounter_num,concept_cd,start_date,end_date,modifier_cd,valtype_cd,tval_char,nval_num,observation_blob
        1,11,lab,2020-01-01,,@,N,E,5,
        2,21,lab,2020-01-01,,@,N,G,5,
        3,31,lab,2020-01-01,,@,N,L,5,
        4,41,lab,2020-01-01,,@,N,NE,5,
        5,51,lab,2020-01-01,,@,N,,5,
        6,61,lab,2020-01-01,,DOSE,N,E,5,
        1,11,a,2020-01-31 12:00:00,2020-03-05,@,,,,
        1,12,b,2020-02-29 12:00:00,,@,,,,
        2,21,a,2020-01-01,,@,,,,
        2,21,a,2020-01-01,,DOSE,,,,
        2,21,a,2020-06-01,,@,,,,
        2,21,b,2020-03-01,,@,,,,
        3,31,b,2020-03-01,,@,,,,
        1,11,note,2020-01-01,,@,B,,,Swollen left ankles
        """,
    "patient_mapping.csv": "patient_ide,patient_ide_source,patient_num\nMRN-0042,WARD,2\n",
    "ontology.csv": """
        c_fullname,c_name,c_facttablecolumn,c_tablename,c_columnname,c_columndatatype,c_operator,c_dimcode
        \\T\\women\\,Women,patient_num,patient_dimension,sex_cd,T,=,F
        \\T\\stay\\,Stay,encounter_num,visit_dimension,inout_cd,T,IN,'I'
        \\T\\peek\\,Peek,patient_num,patient_dimension,patient_num,N,IN,SELECT 1 FROM identity.patient_mapping
        \\T\\break\\,Break,patient_num,patient_dimension,patient_num,N,=,1); COMMIT; SELECT (1
        """,
}


@pytest.fixture(scope="module")
def imported(new_site):
    site = new_site()
    for name, content in FILES.items():
        site.write(f"i2b2/{name}", content)
    site.cli("load", "i2b2", "--as", "i2b2", "--no-consent-required")
    return site


def tags(**elements):
    return "".join(f"<{name}>{text}</{name}>" for name, text in elements.items())


def item(name, extra=""):
    return tags(item=tags(item_key=name if ":" in name else f"\\\\X\\T\\{name}\\") + extra)


def panel(*items, extra="", **settings):
    return tags(panel=tags(**settings) + extra + "".join(items))


def value(kind, operator, wanted):
    return tags(
        constrain_by_value=tags(value_type=kind, value_operator=operator, value_constraint=wanted)
    )


def query(*parts, timing="ANY"):
    return tags(query_definition=tags(query_timing=timing) + "".join(parts))


def who(site, *parts, **options):
    cohort = site.warehouse.cohort(query(*parts, **options))
    assert sorted(number for (number,) in site.rows(cohort.sql)) == cohort.patients.tolist()
    return "".join(map(str, cohort.patients))


@pytest.mark.parametrize(
    ("operator", "wanted", "expected"),
    [
        ("GT", 5, "2"), ("GT", 4, "12"), ("GT", 6, ""), ("GE", 5, "12"), ("LT", 5, "3"), ("LT", 100, "13"),
        ("LE", 5, "13"), ("EQ", 5, "1"), ("BETWEEN", "4 and 6", "1"), ("NE", 5, "4"), ("NE", 7, "123"),
    ],
)  # fmt: skip
def test_stored_comparators(imported, operator, wanted, expected):
    assert who(imported, panel(item("lab", value("NUMBER", operator, wanted)))) == expected


def test_a_value_is_on_the_base_row_unless_a_modifier_is_named(imported):
    dose = tags(constrain_by_modifier=tags(modifier_key="\\\\X\\Dose") + value("NUMBER", "EQ", 5))
    assert who(imported, panel(item("lab", dose))) == "6"
    assert who(imported, panel(item("lab"))) == "123456"
    assert who(imported, panel(item("lab", value("NUMBER", "", 5)))) == "123456"


def test_occurrences_count_observations_for_each_item(imported):
    def times(operator, count, *names):
        return who(
            imported,
            panel(
                *map(item, names),
                extra=f'<total_item_occurrences operator="{operator}">{count}</total_item_occurrences>',
            ),
        )

    assert (
        times("GE", 2, "a", "b"),
        times("GE", 3, "a"),
        times("LT", 2, "a"),
        times("EQ", 0, "a"),
    ) == ("2", "", "1", "")


def test_an_upper_date_does_not_cover_its_day(imported):
    assert (
        who(imported, panel(item("a"), panel_date_from="2020-01-02Z", panel_date_to="2020-01-31Z"))
        == ""
    )
    ends = '<constrain_by_date><date_to time="end_date">2020-03-05T00:00:00-05:00</date_to></constrain_by_date>'
    assert who(imported, panel(item("a", ends))) == "1"


def test_timing(imported):
    a, b = panel(item("a")), panel(item("b"))
    assert who(imported, a, b) == "12"
    assert who(imported, a, b, timing="SAMEVISIT") == "2"
    assert who(imported, a, panel(item("b"), panel_timing="ANY"), timing="SAMEVISIT") == "12"
    assert who(imported, a, panel(item("b"), invert=1), timing="SAMEVISIT") == "1"
    assert who(imported, b, panel(item("stay")), timing="SAMEVISIT") == "3"
    assert who(imported, a, panel(item("women")), timing="SAMEVISIT") == "2"


def temporal(first, order, second, span=None, timing="ANY", level="SAMEINSTANCENUM"):
    def side(name, pick, column="STARTDATE"):
        return tags(query_id=name, aggregate_operator=pick, join_column=column)

    spans = tags(span=tags(operator=span[0], span_value=span[1], units=span[2])) if span else ""
    constraint = tags(
        subquery_constraint=tags(
            first_query=side(*first), operator=order, second_query=side(*second)
        )
        + spans
    )
    return [
        constraint,
        *(
            tags(subquery=tags(query_id=name, query_timing=level) + panel(item(name)))
            for name in "ab"
        ),
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((("a", "FIRST"), "LESS", ("b", "ANY")), "12"),
        ((("a", "LAST"), "LESS", ("b", "ANY")), "1"),
        ((("a", "ANY"), "GREATER", ("b", "ANY")), "2"),
        ((("a", "ANY"), "LESS", ("b", "ANY"), ("LESSEQUAL", 1, "MONTH")), "1"),
        ((("a", "ANY"), "LESS", ("b", "ANY"), ("LESS", 1, "MONTH")), ""),
        ((("a", "ANY"), "GREATER", ("b", "ANY"), ("GREATER", 91, "DAY")), "2"),
        ((("a", "ANY"), "LESS", ("b", "ANY"), ("LESS", 1, "")), "12"),
        ((("a", "ANY", "ENDDATE"), "GREATER", ("b", "ANY")), "1"),
        ((("a", "ANY", "ENCOUNTER_STARTDATE"), "EQUAL", ("b", "ANY", "ENCOUNTER_STARTDATE")), "2"),
    ],
)
def test_temporal(imported, arguments, expected):
    assert who(imported, *temporal(*arguments)) == expected


def test_temporal_population_visit_and_level(imported):
    order = ("a", "FIRST"), "LESS", ("b", "FIRST")
    assert who(imported, panel(item("women")), *temporal(*order)) == "2"
    assert who(imported, *temporal(*order), timing="SAMEVISIT") == "2"
    assert (
        who(imported, *temporal(*order, level="ANY")) == ""
    )  # both take all of the patient's dates


def test_saved_queries_and_sets_are_items(imported):
    imported.warehouse.cohort(query(panel(item("a")))).save("has a")
    ((master, result),) = imported.rows("SELECT masterid, result_instance_id FROM saved_cohort")
    for key in (f"masterid:{master}", f"patient_set_coll_id:{result}"):
        assert who(imported, panel(item(key)), panel(item("women"))) == "2"


def test_report_text_and_hospital_ids_are_the_stewards(imported, tmp_path):
    ankle = query(panel(item("note", value("LARGETEXT", "CONTAINS", "knee ankle"))))
    assert imported.warehouse.cohort(ankle).count == 1
    with pytest.raises(InputError, match="Only the steward"):
        oncochart.open(tmp_path, imported.warehouse.url()).cohort(ankle)
    with imported.warehouse._database.steward() as session:
        assert session.value("SELECT count(*) FROM identity.report") == 7
    assert not any(
        secret in "".join(imported.everything().values()) for secret in ("Quill", "Swollen", "MRN-")
    )


@pytest.mark.parametrize(
    ("term", "message"), [("peek", "permission denied"), ("break", "not a single, plain condition")]
)
def test_sql_in_the_ontology_has_a_researchers_rights_even_for_the_steward(imported, term, message):
    with pytest.raises(InputError, match=message):
        who(
            imported,
            panel(item(term)),
            panel(item("note", value("LARGETEXT", "CONTAINS", "ankle"))),
        )


def test_an_unknown_key_is_told(imported):
    cohort = imported.warehouse.cohort(query(panel(item("a"), item("nothing"))))
    assert cohort.count == 2
    assert "does not know" in cohort.notes[0]


@pytest.mark.parametrize(
    "xml", ["<a>", "<a/>", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', query()]
)
def test_what_is_not_a_query_is_refused(imported, xml):
    imported.write("query.xml", xml)
    imported.cli("cohort", "--i2b2", "query.xml", status=2)


def test_an_import_needs_an_empty_warehouse_and_sound_files(imported, site):
    with pytest.raises(InputError, match="only into an empty one"):
        imported.steward.load(imported.folder / "i2b2", kind="i2b2", consent_required=False)
    for name, content in FILES.items():
        site.write(f"i2b2/{name}", content.replace("2020-06-01", "June"))
    with pytest.raises(InputError, match=r"observation_fact\.csv, row 12, column start_date"):
        site.steward.load(site.folder / "i2b2", kind="i2b2", consent_required=False)
    assert site.value("SELECT count(*) FROM patient") == 0


def test_an_imported_patient_can_be_withdrawn(site):
    for name, content in FILES.items():
        site.write(f"i2b2/{name}", content)
    site.steward.load(site.folder / "i2b2", kind="i2b2", consent_required=False)
    site.steward.withdraw("MRN-0042")
    assert who(site, panel(item("a"))) == "1"

"""From cells to facts: values, units, codes, dates and the rule for sources that disagree."""

import pytest

from tests.etl.clinic import edit

SOURCE = """
consent = "not required"
keep_dates = true
{top}
[sources.rows]
path = "rows.csv"
patient = "id"
{settings}
"""


@pytest.fixture
def load(site):
    def load(table, settings, top=""):
        people = "" if "patients" in settings else "\npatients = {}"
        site.configure(SOURCE.format(top=top, settings=settings + people))
        site.write("rows.csv", table)
        return site.run()

    return load


def facts(site, columns):
    return [row[1:] for row in site.by_record(columns, "fact")]


def reasons(site):
    return [(row["row"], row["column"], row["reason"]) for row in site.steward.rejects().records()]


def test_numbers_with_comparators_ranges_and_units(site, load):
    load(
        "id,size,unit\na,<0.1,cm\nb,1-2,CM\nc,12 mm,\nd,≥ 3,mm\ne,n/a,\nf,big,mm\ng,1,kg\nh,1,\ni,1e20,mm\n",
        'facts = [{ variable = "TUMOUR_SIZE", value = "size", unit = "unit" }]',
    )
    assert facts(site, "comparator, number, number_high, unit") == [
        ("<", 1, None, "mm"),
        (">=", 10, 20, "mm"),
        ("=", 12, None, "mm"),
        (">=", 3, None, "mm"),
    ]
    assert [(row, column) for row, column, _ in reasons(site)] == [
        (7, "size"),
        (8, "unit"),
        (9, "unit"),
        (10, "size"),
    ]


def test_a_list_is_one_fact_for_each_lesion(site, load):
    load(
        'id,score\na,"5,2"\nb,"N/A,4"\n',
        'facts = [{ variable = "PIRADS", value = { column = "score", split = "," } }]',
    )
    assert facts(site, "tumour_number, concept") == [
        (1, "PIRADS:5"),
        (2, "PIRADS:2"),
        (2, "PIRADS:4"),
    ]
    assert site.by_record("value", "patient_value") == [("a", "5"), ("b", "4")]


def test_categories_nest_and_x_is_unknown(site, load):
    load(
        "id,stage,n\na,Stage IIA,pN0 (i+)\nb,ii,NX\nc,Stage X,n1MI\nd,Dukes C,\ne,Dukes C,\nf,III,\n",
        'facts = [{ variable = "STAGE", value = "stage" }, { variable = "pN", value = "n" }]',
    )
    assert facts(site, "concept") == [
        ("STAGE:IIA",),
        ("pN:N0",),
        ("STAGE:II",),
        ("pN:N1mi",),
        ("STAGE:III",),
    ]
    assert site.value("SELECT count(*) FROM patients_with('Stage II')") == 2
    assert site.steward.values().rows == [("rows", "stage", "Dukes C", 2, "no map knows it")]


def test_a_denied_or_doubted_finding_is_never_the_finding(site, load):
    load(
        "id,code,status\na,c509,confirmed\nb,C50.9,ruled out\nc,C50.9,suspected\nd,C50.9,hmm\ne,breast,\n",
        'facts = [{ system = "ICD10", code = "code", assertion = "status" }]',
    )
    assert facts(site, "concept") == [
        ("ICD10:C50.9",),
        ("NOT:ICD10:C50.9",),
        ("MAYBE:ICD10:C50.9",),
    ]
    assert site.value("SELECT count(*) FROM patients_with('Breast cancer')") == 1
    as_in_i2b2 = """SELECT count(*) FROM observation_fact WHERE concept_cd IN (
        SELECT concept_cd FROM concept_dimension, table_access
        WHERE c_table_cd = 'ICD10' AND starts_with(concept_path, c_dimcode))"""
    assert site.value(as_in_i2b2) == 1
    assert [row for row, *_ in reasons(site)] == [5, 6]


def test_no_is_recorded_apart_from_not_recorded(site, load):
    load(
        "id,relapse\na,Yes\nb,NO\nc,\n", 'facts = [{ variable = "RECURRENCE", value = "relapse" }]'
    )
    assert site.by_record("recurred", "patient") == [("a", True), ("b", False), ("c", None)]


def test_drugs_go_from_brand_to_ingredient_to_class(site, load):
    load(
        "id,drug\na,Herceptin\nb,Taxol + trastuzumab\nc,Housebrand\nd,Elixir\n",
        'facts = [{ system = "DRUG", code = "drug" }]',
        '[drugs.ingredients]\ntrastuzumab = { synonyms = ["Housebrand"] }',
    )
    counts = [
        site.value(f"SELECT count(*) FROM patients_with('{term}')")
        for term in ("trastuzumab", "chemotherapy", "drug therapy")
    ]
    assert counts == [3, 1, 4]
    assert [row["value"] for row in site.steward.values().records()] == ["Elixir"]


def test_offsets_count_from_the_index_date_or_else_stay_relative(site, load):
    load(
        "id,diagnosed,day\na,2020-01-20,30\nb,,30\nc,2020-01-20,\n",
        'patients = { index_date = "diagnosed" }\nfacts = [{ variable = "SURGERY", date = { days = "day" } }]',
    )
    assert facts(site, "start_date::date::text, day") == [
        ("2020-02-19", 30),
        (None, 30),
        (None, None),
    ]
    edit(site, "rows.csv", "b,,", "b,2021-01-20,")
    site.run()
    assert facts(site, "start_date::date::text, day")[1] == ("2021-02-19", 30)


def test_a_key_is_cut_from_a_column_and_keeps_its_zeros(site):
    site.configure(
        SOURCE.format(top="", settings="patients = {}").replace(
            '"id"', "{ column = 'id', pattern = '^P-(\\d+)' }"
        )
    )
    site.write("rows.csv", "id\nP-007-a\nP-007-b\nP-7\n")
    site.run()
    assert site.by_record("1", "patient") == [("007", 1), ("7", 1)]


def test_a_wrong_cell_costs_only_what_depends_on_it(site, load):
    summary = load(
        "id,ki67,er\na,high,pos\n",
        'facts = [{ variable = "KI67", value = "ki67" }, { variable = "ER", value = "er" }]',
    )
    assert (summary.rejected, facts(site, "concept")) == (1, [("ER:positive",)])


def test_rows_that_share_a_key_need_a_version(site, load):
    table = "id,key,v,ki67\na,1,1,10\na,1,2,20\na,2,1,30\na,2,1,30\n"
    settings = 'key = "key"\nfacts = [{ variable = "KI67", value = "ki67" }]'
    assert load(table, settings).rejected == 2
    assert facts(site, "number") == [(30,)]
    assert load(table, 'version = "v"\n' + settings).sources[0].read == 4
    assert facts(site, "number") == [(20,), (30,)]


def test_where_sources_disagree(site, load):
    site.write(
        "later.csv",
        "id,status,died,seen,t,text\na,Dead,2021-01-20,,T3,pT2\nb,Alive,,2022-01-20,,pT2\n",
    )
    settings = """
        patients.vital_status = "status"
        patients.last_contact = "seen"
        patients.index_date = { constant = "2020-01-20" }
        facts = [{ variable = "pT", value = "t" }]
        [sources.later]
        path = "later.csv"
        patient = "id"
        follow_up = { vital_status = "status", death_date = "died", last_contact = "seen" }
        facts = [{ variable = "pT", value = "t" }]
        reports = { text = "text" }
        #"""
    table = "id,status,seen,t\na,Alive,2020-06-20,T1\nb,Alive,2020-06-20,T1\n"
    load(table, settings)
    assert site.by_record("died, survival_days", "patient") == [("a", True, 366), ("b", False, 731)]
    assert site.by_record("value", "patient_value") == [("a", "T1"), ("b", "T1")]
    assert site.value("SELECT count(*) FROM fact") == 5
    load(table, settings, 'precedence = ["later"]')
    assert site.by_record("value", "patient_value") == [("a", "T3"), ("b", "T1")]


def test_text_that_is_sql_or_a_formula_stays_text(site, load):
    hostile = "=1+1'); DROP TABLE term; --\\%s"
    load(
        "id,v\n" + "".join(f"{n}%s',{hostile}\n" for n in range(5)),
        'facts = [{ system = "X", code = "v", value = "v" }]',
    )
    assert site.rows("SELECT DISTINCT concept, value FROM fact") == [
        (f"X:{hostile}", hostile.lower())
    ]
    assert (
        site.cli("sql", "SELECT value FROM fact LIMIT 1", "--format", "csv")
        .stdout.split("\n")[1]
        .startswith("'=1+1")
    )

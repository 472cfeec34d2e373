"""A small hospital with one source of each sort."""

CONFIG = """
consent = "consent"
max_loss = 1

[sources.consent]
path = "consent.csv"
patient = "mrn"
consent = { status = "answer", date = "date" }

[sources.merges]
path = "merges.csv"
patient = "old"
merges = { into = "new" }

[sources.patients]
path = "patients.csv"
patient = "mrn"
patients = { sex = "sex", birth_date = "born", death_date = "died" }

[sources.visits]
path = "visits.csv"
patient = "mrn"
visit = "visit"
visits = { start = "date" }

[sources.labs]
path = "labs.csv"
patient = "mrn"
visit = "visit"
date = "date"
facts = [{ system = "LAB", code = "test", value = "value" }]

[sources.reports]
path = "reports.csv"
patient = "mrn"
date = "date"
reports = { id = "report", text = "text" }

[sources.biobank]
path = "biobank.csv"
patient = "mrn"
specimens = { barcode = "barcode", parent = "parent", availability = "status" }
"""

FILES = {
    "consent.csv": """
        mrn,answer,date
        00ANNA,yes,2020-01-01
        00BRUNO,yes,2020-01-01
        00CARLA,yes,2020-01-01
        """,
    "merges.csv": "old,new\n",
    "patients.csv": """
        mrn,name,sex,born,died
        00ANNA,Quillfeather,F,1960-03-15,
        00BRUNO,Marblewick,M,1950-07-20,2022-05-30
        00CARLA,Thistlebrook,F,1971-11-25,
        """,
    "visits.csv": """
        mrn,visit,date
        00ANNA,VISIT-A1,2021-02-14
        00BRUNO,VISIT-B1,2021-03-17
        """,
    "labs.csv": """
        mrn,visit,date,test,value
        00ANNA,VISIT-A1,2021-02-14,HB,12.5
        00ANNA,,2021-06-24,HB,11
        00BRUNO,VISIT-B1,2021-03-17,RARE,4.5
        00BRUNO,VISIT-B1,2021-03-17,NOTE,9 Larkspur Lane
        00CARLA,,2021-04-18,HB,13
        """,
    "reports.csv": """
        mrn,report,date,text
        00ANNA,R-A1,2021-02-20,"Quillfeather. Tumor size: 1.8 cm. pT1c pN0"
        00BRUNO,R-B1,2021-03-20,"Marblewick. Lesion in the peripheral zone, PI-RADS 4."
        """,
    "biobank.csv": """
        mrn,barcode,parent,status
        00ANNA,TUBE-A,,exhausted
        00ANNA,TUBE-A-1,TUBE-A,available
        00ANNA,TUBE-A-2,TUBE-A,
        00BRUNO,TUBE-B,,available
        """,
}

WRONG_POSTINGS = """
SELECT FROM concept_patients FULL JOIN (
    SELECT concept_cd, string_agg(int4send(patient_num), '' ORDER BY patient_num) AS patients
    FROM (SELECT DISTINCT concept_cd, patient_num FROM observation_fact) pairs GROUP BY 1
) true_postings USING (concept_cd)
WHERE concept_patients.patients IS DISTINCT FROM true_postings.patients
"""


def open_clinic(site, config=CONFIG):
    site.configure(config)
    for name, content in FILES.items():
        site.write(name, content)
    return site


def edit(site, name, old, new):
    text = (site.folder / name).read_text()
    assert old in text
    site.write(name, text.replace(old, new))


def append(site, name, *lines):
    site.write(name, (site.folder / name).read_text() + "".join(f"{line}\n" for line in lines))


def contents(site):
    """The warehouse by record number, source id and true date: what must not depend on history."""

    def true(column):
        return f"CASE t.date_kind WHEN 'C' THEN t.{column} + shift_days * interval '1 day' ELSE t.{column} END"

    visit = """(SELECT min(encounter_ide) FROM identity.encounter_mapping e
                WHERE e.encounter_num = t.encounter_num)"""
    barcode = "(SELECT original_barcode FROM identity.specimen_mapping WHERE specimen_num = t.{})"
    fact = f"concept_cd, {true('start_date')}, tval_char, nval_num, span_start, t.sourcesystem_cd, {visit}"
    dates = ", ".join(map(true, ["birth_date", "death_date", "index_date", "last_contact_date"]))
    assert not site.rows(WRONG_POSTINGS)
    return {
        "patients": site.by_record(f"sex_cd, vital_status_cd, {dates}", "patient_dimension"),
        "visits": site.by_record(f"{visit}, {true('start_date')}", "visit_dimension"),
        "facts": site.by_record(fact, "observation_fact"),
        "withheld": site.by_record(fact, "identity.withheld_fact"),
        "reports": site.by_record("report_id, text", "identity.report"),
        "specimens": site.by_record(
            f"{barcode.format('specimen_num')}, {barcode.format('parent_num')}, availability",
            "specimen",
        ),
        "concepts": site.rows("SELECT concept_path FROM concept_dimension ORDER BY 1"),
    }

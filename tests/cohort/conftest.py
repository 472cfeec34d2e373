"""A ward of five patients, A to E, whose record numbers spell a cohort."""

import pytest

CONFIG = """
consent = "not required"
keep_dates = true
min_patients = 2

[sources.people]
path = "people.csv"
patient = "id"
patients = { sex = "sex", birth_date = "born", death_date = "died" }

[sources.visits]
path = "facts.csv"
patient = "id"
visit = "visit"
date = "date"
tumour = { side = "side" }

[[sources.visits.facts]]
code = "code"
value = "value"
unit = "unit"
flag = "flag"
modifier = "modifier"
where = { kind = [""] }

[[sources.visits.facts]]
system = "ICD10"
code = "code"
assertion = "flag"
where = { kind = ["dx"] }

[[sources.visits.facts]]
system = "DRUG"
code = "code"
where = { kind = ["drug"] }

[sources.biobank]
path = "biobank.csv"
patient = "id"
specimens.barcode = "barcode"
specimens.material = { column = "material", values = ["plasma", "tumour tissue"] }
specimens.availability = "status"
"""
PEOPLE = """
id,sex,born,died
A,F,1970-06-15,
B,F,1950-01-20,2022-01-20
C,M,1960-01-20,
D,F,1980-01-20,
E,,,
"""
FACTS = """
id,visit,date,side,kind,code,value,unit,flag,modifier
A,1,2020-06-14 23:30:00,left,dx,C50.4,,,,
A,1,2020-06-14,left,,ER,positive,,,
A,2,2020-07-01,right,,ER,negative,,,
A,2,2020-07-01,right,,TUMOUR_SIZE,2.5,cm,,
A,2,2020-07-01,right,,STAGE,IIA,,,
A,2,2020-07-01,,,SURGERY,,,,
A,3,2022-07-01,,,LOCAL_RECURRENCE,,,,
A,1,2020-06-14,,,HB,12,g/dL,N,
A,1,2020-06-14,,,SMOKING,Never smoked,,,
B,1,2019-03-20,left,dx,C50.9,,,,
B,1,2019-03-20,left,,ER,positive,,,
B,1,2019-03-20,left,,TUMOUR_SIZE,21-30,mm,,
B,1,2019-03-20,left,,STAGE,II,,,
B,2,2019-04-20,,,SURGERY,,,,
B,3,2021-04-21,,,DISTANT_RECURRENCE,,,,
B,2,2019-05-20,,drug,Taxol,,,,
B,2,2019-06-20,,drug,Taxol,,,,
B,1,2019-03-20,,,HB,90,g/L,L,
B,1,2019-03-20,,,SMOKING,never smoked,,,
C,1,2021-01-20,,dx,C61,,,,
C,1,2021-01-20,,,PSA,<0.1,ng/mL,,
C,1,2021-01-20,,,STAGE,III,,,
C,,,,,SURGERY,,,,
C,2,2021-02-20,,drug,Zoladex,,,,
C,2,2021-02-20,,,INFUSION,,,,
C,2,2021-02-20,,,INFUSION,500,mg,,DOSE
C,2,2021-02-20,,,INFUSION,,,,SLOW
D,1,2021-01-20,,dx,C50.9,,,excluded,
D,2,2021-02-20,,,INFUSION,500,mg,,DOSE
D,2,2021-02-21,,,INFUSION,,,,SLOW
"""


@pytest.fixture(scope="session")
def new_ward(new_site):
    def new_ward():
        site = new_site()
        site.configure(CONFIG)
        site.write("people.csv", PEOPLE)
        site.write("facts.csv", FACTS)
        site.write(
            "biobank.csv", "id,barcode,material,status\nA,1,plasma,available\nB,2,tumour tissue,\n"
        )
        assert not site.run().rejected
        records = {site.number(record): record for record in "ABCDE"}

        def who(query):
            cohort = site.warehouse.cohort(query)
            assert sorted(number for (number,) in site.rows(cohort.sql)) == cohort.patients.tolist()
            return "".join(sorted(records[number] for number in cohort.patients))

        site.who = who
        return site

    return new_ward


@pytest.fixture(scope="session")
def ward(new_ward):
    """Shared, so not to be loaded again."""
    return new_ward()

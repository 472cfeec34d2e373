"""Months and years give the same answer whatever a patient's date shift is."""

import pytest

from warehouse.spans import days_in

CONFIG = """
consent = "not required"

[sources.events]
path = "events.csv"
patient = "mrn"
date = "date"
patients = {}
facts = [{ code = "code" }]
"""


@pytest.mark.parametrize(
    ("amount", "unit", "fewest", "most"),
    [
        (0, "month", 0, 0),
        (3, "week", 21, 21),
        (1, "month", 28, 31),
        (6, "month", 181, 184),
        (1, "year", 365, 366),
        (4, "year", 1461, 1461),
        (5, "year", 1826, 1827),
    ],
)
def test_days(amount, unit, fewest, most):
    assert (days_in(amount, unit, min), days_in(amount, unit)) == (fewest, most)


def test_patients_with_the_same_history_get_the_same_answer(site):
    history = "{0},2020-01-01,SURGERY\n{0},2020-03-01,LOCAL_RECURRENCE\n"
    site.configure(CONFIG)
    site.write("events.csv", "mrn,date,code\n" + "".join(map(history.format, range(200))))
    site.run()
    for span, count in {"within 2": 200, "at least 2": 200, "within 1": 0, "at least 3": 0}.items():
        assert site.warehouse.cohort(f"recurrence {span} months after surgery").count == count

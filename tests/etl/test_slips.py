"""The slips that hand-kept exports have, and what the steward is told of them."""

import subprocess
from datetime import date

import pytest

from tests.etl.clinic import CONFIG, append, edit, open_clinic
from warehouse import units


def test_a_map_of_codes_is_the_list_of_those_that_load(site):
    mapped = 'code = { column = "test", map = { hb = "HAEMOGLOBIN", rare = "" } }'
    open_clinic(site, CONFIG.replace('system = "LAB", code = "test"', mapped))
    append(site, "labs.csv", "00ANNA,,2021-06-25,Ring Mrs Quillfeather,1")
    assert not site.run().rejected
    assert site.rows("SELECT DISTINCT concept FROM fact WHERE source = 'labs'") == [
        ("HAEMOGLOBIN",)
    ]
    assert "Quillfeather" not in "".join(site.everything().values())
    assert {row[2] for row in site.steward.values().rows} == {"Ring Mrs Quillfeather", "NOTE"}


def test_a_withdrawal_that_lost_its_leading_zeros_keeps_the_patient_out(clinic):
    append(clinic, "consent.csv", "ANNA,no,2022-01-01")
    summary = clinic.run()
    assert summary.patients == 2 and "leading zeros" in " ".join(summary.notes)
    append(clinic, "consent.csv", "00DARIO,yes,2022-02-01")
    assert clinic.run().patients == 2
    append(clinic, "consent.csv", "00ANNA,yes,2022-03-01")
    assert clinic.run().patients == 3


def test_a_date_far_ahead_is_rejected_and_a_dry_run_says_where(clinic):
    append(clinic, "labs.csv", f"00CARLA,,{date.today().year + 30}-04-18,HB,13")
    summary = clinic.run(dry_run=True)
    assert summary.rejected == 1
    assert (
        "labs.csv, column 'date': a date more than a year from now (1 row, from row 7)"
        in (summary.notes[-1])
    )


def test_a_stray_separator_does_not_move_a_rows_cells(clinic):
    append(clinic, "patients.csv", "00ANNA,Quillfeather, Anna,F,1960-03-15,")
    clinic.run()
    assert [row[-1] for row in clinic.steward.rejects().rows] == [
        "the row has 6 cells and the header has 5"
    ]


def test_patients_who_leave_their_source_are_counted(clinic):
    edit(clinic, "patients.csv", "00CARLA,Thistlebrook,F,1971-11-25,\n", "")
    assert "no longer list, and who are removed: 1." in clinic.run().notes[0]


def test_a_stream_is_counted_once_when_its_mapping_changes(site):
    stream = CONFIG.replace('"labs.csv"', '"labs.csv"\nmode = "changes"\nkey = ["date", "test"]')
    open_clinic(site, stream).run()
    site.configure(stream.replace('"LAB"', '"LIS"'))
    assert site.counts()["labs"] == {"loaded": 5}


def test_a_pipe_that_closes_early_is_no_error(demo):
    command = demo.command("sql", "SELECT 1")
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=demo.environment(), **streams) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("unit", ["10^9/L", "10*9/L", "x10E9/l", "×10⁹/L", "10^3/uL", "K/µL"])
def test_counts_of_cells(unit):
    assert units.factor("/nl", unit) == 1

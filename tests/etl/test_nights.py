"""What one night's changes do to the warehouse."""

from datetime import datetime

import pytest

from oncochart import InputError
from tests.etl.clinic import CONFIG, append, contents, edit, open_clinic

LOGS = {"identity.run"}


def labs(site):
    return site.by_record("concept, number", "fact", "source = 'labs'")


def without_logs(site):
    return {name: text for name, text in site.everything(steward=True).items() if name not in LOGS}


def test_a_second_run_of_the_same_input_changes_nothing(clinic):
    before = without_logs(clinic)
    summary = clinic.run()
    assert without_logs(clinic) == before
    assert not summary.changed
    assert [tally.unchanged for tally in summary.sources] == [3, 0, 3, 2, 5, 2, 4]


def test_the_same_rows_saved_another_way_change_nothing(clinic):
    before = clinic.everything()
    clinic.write(
        "labs.csv",
        """
        VALUE;Test;Date;Visit;MRN
        13;HB;18/04/2021;;00CARLA
        9 Larkspur Lane;NOTE;17/03/2021;VISIT-B1;00BRUNO
        4,5;RARE;17/03/2021;VISIT-B1;00BRUNO
        11;HB;24/06/2021;;00ANNA
        12,5;HB;14/02/2021;VISIT-A1;00ANNA
        """,
    )
    assert clinic.counts()["labs"] == {"unchanged": 5}
    assert clinic.everything() == before


def test_new_corrected_and_deleted_rows_arrive(clinic):
    version = clinic.value("SELECT version FROM warehouse_state")
    edit(clinic, "labs.csv", "12.5", "12.9")
    edit(clinic, "labs.csv", "00BRUNO,VISIT-B1,2021-03-17,RARE,4.5", "00CARLA,,2021-09-09,HB,14")
    assert clinic.counts()["labs"] == {"loaded": 2, "unchanged": 3, "removed": 2}
    assert [number for *_, number in labs(clinic)] == [11, 12.9, 13, 14]
    assert clinic.value("SELECT version FROM warehouse_state") != version
    assert not clinic.rows("SELECT FROM concept_dimension WHERE concept_cd = 'LAB:RARE'")


def test_rows_that_collide_get_instance_numbers_that_last(clinic):
    append(clinic, "labs.csv", "00CARLA,,2021-04-18,HB,20")
    clinic.run()
    append(clinic, "labs.csv", "00CARLA,,2021-04-18,HB,30", "00CARLA,,2021-04-18,HB,30")
    edit(clinic, "labs.csv", "00CARLA,,2021-04-18,HB,13\n", "")
    clinic.run()
    found = clinic.by_record(
        "nval_num, instance_num", "observation_fact", "patient_ide = '00CARLA'"
    )
    assert [row[1:] for row in found] == [(20, 2), (30, 1), (30, 3)]


def test_an_amended_report_replaces_what_was_read_from_the_old_one(clinic):
    edit(clinic, "reports.csv", "1.8 cm. pT1c", "2.4 cm. pT2")
    assert clinic.run().reports_read == 1
    found = clinic.by_record("concept, number", "fact", "from_report AND patient_ide = '00ANNA'")
    assert {row[1:] for row in found} == {("TUMOUR_SIZE", 24), ("pN:N0", None), ("pT:T2", None)}


def test_a_fact_from_a_report_knows_its_words(clinic):
    assert clinic.secret(
        """SELECT substr(text, span_start + 1, span_end - span_start)
           FROM observation_fact JOIN identity.report USING (patient_num, row_num)
           WHERE concept_cd = 'pT:T1c'"""
    ) == [("pT1c",)]


def test_a_report_is_read_again_only_when_the_rules_change(clinic, monkeypatch):
    edit(clinic, "site.toml", 'reports = { id = "report", ', "reports = { ")
    summary = clinic.run()
    assert (summary.facts_added, summary.reports_read) == (6, 0)
    monkeypatch.setattr("etl.load.reports.fingerprint", lambda folder: "new rules")
    assert clinic.run().reports_read == 2
    assert clinic.secret("SELECT count(*) FROM identity.reading") == [(2,)]


def test_a_changed_mapping_is_applied_to_files_that_did_not_change(clinic):
    edit(clinic, "site.toml", '"LAB"', '"LOINC"')
    clinic.run()
    assert {concept for _, concept, _ in labs(clinic)} == {"LOINC:HB", "LOINC:RARE"}


def test_rows_wait_for_their_patient_and_for_consent(clinic):
    append(clinic, "labs.csv", "00DARIO,,2021-05-19,HB,15")
    assert clinic.counts()["labs"] == {"waiting": 1, "unchanged": 5}
    assert clinic.steward.waiting().rows == [
        ("labs", "00DARIO", "patient and consent", "labs.csv", 7, 1)
    ]
    append(clinic, "patients.csv", "00DARIO,Fernhollow,M,1980-01-30,")
    assert clinic.counts()["patients"] == {"waiting": 1, "unchanged": 3}
    assert {row["waits_for"] for row in clinic.steward.waiting().records()} == {"consent"}
    assert clinic.value("SELECT count(*) FROM patient") == 3
    append(clinic, "consent.csv", "00DARIO,yes,2021-06-01")
    assert clinic.counts()["labs"] == {"loaded": 1, "unchanged": 5}
    assert ("00DARIO", "LAB:HB", 15) in labs(clinic)


def test_merged_records_are_one_patient_with_one_shift_and_can_be_parted(clinic):
    apart, anna = contents(clinic), clinic.number("00ANNA")
    barcodes = clinic.rows("SELECT barcode FROM patient_specimen ORDER BY 1")
    clinic.warehouse.sql("SELECT patient_num FROM patient WHERE sex = 'F'", save="women")
    append(clinic, "merges.csv", "00ANNA,00CARLA")
    clinic.run()
    carla = clinic.number("00CARLA")
    assert clinic.number("00ANNA") == carla
    assert [(row[0], row[2]) for row in contents(clinic)["facts"] if row[1] == "LAB:HB"] == [
        ("00CARLA", datetime(2021, *day)) for day in [(2, 14), (4, 18), (6, 24)]
    ]
    assert clinic.rows("SELECT patient_num FROM qt_patient_set_collection") == [(carla,)]
    assert clinic.rows("SELECT barcode FROM patient_specimen ORDER BY 1") == barcodes
    assert str(anna) not in "".join(clinic.everything().values())
    clinic.write("merges.csv", "old,new\n")
    clinic.run()
    assert contents(clinic) == apart
    assert clinic.number("00ANNA") == anna


def test_a_dry_run_tells_what_would_change_and_changes_nothing(clinic):
    edit(clinic, "labs.csv", "12.5", "12.9")
    edit(clinic, "consent.csv", "00BRUNO,yes", "00BRUNO,no")
    before = clinic.everything(steward=True)
    foretold = clinic.run(dry_run=True)
    assert clinic.everything(steward=True) == before
    done = clinic.run()
    assert (foretold.sources, foretold.patients, foretold.withdrawn) == (done.sources, 2, 1)


def test_rejects_name_file_row_column_and_reason_and_follow_the_file(clinic):
    append(clinic, "labs.csv", "00ANNA,,2021-02-30,HB,1", ",,2021-01-01,HB,1", "00ANNA,,2021-01-01")
    assert clinic.counts()["labs"] == {"rejected": 3, "unchanged": 5}
    assert clinic.counts()["labs"] == {"rejected": 3, "unchanged": 5}
    edit(clinic, "labs.csv", "mrn,", "Laboratory export\nmrn,")
    clinic.run()
    assert [row[1:] for row in clinic.steward.rejects().rows] == [
        ("labs.csv", 8, "date", "not a whole, possible date (see `date_format`)"),
        ("labs.csv", 9, "mrn", "no record number"),
        ("labs.csv", 10, None, "the row has 3 cells and the header has 5"),
    ]
    edit(clinic, "labs.csv", "2021-02-30", "2021-02-28")
    assert clinic.counts()["labs"] == {"rejected": 2, "unchanged": 5, "loaded": 1, "removed": 1}


class TestLosses:
    @pytest.fixture
    def guarded(self, site):
        open_clinic(site, CONFIG.replace("max_loss = 1", "")).run()
        return site

    @pytest.mark.parametrize(
        ("content", "cause"),
        [
            (None, "no file matches labs.csv"),
            ("", "empty file"),
            ("mrn,visit,date,test,value\n", "5 of its 5 rows"),
            ("mrn,visit,date,test,value\n00ANNA,,2021-06-24,HB,11\n", "4 of its 5 rows"),
            (
                "mrn,visit,date,test,value\n" + "ANNA,,2021-06-24,HB,11\n" * 5,
                "5 of its 5 usable rows",
            ),
            ("mrn,visit,date,test,value\n" + "00ANNA,,44371,HB,11\n" * 5, "5 of its 5 usable rows"),
        ],
    )
    def test_a_failed_export_stops_the_run_unless_the_steward_allows_it(
        self, guarded, content, cause
    ):
        before = guarded.everything()
        if content is None:
            (guarded.folder / "labs.csv").unlink()
        else:
            guarded.write("labs.csv", content)
        with pytest.raises(InputError, match=f"{cause}.*--allow-loss labs"):
            guarded.run()
        assert guarded.everything() == before
        assert guarded.steward.status(1).records()[0]["outcome"] == "failed"
        guarded.run(allow_loss=["labs"])
        assert len(labs(guarded)) <= 1

    def test_patients_under_other_numbers_are_a_loss(self, guarded):
        edit(guarded, "patients.csv", "00", "")
        with pytest.raises(InputError, match="'patients' would lose 3 of its 3 patients"):
            guarded.run()

    def test_a_source_that_left_the_configuration_is_deleted_only_when_allowed(self, guarded):
        edit(guarded, "site.toml", "[sources.labs]", "[sources.laboratory]")
        with pytest.raises(InputError, match="no longer in the configuration"):
            guarded.run()
        guarded.run(allow_loss=["labs"])
        assert guarded.rows(
            "SELECT source, count(*) FROM fact WHERE NOT from_report GROUP BY 1"
        ) == [("laboratory", 4)]

    def test_allowing_one_loss_does_not_allow_another(self, guarded):
        edit(guarded, "labs.csv", "2021-", "21x")
        with pytest.raises(InputError, match="'labs' would lose"):
            guarded.run(allow_loss=["visits"])


class TestStreams:
    @pytest.fixture
    def stream(self, site):
        reading = (
            'path = "labs/*.csv"\nmode = "changes"\nkey = "id"\ndeleted = "gone"\nversion = "v"'
        )
        open_clinic(site, CONFIG.replace('path = "labs.csv"', reading))
        self.night(site, 9, "1,1,,00ANNA,,2021-02-14,HB,1", "2,1,,00ANNA,,2021-02-14,HB,2")
        return site

    def night(self, site, number, *rows):
        site.write(
            f"labs/night{number}.csv", "\n".join(["id,v,gone,mrn,visit,date,test,value", *rows])
        )
        return site.counts()["labs"]

    def test_changes_insert_correct_move_and_delete(self, stream):
        counts = self.night(
            stream,
            10,
            "1,2,,00BRUNO,,2021-02-14,HB,5",
            "2,2,yes,,,,,",
            "3,1,,00CARLA,,2021-02-14,HB,3",
        )
        assert counts == {"loaded": 3, "removed": 2}
        assert labs(stream) == [("00BRUNO", "LAB:HB", 5), ("00CARLA", "LAB:HB", 3)]

    def test_a_repeated_or_outdated_change_does_nothing(self, stream):
        counts = self.night(
            stream, 10, "1,0,,00ANNA,,2021-02-14,HB,9", "2,1,,00ANNA,,2021-02-14,HB,2"
        )
        assert counts == {"unchanged": 2}
        assert [number for *_, number in labs(stream)] == [1, 2]

    def test_rows_outlast_their_files_and_follow_a_new_mapping(self, stream):
        (stream.folder / "labs/night9.csv").unlink()
        edit(stream, "site.toml", '"LAB"', '"LOINC"')
        stream.run()
        assert labs(stream) == [("00ANNA", "LOINC:HB", 1), ("00ANNA", "LOINC:HB", 2)]

    def test_a_mapping_that_stored_rows_cannot_follow_is_refused(self, stream):
        edit(stream, "site.toml", 'value = "value"', 'value = "result"')
        with pytest.raises(InputError, match="aliases"):
            stream.run()

    def test_a_snapshot_can_be_carried_on_as_a_stream(self, clinic):
        reading = 'path = "labs/*.csv"\nmode = "changes"\nkey = ["mrn", "date", "test"]'
        edit(clinic, "site.toml", 'path = "labs.csv"', reading)
        clinic.write("labs/1.csv", "mrn,visit,date,test,value\n00CARLA,,2021-04-18,HB,7\n")
        clinic.run()
        assert [number for *_, number in labs(clinic)] == [11, 12.5, 4.5, 7]

    def test_a_file_that_is_touched_or_late_does_not_undo_later_ones(self, stream):
        self.night(stream, 11, "1,1,,00ANNA,,2021-02-14,HB,10", "2,1,yes,,,,,")
        append(stream, "labs/night9.csv", "", "3,1,,00ANNA,,2021-02-14,HB,3")
        stream.run()
        self.night(stream, 10, "1,1,,00ANNA,,2021-02-14,HB,7")
        assert [number for *_, number in labs(stream)] == [3, 10]

import json
import stat
import zipfile

import pytest

from oncochart import InputError, OncochartError
from tests.etl.clinic import append, contents, edit

# A restore gives a new version, keeps the server's own passwords, and is logged.
RENEWED = {"warehouse_state", "identity.login", "identity.audit"}


def saved(site):
    return {
        name: text for name, text in site.everything(steward=True).items() if name not in RENEWED
    }


@pytest.fixture
def backup(clinic):
    clinic.warehouse.sql("SELECT patient_num FROM patient", save="all")
    clinic.cli("db", "backup", "night.zip")
    return clinic.folder / "night.zip"


def test_everything_comes_back_in_another_warehouse_and_loads_go_on(clinic, backup, new_site):
    other = new_site()
    other.cli("db", "restore", backup)
    assert saved(other) == saved(clinic)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert other.rows("TABLE warehouse_state") != clinic.rows("TABLE warehouse_state")
    assert not other.steward.run(clinic.config).changed
    edit(clinic, "labs.csv", "12.5", "12.9")
    assert other.steward.run(clinic.config).facts_added == 1
    other.warehouse.sql("SELECT patient_num FROM patient", save="again")
    with pytest.raises(InputError, match="permission denied"):
        other.rows("TABLE identity.report")


def test_a_restore_honours_later_withdrawals(clinic, backup):
    append(clinic, "consent.csv", "00BRUNO,no,2023-01-01")
    clinic.run()
    without = contents(clinic)
    assert clinic.steward.restore(backup, replace=True) == 1
    assert contents(clinic) == without
    assert "00BRUNO" not in "".join(clinic.everything(steward=True).values())


def test_patients_are_replaced_only_when_asked(clinic, backup):
    with pytest.raises(InputError, match="--replace"):
        clinic.steward.restore(backup)


def test_a_backup_overwrites_only_a_backup(clinic, backup):
    clinic.steward.backup(backup)
    with pytest.raises(InputError, match="not a backup"):
        clinic.steward.backup(clinic.folder / "labs.csv")


@pytest.mark.parametrize("damage", ["cut", "flipped", "newer"])
def test_a_bad_backup_changes_nothing(clinic, backup, damage):
    before, whole = saved(clinic), backup.read_bytes()
    with zipfile.ZipFile(backup) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        place = archive.getinfo("term").header_offset + 200
    if damage == "newer":
        with zipfile.ZipFile(backup, "w") as archive:
            archive.writestr("manifest.json", json.dumps(manifest | {"revision": "9999"}))
    else:
        backup.write_bytes(
            whole[:place] + (b"" if damage == "cut" else b"xxxx" + whole[place + 4 :])
        )
    with pytest.raises(OncochartError, match="newer oncochart" if damage == "newer" else "damaged"):
        clinic.steward.restore(backup, replace=True)
    assert saved(clinic) == before

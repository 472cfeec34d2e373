"""Saving and loading."""

import json
from dataclasses import asdict

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_equal

from cbr.casebase import CaseBase
from cbr.errors import CaseBaseError

SMALL = pl.DataFrame({"age": [40, 50, 60]})


@pytest.fixture
def folder(tmp_path):
    CaseBase.fit(SMALL).save(tmp_path / "index")
    return tmp_path / "index"


def test_a_loaded_case_base_answers_the_same(cases, patients, tmp_path):
    cases.save(tmp_path)
    loaded = CaseBase.load(str(tmp_path))
    assert repr(loaded) == repr(cases)
    assert_equal(asdict(loaded.nearest(patients[:20])), asdict(cases.nearest(patients[:20])))


def test_files_are_plain_and_private(folder):
    assert {path.suffix for path in folder.iterdir()} == {".npy", ".json"}
    assert {path.stat().st_mode & 0o077 for path in [folder, *folder.iterdir()]} == {0}


def test_saving_again_does_not_disturb_a_reader(folder):
    reader = CaseBase.load(folder)
    CaseBase.fit(SMALL.reverse()).save(folder)
    assert reader.nearest(SMALL[:1]).rows.tolist() == [[0, 1, 2]]
    assert CaseBase.load(folder).nearest(SMALL[:1]).rows.tolist() == [[2, 1, 0]]


@pytest.mark.parametrize("name", ["casebase.json", "attributes.positions.npy"])
def test_a_truncated_or_missing_file_is_named(folder, name):
    path = folder / name
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(CaseBaseError, match=f"{name} is damaged"):
        CaseBase.load(folder)
    path.unlink()
    with pytest.raises(CaseBaseError, match=f"cannot read .*{name}"):
        CaseBase.load(folder)


def test_an_array_of_another_size_is_refused(folder):
    np.save(folder / "attributes.positions.npy", np.zeros((2, 1)))
    with pytest.raises(CaseBaseError, match="another case base"):
        CaseBase.load(folder)


def test_another_format_is_refused(folder):
    (folder / "casebase.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(CaseBaseError, match="has format 99"):
        CaseBase.load(folder)


def test_unusable_folders(folder):
    with pytest.raises(CaseBaseError, match="no such folder"):
        CaseBase.load(folder / "absent")
    with pytest.raises(CaseBaseError, match="cannot save"):
        CaseBase.fit(SMALL).save(folder / "casebase.json")

import pytest

from etl.config.file import read_config
from oncochart import InputError
from tests.etl.clinic import CONFIG


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        (
            "birth_date",
            "birthdate",
            "`sources.patients.patients.birthdate`. Did you mean 'birth_date'",
        ),
        ('path = "labs', 'pth = "labs', "`sources.labs.pth`. Did you mean 'path'"),
        ("system =", "sytem =", r"`sources.labs.facts\[1\].sytem`. Did you mean 'system'"),
        ('consent = "consent"', "", '`consent` is missing.*"not required"'),
        (
            'consent = "consent"',
            'consent = "consents"',
            "no source 'consents'. Did you mean 'consent'",
        ),
        ('consent = "consent"', 'consent = "not required"', "`consent` does not name it"),
        ('system = "LAB", code = "test"', 'variable = "TUMOR_SIZE"', "Did you mean 'TUMOUR_SIZE'"),
        ('system = "LAB", code = "test", value = "value"', 'variable = "ER"', "value` is missing"),
        ('parent = "parent"', 'material = "kind"', "material`: text reaches researchers only if"),
        ('patient = "old"', "patient = { column = 'old', pattern = '.*' }", "exactly one group"),
        ('patient = "old"', 'patient = "old"\nmode = "changes"', "needs a `key`"),
        ('patient = "old"', 'patient = "old"\nmode = "delta"', "mode`.*'snapshot' or 'changes'"),
        ('patient = "old"', 'patient = "old"\nencoding = "ansi-ish"', "not an encoding"),
        ("max_loss = 1", "max_loss = ", "not valid TOML.*line 3"),
    ],
)
def test_a_mistake_is_named(tmp_path, right, wrong, message):
    path = tmp_path / "hospital.toml"
    path.write_text(CONFIG.replace(right, wrong))
    with pytest.raises(InputError, match=message):
        read_config(path)


def test_a_built_in_variable_can_be_adjusted(tmp_path):
    path = tmp_path / "hospital.toml"
    path.write_text(CONFIG + '[variables.PSA]\npick = "last"')
    psa = read_config(path).all_variables["PSA"]
    assert (psa.pick, psa.unit) == ("last", "ng/mL")

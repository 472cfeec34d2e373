import pytest

from tests.etl.clinic import open_clinic


@pytest.fixture
def clinic(site):
    """The small hospital, after its first night."""
    open_clinic(site).run()
    return site

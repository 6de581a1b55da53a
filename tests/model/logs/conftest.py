import pytest

from tests.logs import Reader


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    return Reader(tmp_path_factory.mktemp("logs"))

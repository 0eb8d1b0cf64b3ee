import os

import pytest

from benchmarks.data import DATA

os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets. A test that asks for it is skipped without it."""
    if not DATA.is_dir():
        pytest.skip("set GRAPHCLUST_DATA to the folder of data sets")
    return DATA

import pytest

from graphclust.neighbors.indexes.dense import index


@pytest.fixture(autouse=True)
def sweep_cells_from_fewer_rows(monkeypatch):
    """Let data that is small enough for a quick test take the route of large data."""
    monkeypatch.setattr(index, "ALL_PAIRS_ROWS", index.FEW_ROWS)

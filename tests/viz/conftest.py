import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import graphclust as gcl


@pytest.fixture(scope="session")
def blobs():
    """Four far-apart groups of 75 rows in 6 columns, and the group of each row."""
    return make_blobs(300, 6, centers=4, cluster_std=0.6, random_state=0)


@pytest.fixture(scope="session")
def hostile_names():
    return [
        r"$\notacommand{x}$ and $^$",
        "</script><script>window.hacked = 1</script>",
        '<img src=x onerror="window.hacked = 1">',
        "Tom & Jerry <!-- $style",
    ]


@pytest.fixture(scope="session")
def hostile_result(hostile_names):
    """Two pairs of rows whose names and column names look like markup."""
    values = np.array([[0, 0], [0, 1], [9, 8], [9, 9]])
    frame = pd.DataFrame(values, index=hostile_names, columns=hostile_names[:2])
    return gcl.connected_components(gcl.knn_graph(frame, 1))

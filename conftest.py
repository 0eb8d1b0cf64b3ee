import numpy as np
import pytest

import graphclust


@pytest.fixture(autouse=True)
def _names_for_docstring_examples(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem) and not doctest_namespace:
        doctest_namespace.update(np=np, gcl=graphclust, knn_graph=graphclust.knn_graph)

"""What holds for all of the model's objects: they are immutable, they pickle, they show safely."""

import pickle
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from graphclust import Clustering, Dendrogram, Graph, as_source
from graphclust.model.immutable import Immutable

MARKUP = "<script>&"


def objects():
    source = as_source(pd.DataFrame({MARKUP: [0.0, 1, 5]}, index=[MARKUP, "b", "c"]))
    extras = {MARKUP: np.arange(3)}
    graph = Graph.from_edges(
        3, [0], [1], kind="distance", source=source, node_attributes=extras, params={MARKUP: MARKUP}
    )
    return {
        "source": source,
        "graph": graph,
        "clustering": Clustering(graph, [0, 0, 1], models=[extras, {}], row_attributes=extras),
        "dendrogram": Dendrogram(graph, [[0, 1]], [1], params={"note": MARKUP}),
    }


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, Mapping | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from arrays_in(item)
    elif isinstance(value, Immutable):
        for name in dir(value):
            is_kept = not name.startswith("_") and name not in ("tails", "once", "degrees")
            if is_kept and (part := getattr(value, name)) is not value:
                yield from arrays_in(part)


@pytest.mark.parametrize("name", objects())
def test_nothing_can_be_changed_before_or_after_pickling(name):
    original = objects()[name]
    list(arrays_in(original))  # fills the caches, which are pickled too
    copy = pickle.loads(pickle.dumps(original))
    assert repr(copy) == repr(original)
    for obj in (original, copy):
        assert {array.flags.writeable for array in arrays_in(obj)} == {False}
        with pytest.raises(AttributeError):
            obj.params = {}
        with pytest.raises(TypeError):
            getattr(obj, "params", ())["new"] = 1


def test_a_pickled_result_keeps_its_labels_models_and_transform():
    result = objects()["clustering"]
    assert result.clusters[0].size == 2  # cached values are pickled too
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_frame().equals(result.to_frame())
    assert copy.clusters[0].model[MARKUP].tolist() == [0, 1, 2]
    assert copy.graph.source.transform([[7]]).tolist() == [[7]]


def test_the_arrays_of_the_caller_stay_writable_and_later_changes_do_not_reach_the_weights():
    weights, labels = np.array([2.0]), np.array([0, 1])
    result = Clustering(Graph.from_edges(2, [0], [1], weights, kind="distance"), labels)
    weights[0], labels[1] = 9, 0
    assert (result.graph.weights.tolist(), result.labels.tolist()) == ([2, 2], [0, 1])


@pytest.mark.parametrize("name", objects())
def test_the_notebook_view_escapes_the_users_text(name):
    view = objects()[name]._repr_html_()
    assert "&lt;script&gt;&amp;" in view
    assert "<script" not in view


def test_the_views_of_a_large_result_are_short():
    result = Clustering(Graph.from_edges(5000, [], [], kind="distance"), np.arange(5000) // 2)
    assert repr(result) == "Clustering(2,500 clusters of 5,000 rows; sizes 2, 2, 2, 2, 2, 2, …)"
    assert len(result._repr_html_()) < 5000


def test_rank_and_groups_follow_content_and_not_order_type_or_storage():
    rng = np.random.default_rng(0)
    X, shuffle = rng.integers(-1, 2, size=(200, 4)), rng.permutation(200)
    source = as_source(X)
    assert len(source.distinct) == len(np.unique(X, axis=0))
    assert (X[source.distinct][source.groups] == X).all()
    assert (source.order[source.rank] == np.arange(200)).all()
    signed_zeros = np.where(X == 0, -0.0, X)
    for other in (X.astype(np.float32), sparse.csr_array(X), signed_zeros):
        assert (as_source(other[shuffle]).groups == source.groups[shuffle]).all()

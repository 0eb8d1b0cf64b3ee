import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine, make_blobs

import graphclust as gcl


@pytest.fixture(scope="module")
def wine():
    bunch = load_wine(as_frame=True)
    return bunch.data.set_axis([f"wine {i}" for i in range(178)]), bunch.target.to_numpy()


def test_features_are_the_largest_standardized_differences(wine):
    X, labels = wine
    for profile in gcl.describe(labels, X, n_features=4):
        inside, rest = X[labels == profile.label].mean(), X[labels != profile.label].mean()
        scores = (inside - rest) / X.std(ddof=0)
        names = scores.abs().nlargest(4).index.tolist()
        assert [feature.name for feature in profile.features] == names
        found = [(f.score, f.mean, f.rest) for f in profile.features]
        assert_allclose(found, np.column_stack([scores[names], inside[names], rest[names]]))
        assert profile.features[0].text.startswith("high" if scores[names[0]] > 0 else "low")


def test_means_survive_a_large_offset_in_float32():
    X = np.random.default_rng(0).normal(size=(50_000, 3)).astype(np.float32) + 10_000
    labels = np.arange(50_000) % 2
    X[labels == 1, 2] += 1
    (feature,) = gcl.describe(labels, X)[1].features
    assert feature.column == 2
    assert feature.mean - feature.rest == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_typical_rows_are_central_and_named(wine, metric):
    X, labels = wine[0][40:80], wine[1][40:80]
    for profile in gcl.describe(labels, gcl.as_source(X, metric=metric), n_typical=1):
        rows = X[labels == profile.label]
        others = [rows.mean()] if metric == "euclidean" else rows
        assert profile.examples == [rows.index[cdist(rows, others, metric).sum(axis=1).argmin()]]


def test_texts_are_described_by_terms_and_openings():
    texts = ["news on tea " + "leaf " * 40, "news on tea", "news on cars", "news on cars wheels"]
    tea, cars = gcl.describe([0, 0, 1, 1], texts)
    assert {feature.name for feature in tea.features} == {"tea", "leaf"}
    assert cars.features[0].name == "cars"
    assert max(map(len, tea.examples)) == 70


def test_items_come_with_their_shares():
    baskets = [["tea", "milk"], ["tea"], ["beer", "milk"], ["beer", "nuts"]]
    (feature,) = gcl.describe(["day", "day", "night", "night"], baskets)[0].features
    assert (feature.name, feature.mean, feature.rest) == ("tea", 1, 0)


def test_a_vocabulary_names_the_columns_of_a_matrix():
    counts = sparse.csr_array(np.array([[3, 0], [2, 0], [0, 1], [0, 4]]))
    assert gcl.describe([0, 0, 1, 1], counts, column_names={"b": 1, "a": 0}).names == ["a", "b"]
    with pytest.raises(ValueError, match=r"one name per column \(2\)"):
        gcl.describe([0, 0, 1, 1], counts, column_names=["a"])


def test_categories_are_named_and_gaps_are_skipped():
    table = pd.DataFrame({"color": ["red", "red", None, "blue"], "age": [1, np.nan, 7, 9]})
    first = gcl.describe([0, 0, 1, 1], gcl.as_source(table, metric="gower"))[0]
    assert {f.text: (f.mean, f.rest) for f in first.features} == {
        "color=red": (1, 0),
        "low age": (1, 8),
    }


def test_overlapping_subspace_clusters_are_described_by_their_own_columns():
    X = np.random.default_rng(0).random((600, 4))
    X[:300, 0], X[200:500, 2] = 0.5 + X[:300, 0] / 100, 0.2 + X[200:500, 2] / 100
    members = gcl.Members.from_sets([np.arange(300), np.arange(200, 500)], 600)
    graph = gcl.proximity_graph(pd.DataFrame(X, columns=list("abcd")))
    models = [{"features": np.array([0])}, {"features": np.array([2])}]
    result = gcl.Clustering(graph, members.to_labels(), members=members, models=models)
    found = gcl.describe(result)
    assert found.names == ["a near 0.505", "c near 0.205"]
    assert found[1].size == 300
    assert found[1].features[0].rest == pytest.approx(np.delete(X[:, 2], np.s_[200:500]).mean())


def test_an_imported_graph_is_described_with_or_without_data():
    tails, heads = [0, 0, 0, 3, 4, 4, 1], [1, 2, 3, 4, 5, 6, 6]
    weights = [5, 5, 5, 1, 5, 5, 0.5]
    graph = gcl.Graph.from_edges(7, tails, heads, weights, kind="similarity", names=list("abcdefg"))
    result = gcl.Clustering(graph, np.array([0, 0, 0, 0, 1, 1, 1]))
    found = gcl.describe(result, n_typical=1)
    assert found.names == ["a", "e"]
    assert_array_equal(found.graph.to_scipy().toarray(), [[0, 1.5], [1.5, 0]])
    backwards = pd.DataFrame({"age": [9, 9, 9, 1, 1, 1, 1]}, index=list("gfedcba"))
    assert gcl.describe(result, X=backwards).names == ["low age", "high age"]


def test_stars_get_a_graph_between_the_clusters_that_touch():
    X = np.linspace(0, 1, 300)[:, None]
    fitted = gcl.KMeans(3).fit(X)
    left, middle, right = fitted.labels_[[0, 150, 299]]
    found = gcl.describe(fitted)
    assert set(found[middle].nearest) == {left, right}
    assert found[left].nearest == [middle]
    assert found.graph.node_attributes["size"].sum() == 300


def test_row_order_does_not_matter():
    X, labels = make_blobs(5000, 4, random_state=0)
    order = np.random.default_rng(0).permutation(5000)
    first, second = gcl.describe(labels, X), gcl.describe(labels[order], X[order])
    assert first.names == second.names
    assert_array_equal(first[0].typical, order[second[0].typical])


@pytest.mark.parametrize("labels", [[-1, -1, -1], [0, 0, 0], [0, 1, 2]])
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_degenerate_results_print(labels, store):
    found = gcl.describe(labels, store(np.array([[1.0, 0], [0, 0], [2, 3]])))
    assert len(found) == len(found.summary()) == found.graph.n_nodes == max(labels) + 1
    assert "of 3 rows" in repr(found)
    assert "of 3 rows" in found._repr_html_()


def test_views_are_short_and_keep_text_as_text():
    X = pd.DataFrame({"<b>{x}</b>": np.arange(200.0)})
    found = pickle.loads(pickle.dumps(gcl.describe(np.arange(200) // 2, X)))
    assert "low <b>{x}</b>" in repr(found)
    assert "80 more" in repr(found)
    assert "<b>" not in found._repr_html_()
    assert len(found.summary()) == 100


def test_bad_input_names_the_fix():
    with pytest.raises(ValueError, match="Call fit"):
        gcl.describe(gcl.KMeans())
    with pytest.raises(ValueError, match="X="):
        gcl.describe([0, 1])
    with pytest.raises(TypeError, match="cut a graph"):
        gcl.describe(gcl.knn_graph(np.eye(3), 1))
    with pytest.raises(ValueError, match=r"one row per label \(3\)"):
        gcl.describe(gcl.KMeans(2).fit(np.eye(3)), np.eye(4))


def test_an_edited_result_keeps_its_ids_and_names(shoppers):
    frame, segment = shoppers
    result = gcl.Clustering(gcl.knn_graph(gcl.preprocess(frame), 5), segment, verbatim=True)
    edited = result.merge([0, 1], name="online")
    found = gcl.describe(edited)
    assert [(profile.label, profile.size) for profile in found] == [(0, 250), (2, 50)]
    assert found["online"].label == 0
    assert found[2].rule.text == found[-1].rule.text == "channel is store"
    assert found.table.index.tolist() == ["online", 2]
    assert found.rules.index.tolist() == found.summary().index.tolist() == [0, 2]
    assert found.graph.names.tolist() == found.names
    assert "Cluster 0: online" in repr(found)
    assert gcl.evaluate(edited).per_cluster["name"].to_dict() == {0: "online", 2: "cluster 2"}
    with pytest.raises(IndexError, match="ids are 0, 2"):
        found[1]


def test_embeddings_are_described_by_what_the_rows_are():
    labels, vectors = np.arange(40) % 2, np.random.default_rng(0).normal(size=(40, 80))
    texts = [f"the {['tea', 'car'][row % 2]} was tried by tester{row}" for row in range(40)]
    result = gcl.Clustering(gcl.knn_graph(vectors + 3 * labels[:, None], 3), labels)
    reviews = pd.DataFrame({"review": texts, "stars": 1 + 4 * labels})
    for about, words in [(texts, {"tea"}), (reviews, {"tea", "low stars"})]:
        tea = gcl.describe(result.with_about(about))[0]
        assert words <= {feature.text for feature in tea.features}
        assert tea.examples == [texts[row] for row in tea.typical]
    assert "column" not in repr(gcl.describe(result.with_about(np.zeros((40, 4, 4)))))


@pytest.mark.parametrize("seed", range(3))
def test_remarks_that_have_nothing_to_do_with_the_clusters_do_not_name_them(shoppers, seed):
    words = np.random.default_rng(seed).integers(60, size=(300, 8))
    frame = shoppers[0].assign(remark=[" ".join(f"word{word}" for word in row) for row in words])
    assert gcl.describe(shoppers[1], frame).names == gcl.describe(*shoppers[::-1]).names


def test_a_few_short_texts_are_categories():
    result = gcl.Clustering(gcl.knn_graph(np.arange(6.0)[:, None], 1), [0, 0, 0, 1, 1, 1])
    assert gcl.describe(result.with_about(list("aaabbb"))).names == ["about=a", "about=b"]

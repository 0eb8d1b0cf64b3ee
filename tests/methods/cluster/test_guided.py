"""`cluster` with known labels, links, weights and batches."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.semi_supervised import LabelSpreading

import graphclust as gcl

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")


def blobs(n_rows=400, n_groups=4, seed=0, n_columns=10):
    return make_blobs(n_rows, n_columns, centers=n_groups, random_state=seed)


def some_of(truth, share, seed=0):
    return np.where(np.random.default_rng(seed).random(len(truth)) < share, truth, -1)


def true_links(truth, count, seed=0):
    pairs = np.random.default_rng(seed).integers(len(truth), size=(count, 2))
    is_same = truth[pairs[:, 0]] == truth[pairs[:, 1]]
    return {"must_link": pairs[is_same], "cannot_link": pairs[~is_same]}


def assert_obeys(result, must_link=(), cannot_link=()):
    assert all(result.labels[a] == result.labels[b] for a, b in must_link)
    assert all(result.labels[a] != result.labels[b] for a, b in cannot_link)


@pytest.fixture(scope="module")
def digits():
    return load_digits(return_X_y=True)


# Known labels


def test_a_few_labels_beat_label_spreading_and_none(digits):
    X, truth = digits
    known = some_of(truth, 0.05)
    result = gcl.cluster(X, known=known)
    peer = LabelSpreading(kernel="knn", n_neighbors=15).fit(X, known).transduction_
    assert ari(truth, result.labels) > max(ari(truth, peer), ari(truth, gcl.cluster(X).labels))
    assert_array_equal(result.names_of(result.labels)[known >= 0], known[known >= 0].astype(str))


def test_a_class_without_labels_becomes_a_new_cluster(digits):
    X, truth = digits
    graph, shares = gcl.cluster(X).graph, []
    for hidden in range(1, 10, 2):
        result = gcl.cluster(graph, known=np.where(truth == hidden, -1, some_of(truth, 0.1)))
        is_new = np.array([name is None for name in result.names])[result.labels]
        shares.append((is_new[truth == hidden].mean(), is_new[truth != hidden].mean()))
    found, mistaken = np.mean(shares, axis=0)
    assert found > 0.75
    assert mistaken < 0.03


@pytest.mark.parametrize(
    "as_given",
    [
        list,
        pd.Categorical,
        lambda labels: pd.Series(labels, dtype="string"),
        lambda labels: np.array([label or "-1" for label in labels]),
        lambda labels: [label or np.nan for label in labels],
        lambda labels: {row: label for row, label in enumerate(labels) if label},
        lambda labels: pd.Series(labels).dropna(),
    ],
)
def test_labels_of_any_kind_name_the_clusters(as_given):
    X, truth = blobs(200)
    labels = [None] * 200
    labels[np.flatnonzero(truth == 0)[5]], labels[np.flatnonzero(truth == 1)[5]] = "cat", "dog"
    result = gcl.cluster(X, known=as_given(labels))
    assert ari(truth, result.labels) == 1
    assert [result.names[result.labels[truth == k][0]] for k in range(3)] == ["cat", "dog", None]


def test_whole_floats_are_named_as_integers_and_a_series_is_matched_by_name():
    X, truth = blobs(200)
    frame = pd.DataFrame(X, index=[f"row {i}" for i in range(200)])
    known = pd.Series(np.where(np.arange(200) < 40, truth, np.nan), frame.index)
    result = (
        gcl.GraphClustering().fit(frame, known=known.sample(frac=1, random_state=0)).clustering_
    )
    assert_array_equal(result.names_of(result.labels), truth.astype(str))
    assert_array_equal(result.predict(frame + 0.01), result.labels)


def test_one_label_follows_a_long_shape_and_joins_two_groups():
    X, truth = make_moons(1500, noise=0.06, random_state=0)
    ends = {int(X[:, 0].argmin()): "upper", int(X[:, 0].argmax()): "lower"}
    assert ari(truth, gcl.cluster(X, known=ends).labels) > 0.98
    X, truth = blobs()
    assert ari(truth // 2, gcl.cluster(X, known=some_of(truth // 2, 0.1)).labels) == 1


def test_labels_in_one_corner_of_a_group_claim_all_of_it():
    X, truth = blobs(900, 3)
    known = np.where((truth == 0) & (X[:, 0] > X[truth == 0, 0].mean() + 1), 0, -1)
    assert ari(truth, gcl.cluster(X, known=known).labels) == 1


def test_known_labels_hold_for_every_count():
    X, truth = blobs(500, 5)
    known = np.where(truth < 3, some_of(truth, 0.1), -1)
    result = gcl.cluster(X, known=known)
    for count in (3, 4, 5, 9):
        cut = result.recut(count)
        assert cut.n_clusters == count
        assert_array_equal(cut.names_of(cut.labels)[known >= 0], known[known >= 0].astype(str))
    assert result.coarser().coarser().coarser().n_clusters == 3
    with pytest.raises(ValueError, match="less than the 3 labels"):
        result.recut(2)


def test_equal_and_blank_rows_keep_what_is_known_of_them():
    texts = [f"{word} {word}{i % 9} {word}{i % 7}" for word in ("cat", "tax") for i in range(60)]
    known = {0: "pets", 60: "money", 120: "money", 121: "pets"}
    result = gcl.cluster([*texts, texts[0], "", ""], known=known)
    assert result.names_of(result.labels)[[0, 1, 61, 120, 121, 122]].tolist() == [
        *("pets", "pets", "money", "money", "pets", "pets")
    ]


# Links


@pytest.mark.parametrize("seed", range(6))
def test_arbitrary_links_hold_in_every_cut(seed):
    X, _ = blobs(240, seed=seed)
    X[200:] = X[:40]
    colors = np.random.default_rng(seed).integers(2 + seed % 2, size=240)
    links = true_links(colors, 10 * 3**seed // 4 + 2, seed)
    result = gcl.cluster(X, **links, min_cluster_size=1 + 20 * (seed == 2))
    for cut in (result, result.finer(), result.coarser(), result.coarser().coarser()):
        assert_obeys(cut, **links)
    assert_obeys(three := result.recut(3), **links)
    assert three.n_clusters == 3 or seed == 2


def test_one_link_corrects_whole_clusters():
    X, truth = blobs()
    a, b = (np.flatnonzero(truth == k)[0] for k in (0, 1))
    assert ari(np.maximum(truth, 1), gcl.cluster(X, must_link=[(a, b)]).labels) == 1
    for other in (1, 2, 3):
        b = np.flatnonzero(truth == other)[0]
        assert gcl.cluster(X, 2, cannot_link=[(a, b)]).sizes.min() >= 100
        assert gcl.cluster(X, 3, must_link=[(a, b)]).sizes.tolist() == [200, 100, 100]


def test_true_links_improve_the_clusters(digits):
    X, truth = digits
    result = gcl.cluster(X, **true_links(truth, 2000))
    assert ari(truth, result.labels) > ari(truth, gcl.cluster(X).labels)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"must_link": [(0, 1), (1, 2)], "cannot_link": [(2, 0)]}, "must_link: rows 0 and 2"),
        ({"must_link": [(0, 1)], "cannot_link": [(1, 0)]}, "must_link: rows 0 and 1"),
        ({"known": {0: "a", 5: "b"}, "must_link": [(0, 1), (1, 5)]}, "known as 'a' and 'b'"),
        ({"known": {0: "a", 5: "a"}, "cannot_link": [(0, 5)]}, "both are known as 'a'"),
        ({"cannot_link": [(3, 3)]}, "with itself"),
        ({"cannot_link": [(0, 1), (1, 2), (2, 0)], "n_clusters": 2}, "There is no way"),
        ({"must_link": [(0, 60)]}, "rows go from 0 to 59"),
        ({"must_link": [("x", "y")]}, "no row has that name"),
        ({"must_link": [0, 1]}, "must be pairs"),
        ({"known": [0, 1]}, "one label per row"),
        ({"sample_weight": -np.ones(60)}, "not negative"),
        ({"batches": [0, 1] * 30, "metric": "gower"}, "cannot be moved"),
        ({"batches": [0] * 59 + [None]}, "no label for row 59"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        gcl.cluster(blobs(60)[0], **options)


def test_links_name_the_nodes_of_a_network():
    network = nx.relabel_nodes(nx.ring_of_cliques(4, 10), lambda node: f"n{node}")
    result = gcl.cluster(network, must_link=[("n5", "n25")], known={"n15": "second"})
    assert result.labels[5] == result.labels[25]
    assert result.names[result.labels[12]] == "second"


# Weights


def tables_of_each_kind(rng):
    X, truth = make_blobs(150, 6, centers=4, cluster_std=3, random_state=int(rng.integers(99)))
    yield X
    yield X[:, :2]
    yield pd.DataFrame({"age": X[:, 0], "pay": np.exp(X[:, 1] / 5), "sex": truth % 2 == 0})
    yield [" ".join(f"w{w}" for w in rng.integers(20 * k, 20 * k + 45, 9)) for k in truth]


@pytest.mark.parametrize("seed", range(2))
def test_weights_equal_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    for X in tables_of_each_kind(rng):
        weights = rng.integers(seed % 2, 5, len(X))
        rows = np.repeat(np.arange(len(X)), weights)
        repeated = X.iloc[rows] if hasattr(X, "iloc") else np.array(X)[rows].tolist()
        for options in ({}, {"n_clusters": 5, "min_cluster_size": 40}):
            weighted = gcl.cluster(X, sample_weight=weights, **options).labels[rows]
            assert ari(gcl.cluster(repeated, **options).labels, weighted) == 1


def test_huge_tiny_and_zero_weights():
    X, truth = blobs(200)
    weights = np.random.default_rng(0).uniform(1, 3, 200) * (np.arange(200) % 5 > 0)
    for scale in (1e-6, 1e9):
        assert ari(truth, gcl.cluster(X, sample_weight=scale * weights).labels) == 1


# Batches


def shifted(X, batches, seed):
    shifts = np.random.default_rng(seed).normal(size=(batches.max() + 1, X.shape[1]))
    return X + 0.7 * X.std() * shifts[batches]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shares", [[0.5] * 4, [0, 1, 0.5, 0.5, 0.5], [0.1, 0.9, 0.3, 0]])
def test_clusters_do_not_follow_the_batch(shares, seed):
    X, truth = blobs(500, len(shares), seed, n_columns=20)
    batches = (np.random.default_rng(seed).random(500) < np.array(shares)[truth]).astype(int)
    X = shifted(X, batches, seed)
    assert ari(truth, gcl.cluster(X).labels) < 0.9
    result = gcl.cluster(X, batches=np.array(["Monday", "Friday"])[batches])
    assert ari(truth, result.labels) > 0.98
    assert_array_equal(result.predict(X + 0.01), result.labels)


def test_groups_that_are_shifted_differently_still_meet():
    X, truth = blobs(600, 4, n_columns=30)
    batches = np.arange(600) % 2
    by_group = 1.5 * np.random.default_rng(1).normal(size=(4, 30))
    X = shifted(X + by_group[truth] * batches[:, None], batches, 0)
    assert ari(truth, gcl.cluster(X, batches=batches).labels) > 0.98


def test_batches_of_one_group_give_one_cluster():
    batches = np.arange(600) % 5
    X = shifted(5 * np.random.default_rng(0).normal(size=(600, 20)), batches, 0)
    assert gcl.cluster(X, batches=batches).n_clusters == 1


def test_counts_and_networks_lose_their_batches():
    rng, truth, batches = np.random.default_rng(0), np.arange(300) % 3, np.arange(300) // 150
    rates = rng.gamma(0.3, size=(3, 400))[truth] + rng.gamma(0.3, size=(2, 400))[batches]
    assert ari(truth, gcl.cluster(rng.poisson(rates / 2), batches=batches).labels) == 1
    chances = np.where(truth[:, None] == truth, 0.6, 0.02) / (1 + 9 * (batches[:, None] != batches))
    network = nx.from_numpy_array(np.triu(rng.random((300, 300)) < chances, 1) * 1.0)
    assert ari(truth, gcl.cluster(network, batches=batches).labels) == 1


def test_options_may_name_columns():
    X, truth = blobs(200)
    batches = np.arange(200) % 2
    frame = pd.DataFrame(shifted(X, batches, 0)).assign(day=batches, kind=some_of(truth, 0.2))
    result = gcl.cluster(frame, known="kind", batches="day")
    assert_array_equal(result.names_of(result.predict(frame)), truth.astype(str))
    with pytest.raises(ValueError, match="no such column"):
        gcl.cluster(frame, batches="week")


# All together


@pytest.fixture(scope="module")
def guided():
    X, truth = make_blobs(300, 8, centers=5, cluster_std=3, random_state=0)
    batches = np.arange(300) % 2
    per_row = {
        "known": np.where(truth < 2, some_of(truth, 0.1), -1),
        "sample_weight": 1 + np.arange(300) % 3,
        "batches": batches,
    }
    X, links = shifted(X, batches, 0), true_links(truth, 60)
    return X, per_row, links, gcl.cluster(X, **per_row, **links)


def test_the_order_of_the_rows_does_not_matter(guided):
    X, per_row, links, result = guided
    order = np.random.default_rng(0).permutation(300)
    options = {name: values[order] for name, values in per_row.items()}
    options |= {name: np.argsort(order)[pairs] for name, pairs in links.items()}
    assert ari(result.labels[order], gcl.cluster(X[order], **options).labels) == 1


def test_guidance_survives_files(guided, tmp_path):
    X, _, links, result = guided
    gcl.save(result, tmp_path / "model")
    gcl.write_graphml(result, tmp_path / "result.graphml")
    loaded = gcl.load(tmp_path / "model")
    assert_array_equal(loaded.predict(X + 0.01), result.predict(X + 0.01))
    for restored in (loaded, gcl.read_graphml(tmp_path / "result.graphml")):
        assert_array_equal(restored.labels, result.labels)
        assert_obeys(restored.recut(7), **links)
        assert {"0", "1"} <= set(restored.recut(7).names)


def test_a_guided_result_can_be_judged_and_edited(guided):
    X, per_row, links, result = guided
    assert gcl.stability(result, n_resamples=2).mean > 0.7
    swept = gcl.sweep(gcl.cluster, X, n_neighbors=[10, 14], n_resamples=0, **per_row)
    assert swept.n_clusters.max() < 8
    fitted = gcl.GraphClustering().fit(X, **per_row, **links)
    assert_array_equal(fitted.labels_, result.labels)
    assert result.split("0").n_clusters > result.n_clusters
    with pytest.raises(ValueError, match="partial_fit cannot follow"):
        fitted.partial_fit(X[:5])

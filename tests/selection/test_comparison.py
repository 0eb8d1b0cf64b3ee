from functools import partial

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.cluster import KMeans
from sklearn.datasets import make_moons
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import graphclust as gcl

X, TRUTH = make_moons(300, noise=0.05, random_state=0)


def test_lines_equal_separate_evaluations():
    methods = {"round": gcl.KMeans(2), "dense": gcl.DBSCAN(0.2)}
    table = gcl.compare(X, methods, truth=TRUTH)
    assert not hasattr(methods["round"], "labels_")
    for name, estimator in methods.items():
        alone = gcl.evaluate(estimator.fit(X), TRUTH)
        assert table.loc[name].drop("seconds").to_dict() == {n: alone[n] for n in list(table)[:-1]}
    assert table.ari["dense"] == 1 > table.ari["round"]
    assert (table.seconds > 0).all()


def test_every_way_to_ask_gives_one_table():
    tables = [
        gcl.compare(X, [gcl.KMeans(2), gcl.Agglomerative(2)], truth=TRUTH, n_resamples=0),
        gcl.compare(X, ["kmeans", "Agglomerative"], truth=TRUTH, n_clusters=2, n_resamples=0),
        gcl.compare(X, (gcl.KMeans, gcl.Agglomerative), truth=TRUTH, n_clusters=2, n_resamples=0),
        gcl.compare(
            methods=[gcl.KMeans(2).fit(X), gcl.Agglomerative(2).fit(X).clustering_],
            truth=TRUTH,
            n_resamples=0,
        ),
    ]
    for table in tables[1:]:
        assert_frame_equal(table.drop(columns="seconds"), tables[0].drop(columns="seconds"))


def test_partitioners_cut_and_are_scored_in_one_imported_graph():
    snn = gcl.snn_graph(gcl.knn_graph(X))
    graph = gcl.Graph.from_scipy(snn.to_scipy(), kind="similarity")
    methods = [gcl.leiden, partial(gcl.leiden, resolution=3), (gcl.agglomerate, {"n_clusters": 2})]
    table = gcl.compare(graph, methods)
    assert table.index.tolist() == ["leiden()", "leiden(resolution=3)", "agglomerate"]
    assert table.modularity.iloc[0] == pytest.approx(gcl.leiden(graph).params["modularity"])
    assert table.n_clusters.iloc[1] > table.n_clusters.iloc[0] > table.n_clusters.iloc[2]


def test_other_libraries_and_plain_labels_join_in():
    theirs, guess = KMeans(2, random_state=0), np.arange(300) % 2
    table = gcl.compare(X, {"theirs": theirs, "guess": guess}, truth=TRUTH)
    assert table.ari["theirs"] == pytest.approx(adjusted_rand_score(TRUTH, theirs.fit_predict(X)))
    assert table.stability.isna().tolist() == [False, True]


def test_texts_reach_each_method_in_the_form_it_takes():
    texts = [f"{topic} word{i}" for topic in ("tea leaf cup", "car road") for i in range(10)]
    theirs = KMeans(2, n_init=10, random_state=0)
    methods = [gcl.KMeans(2), theirs, make_pipeline(TfidfVectorizer(), theirs)]
    assert gcl.compare(texts, methods, truth=[0] * 10 + [1] * 10).ari.tolist() == [1, 1, 1]


def test_baskets_suit_every_method():
    rng = np.random.default_rng(0)
    baskets = [{f"{'ab'[i % 2]}{item}" for item in rng.integers(8, size=4)} for i in range(200)]
    table = gcl.compare(baskets, [gcl.ROCK, gcl.cluster], truth=np.arange(200) % 2, n_clusters=2)
    assert table.ari.min() > 0.95


def test_the_default_methods_need_only_data():
    table = gcl.compare(X, truth=TRUTH, n_resamples=0)
    assert len(table) == 4
    assert table.ari["GraphClustering"] == 1


def test_bad_requests_name_the_cause():
    with pytest.raises(ValueError, match="in the method 'broken'"):
        gcl.compare(X, {"broken": gcl.KMeans(-1)})
    with pytest.raises(ValueError, match="needs the data"):
        gcl.compare(methods=[gcl.KMeans(2)])
    for swapped in [([gcl.KMeans(2)], X), ([gcl.KMeans(2).fit(X)],)]:
        with pytest.raises(ValueError, match="takes the data and then"):
            gcl.compare(*swapped)
    with pytest.raises(ValueError, match="their names"):
        gcl.compare(X, ["no such method"])
    with pytest.raises(ValueError, match="same rows"):
        gcl.compare(methods=[gcl.KMeans(2).fit(X), gcl.KMeans(2).fit(X[:50])])


def test_the_usual_methods_take_a_mixed_frame():
    frame = pd.DataFrame(X + 9 * TRUTH[:, None], columns=["a", "b"]).assign(kind=["p", "q"] * 150)
    table = gcl.compare(
        frame.sample(frac=1, random_state=0), truth=pd.Series(TRUTH), n_clusters=2, n_resamples=0
    )
    assert table.ari["KMeans"] == table.ari["GraphClustering"] == 1

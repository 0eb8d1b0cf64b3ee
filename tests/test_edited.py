"""Everything that takes a result must show an edited one rightly: by its ids and its names."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.text import Text
from numpy.testing import assert_array_equal

import graphclust as gcl

TRUTH = np.repeat(range(5), [70, 60, 50, 40, 30])
RNG = np.random.default_rng(0)
X = 14 * ((TRUTH[:, None] + np.arange(4)) % 5) + RNG.normal(size=(250, 4))
SETS = 1.0 * (RNG.random((250, 50)) < np.where(np.arange(50) // 10 == TRUTH[:, None], 0.7, 0.01))
FITS = {
    "cluster": lambda: gcl.cluster(X),
    "KMeans": lambda: gcl.KMeans(5).fit(X).clustering_,
    "PROCLUS": lambda: gcl.PROCLUS(5).fit(X).clustering_,
    "MAFIA": lambda: gcl.MAFIA().fit(X).clustering_,
    "SNNTopics": lambda: gcl.SNNTopics().fit(SETS).clustering_,
    "HypergraphClustering": lambda: gcl.HypergraphClustering().fit(SETS).clustering_,
}


@pytest.fixture(params=FITS)
def result(request):
    return edited(request.param)


@cache
def edited(name):
    """Return a result with a gap among its ids."""
    result = FITS[name]()
    return result.merge([0, 1]).drop(result.ids[-1]).split(2, 2).rename({3: "sport"})


def test_descriptions_and_scores_go_by_id(result):
    found, scores = gcl.describe(result), gcl.evaluate(result, TRUTH)
    for table in result.summary(), found.summary(), scores.per_cluster:
        assert table.index.tolist() == result.ids.tolist()
        assert table["size"].tolist() == result.sizes[result.ids].tolist()
    assert "sport" in str(found)
    assert "sport" in result._repr_html_()
    assert set(found[3].typical) <= set(result.members[3])
    compact = gcl.evaluate(result.compact(), TRUTH)
    assert dict(scores) == pytest.approx(dict(compact), nan_ok=True)
    table = gcl.compare(methods=[result], truth=TRUTH, n_resamples=0)
    assert table["n_clusters"].tolist() == [result.n_clusters]


def test_stability_goes_by_id():
    found = gcl.stability(lambda X: gcl.KMeans(5).fit(X).clustering_.drop(1), X, n_resamples=1)
    assert found.per_cluster.index.tolist() == [0, 2, 3, 4]
    assert "40" in found._repr_html_()


def test_pictures_show_the_names(result):
    figure = gcl.plot(result).figure
    assert any("sport" in text.get_text() for text in figure.findobj(Text))
    plt.close(figure)


def test_the_explorer_shows_the_names(result, tmp_path):
    view = gcl.explore(result)
    view.save(tmp_path / "page.html")
    assert_array_equal(view.result.labels, result.labels)
    assert view.result.names == result.names


def test_files_keep_ids_and_names(result, tmp_path):
    gcl.write_labels(result, tmp_path / "labels.csv")
    assert_array_equal(
        pd.read_csv(tmp_path / "labels.csv")["cluster_name"] == "sport", result.labels == 3
    )
    gcl.write_graphml(result, tmp_path / "result.graphml")
    gcl.save(result, tmp_path / "result.gcl")
    for copy in gcl.read_graphml(tmp_path / "result.graphml"), gcl.load(tmp_path / "result.gcl"):
        assert_array_equal(copy.labels, result.labels)
        assert (copy.names, copy.n_clusters) == (result.names, result.n_clusters)

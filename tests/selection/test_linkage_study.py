import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from graphclust import linkage_study


def test_the_trees_agree_closely_only_where_there_are_clusters():
    table = linkage_study(200, n_repeats=2)
    is_clustered = table.distribution == "concentrated"
    assert list(table.metric) == ["euclidean", "canberra", "braycurtis"] * 3
    assert (table.agreement[is_clustered] > 0.97).all()
    assert (table.agreement[~is_clustered] < 0.85).all()
    assert (table.height_correlation > 0.95).all()


def test_a_line_of_the_table_is_what_scipy_finds():
    options = {"distributions": ["skewed"], "metrics": ["canberra"], "random_state": 3}
    line = linkage_study(60, n_repeats=1, **options).iloc[0]
    distances = pdist(np.random.default_rng([3, 0]).random((60, 50)) ** 3, "canberra")
    trees = [hierarchy.cophenet(hierarchy.linkage(distances, m)) for m in ("average", "single")]
    expected = np.corrcoef([*trees, distances])[np.triu_indices(3, 1)]
    assert [line.agreement, line.upgma_fit, line.slink_fit] == pytest.approx(expected)


@pytest.mark.parametrize(
    "options", [{"n_samples": 2}, {"metrics": "euclidean"}, {"distributions": ["normal"]}]
)
def test_bad_options_are_explained(options):
    with pytest.raises(ValueError, match="must be"):
        linkage_study(**options)

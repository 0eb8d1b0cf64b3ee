import numpy as np
import pytest

from graphclust.datasets import make_baskets


def test_baskets_follow_the_options():
    baskets, labels, groups = make_baskets(4000, 4000, n_clusters=4, skew=0, noise=0.25)
    assert np.mean(labels == -1) == 0.25
    assert np.mean(list(map(len, baskets))) == pytest.approx(5, abs=0.15)
    assert np.bincount(list(groups.values())).tolist() == 4 * [1000]
    pairs = zip(baskets, labels, strict=True)
    at_home = [groups[item] == label for items, label in pairs if label >= 0 for item in items]
    assert np.mean(at_home) == pytest.approx(0.85 + 0.15 / 4, abs=0.02)


def test_the_seed_decides():
    assert make_baskets(50)[0] == make_baskets(50)[0] != make_baskets(50, random_state=1)[0]


def test_more_groups_than_items_are_refused():
    with pytest.raises(ValueError, match="n_items"):
        make_baskets(10, 3, n_clusters=4)

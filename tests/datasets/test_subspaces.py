import numpy as np
import pytest

from graphclust.datasets import make_subspaces


@pytest.mark.parametrize("overlap", [0, 0.4])
def test_clusters_are_tight_in_their_own_columns(overlap):
    X, truth = make_subspaces(1000, 12, n_clusters=4, width=0.05, noise=0.2, overlap=overlap)
    for members, features in truth:
        assert np.flatnonzero(np.ptp(X[members], axis=0) <= 0.05).tolist() == features.tolist()
    assert len(np.unique(np.concatenate([members for members, _ in truth]))) == 800
    assert len(np.intersect1d(truth[0].members, truth[1].members)) == 200 * overlap


def test_a_gaussian_has_a_quarter_of_the_width_as_deviation():
    X, [(members, features)] = make_subspaces(n_clusters=1, width=0.2, spread="gaussian")
    assert X[members][:, features].std(axis=0) == pytest.approx(0.05, rel=0.1)


def test_the_seed_decides_the_data():
    first, again, other = (make_subspaces(50, random_state=seed)[0] for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(
    "options",
    [{"n_relevant": 21}, {"n_relevant": (4, 2)}, {"noise": 1}, {"width": 0}, {"spread": ""}],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        make_subspaces(**options)

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graphclust.datasets import make_concepts


@pytest.mark.parametrize(("model", "n_used"), [("pure", 2), ("multiple", 3)])
def test_words_follow_the_mixture(model, n_used):
    X, labels, vocabularies, mixing = make_concepts(4000, n_clusters=2, model=model, overlap=0.3)
    assert_array_equal(X.sum(axis=1), 60)
    assert_array_equal((mixing > 0).sum(axis=1), n_used)
    assert len(np.intersect1d(vocabularies[1], vocabularies[2])) == 30
    for label, shares in enumerate(mixing):
        expected = np.zeros(X.shape[1])
        for words, share in zip(vocabularies, shares, strict=True):
            odds = 1 / np.arange(1, len(words) + 1)
            expected[words] += share * odds / odds.sum()
        assert_allclose(X[labels == label].mean(axis=0) / 60, expected, atol=0.004)


def test_background_documents_use_only_general_words():
    X, labels, *_ = make_concepts(200, noise=0.25, poisson=True)
    assert (labels == -1).sum() == 50
    assert X[labels == -1][:, 500:].nnz == 0
    assert X.sum(axis=1).std() > 5


def test_the_seed_decides_the_draw():
    first, again, other = (make_concepts(50, random_state=seed).X for seed in (1, 1, 2))
    assert (first != again).nnz == 0 < (first != other).nnz


@pytest.mark.parametrize("options", [{"model": "mixed"}, {"noise": 2}, {"n_clusters": 0}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        make_concepts(**options)

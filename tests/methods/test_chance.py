"""With their defaults, the methods that choose the number of clusters leave a Gaussian whole."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")
BY_DENSITY = ["JarvisPatrick", "SNNDensity", "DENCLUE", "DBSCAN"]


@pytest.mark.parametrize("name", [*BY_DENSITY, "MutualNeighbors", "Chameleon", "OptiGrid"])
def test_one_gaussian_stays_in_one_piece(name):
    counts = []
    for seed, shape in enumerate([(150, 3), (400, 1), (400, 2), (200, 20), (900, 2), (300, 6)]):
        labels = getattr(gcl, name)().fit_predict(np.random.default_rng(seed).normal(size=shape))
        assert np.mean(labels > 0) < 0.05, shape
        counts.append(labels.max() + 1)
    assert np.median(counts) == 1
    assert max(counts) <= 4


@pytest.mark.parametrize("name", BY_DENSITY)
@pytest.mark.parametrize("n_columns", [2, 10])
def test_a_large_gaussian_beside_a_small_one_gives_two_clusters(name, n_columns):
    X = np.random.default_rng(n_columns).normal(size=(830, n_columns))
    X[:30] = 0.2 * X[:30] + 20
    labels = getattr(gcl, name)().fit_predict(X)
    assert labels.max() == 1
    assert np.mean(labels[:30] == 1) > 0.8
    assert (labels[30:] < 1).all()


@pytest.mark.parametrize("name", ["DENCLUE", "MutualNeighbors"])
def test_thin_arms_are_not_taken_for_chance(name):
    angles, arms = np.tile(np.linspace(2, 9, 150), 3), np.arange(450) // 150
    points = angles * np.exp(1j * (angles + arms * 2 * np.pi / 3))
    labels = getattr(gcl, name)().fit_predict(np.c_[points.real, points.imag])
    assert adjusted_rand_score(arms, labels) > 0.9


@pytest.mark.parametrize("n_words", [100, 2000])
def test_texts_of_random_words_have_no_topics(n_words):
    rng, chances = np.random.default_rng(n_words), 1 / np.arange(1, n_words + 1)
    words = rng.choice(n_words, (300, 25), p=chances / chances.sum())
    texts = [" ".join(f"w{word}" for word in line) for line in words]
    assert gcl.SNNTopics().fit(texts).topics_ == ()

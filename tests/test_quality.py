"""A quick guard of the quality on real sets, and the fitting of the rules."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score

from benchmarks.quality import fit, generated
from benchmarks.quality.__main__ import TOLD, UNTOLD, main
from benchmarks.quality.examples import generated_examples
from graphclust.partition.community_tree.rules import score

SMALL_SETS = (
    "tr11 tr45 tweet89 pollen baron_mouse ORL warp_pie wine penguins dermatology ecoli zoo heart_c "
    "penguins_full football dolphins karate polblogs aggregation spiral jain flame atom lsun"
)


@pytest.mark.usefixtures("data_dir")
def test_small_real_sets_score_well_above_the_peers():
    table = main(["--shipped", *SMALL_SETS.split()])
    assert table[UNTOLD].mean() > max(0.8, table["peer"].mean() + 0.1)
    assert table[TOLD].mean() > max(0.8, table["peer told K"].mean())


def test_a_fitted_rule_judges_unseen_splits():
    examples = [e for e in generated_examples(generated.network, 24) if len(e.leaves) < 400]
    rule = fit.fit_splits(examples[::2])
    weights = np.concatenate([e.weights / e.weights.sum() for e in examples[1::2]])
    truth = np.concatenate([e.likeness for e in examples[1::2]])
    estimates = np.concatenate([expit(score(rule, e.features)) for e in examples[1::2]])
    mean = np.average(truth, weights=weights)
    assert weights @ (estimates - truth) ** 2 < 0.6 * weights @ (mean - truth) ** 2


def test_the_index_of_leaves_is_that_of_their_rows():
    rng = np.random.default_rng(0)
    leaves, truth, labels = rng.integers(9, size=200), rng.integers(3, size=200), np.arange(9) % 4
    truth = np.where(rng.random(200) < 0.6, leaves % 3, truth)
    counts = np.histogram2d(leaves, truth, [9, 3])[0]
    assert_allclose(fit.leaf_ari(counts, labels), adjusted_rand_score(truth, labels[leaves]))

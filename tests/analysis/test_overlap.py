from itertools import product

import numpy as np
import pytest

from graphclust import overlap_f1


def mean_best_f1(sets, others):
    return np.mean([max(2 * len(a & b) / (len(a) + len(b)) for b in others) for a in sets])


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_the_definition_on_sets(seed):
    rng = np.random.default_rng(seed)
    found, truth = (
        [(rng.choice(60, rng.integers(1, 30)), rng.choice(8, 3)) for _ in range(n)] for n in (6, 4)
    )
    rows = [[set(rows) for rows, _ in side] for side in (truth, found)]
    cells = [[set(product(*cluster)) for cluster in side] for side in (truth, found)]
    expected = [mean_best_f1(*sides[::step]) for sides in (rows, cells) for step in (1, -1)]
    assert overlap_f1(found, truth) == pytest.approx(expected)


def test_labels_leave_out_noise_and_have_no_cells():
    score = overlap_f1([0, 0, -1, 5], [[0, 1], [3]])
    assert score[:2] == (1, 1)
    assert np.isnan(score[2:]).all()


def test_finding_nothing_is_right_only_if_there_is_nothing():
    assert overlap_f1([], [([0], [0])]) == (0, 0, 0, 0)
    assert overlap_f1([], []) == (1, 1, 1, 1)


def test_bad_input_is_explained():
    with pytest.raises(ValueError, match="flatnonzero"):
        overlap_f1([np.array([True, False])], [[0]])
    with pytest.raises(TypeError, match="truth must be"):
        overlap_f1([[0]], 3)

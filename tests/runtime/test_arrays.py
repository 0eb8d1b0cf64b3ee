import numpy as np
import pytest
from numpy.testing import assert_array_equal

from graphclust.runtime.arrays import group_by, inverse_of, owners_of, starts_of_runs


@pytest.mark.parametrize("length", [0, 1, 500])
def test_group_by_is_a_stable_sort(length):
    keys = np.random.default_rng(0).integers(9, size=length)
    offsets, order = group_by(keys, 12)
    assert_array_equal(order, np.argsort(keys, kind="stable"))
    assert_array_equal(owners_of(offsets), np.sort(keys))
    assert_array_equal(inverse_of(order), np.argsort(order))


def test_a_run_starts_where_any_key_changes():
    starts = starts_of_runs(np.array([1, 1, 1, 2]), np.array([5, 5, 6, 6]))
    assert starts.tolist() == [True, False, True, True]

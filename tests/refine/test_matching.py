import numpy as np
from numpy.testing import assert_array_equal

from graphclust.refine.matching import with_earlier_ids


def test_the_larger_part_of_a_split_keeps_the_id():
    earlier, labels = np.array([1, 1, 1, 0, 0, -1]), np.array([0, 0, 2, 1, 1, 1, 3, -1])
    assert_array_equal(with_earlier_ids(labels, earlier), [1, 1, 2, 0, 0, 0, 3, -1])


def test_a_merged_cluster_keeps_the_id_of_its_larger_part():
    assert_array_equal(
        with_earlier_ids(np.array([0, 0, 0, 1]), np.array([0, 1, 1, 2])), [1, 1, 1, 2]
    )

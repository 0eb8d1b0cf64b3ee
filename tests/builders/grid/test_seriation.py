import numpy as np

from graphclust.builders.grid.seriation import _shuffle_lines


def test_every_order_of_a_line_is_equally_likely():
    lines = np.tile(np.arange(3, dtype=np.float32), (6000, 1))
    shuffled = np.random.default_rng(0).random(lines.shape, dtype=np.float32)
    _shuffle_lines(lines, shuffled)
    orders, counts = np.unique(shuffled, axis=0, return_counts=True)
    assert (np.sort(orders) == [0, 1, 2]).all()
    assert len(orders) == 6
    assert np.abs(counts - 1000).max() < 120

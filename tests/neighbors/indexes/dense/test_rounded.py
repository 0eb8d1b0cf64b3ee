import numba
import numpy as np
import pytest

from graphclust.algorithms.byte_products import LONGEST
from graphclust.neighbors.indexes.dense.rounded import _round

round_row = numba.njit(lambda row, shift, out: _round(row, 0, shift, 127, out, 0))


@pytest.mark.parametrize("width", [32, 384, 4096, 65536])
def test_rounded_rows_are_short_enough_for_sums_of_16_bits(width):
    rng, out = np.random.default_rng(0), np.empty(width, np.int8)
    # Equal values all round the same way, and so lengthen a row most.
    flat = [np.arange(width) < n for n in np.geomspace(1, width, 200)]
    for row in np.array([*flat, *rng.standard_cauchy((20, width))], dtype=np.float32):
        _, step, total = round_row(row, np.zeros_like(row), out)
        assert np.linalg.norm(out.astype(float)) <= LONGEST
        assert np.abs(out * step - row).max() <= 0.501 * step
        assert total == out.sum()

import numba
import numpy as np
import pytest
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from graphclust.algorithms import byte_products as products


@pytest.mark.parametrize("feature", [row[0] for row in products.INSTRUCTIONS] + [""])
def test_every_instruction_gives_the_exact_products(feature, monkeypatch):
    if feature and feature not in get_host_cpu_features().split(","):
        pytest.skip(f"this processor lacks {feature}")
    rng = np.random.default_rng(0)
    stored, rows = rng.integers(-40, 41, size=(2, 32, 20)), rng.integers(-40, 41, size=(4, 32))
    stored[1, 0], rows[0], rows[1] = 40, 40, -40  # the largest products, whose sums wrap around
    stored[1, 1, :2], rows[2], rows[2, :2] = 63, 0, 127  # the largest bytes
    rows[:, 20:] = 0
    panels = (stored + products.ZERO).astype(np.int8).view(np.int32).transpose(0, 2, 1).copy()
    multiply, out = intrinsic(products._byte_products), np.zeros((4, 32), np.float32)
    best = products._best_instruction
    with monkeypatch.context() as patch:
        patch.setattr(numba.config, "CPU_FEATURES", feature)
        chosen = best()
    monkeypatch.setattr(products, "_best_instruction", lambda: chosen)
    run = numba.njit(lambda panels, rows, totals, out: multiply(panels, 1, rows, totals, out))
    run(panels, rows.astype(np.int8).view(np.int32), rows.sum(axis=1, dtype=np.int32), out)
    assert np.array_equal(out, rows[:, :20] @ stored[1].T)

"""The directions in which a sample of rows varies most."""

import numpy as np

from graphclust.runtime import one_blas_thread
from graphclust.runtime.arrays import Floats

SPARE_AXES = 14
N_POWER_STEPS = 2


def principal_axes(sample: Floats, n_axes: int) -> tuple[Floats, Floats]:
    """Return up to ``n_axes`` axes, as columns, and the variance along each, largest first.

    Wide samples go through a randomized range finder (Halko, Martinsson and Tropp 2011), so that
    the time is linear in the columns.
    """
    gaps = sample - sample.mean(axis=0, dtype=np.float64).astype(sample.dtype)
    width = n_axes + SPARE_AXES
    with one_blas_thread():
        basis = np.eye(gaps.shape[1]) if gaps.shape[1] <= 2 * width else _range(gaps, width)
        reduced = (gaps @ basis.astype(gaps.dtype)).astype(np.float64)
        variances, axes = np.linalg.eigh(reduced.T @ reduced / len(gaps))
        return basis @ axes[:, : -n_axes - 1 : -1], np.maximum(variances[: -n_axes - 1 : -1], 0)


def is_flat(variances: Floats) -> bool:
    """Tell whether the first three principal axes hold nearly all of the variance."""
    return bool(variances[:3].sum() >= 0.97 * variances.sum())


def _range(gaps: Floats, width: int) -> Floats:
    gaps = gaps / (np.abs(gaps).max() or 1)
    basis = np.random.default_rng(0).normal(size=(gaps.shape[1], width))
    for _ in range(1 + N_POWER_STEPS):
        basis = np.linalg.qr((gaps.T @ (gaps @ basis.astype(gaps.dtype))).astype(np.float64))[0]
    return basis

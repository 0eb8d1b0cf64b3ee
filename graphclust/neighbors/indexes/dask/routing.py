"""Dealing rows to shards so that near rows stay together, and which other shards they may need."""

import numpy as np

from graphclust.measures.base import EmbeddedMeasure
from graphclust.runtime import ignoring_warnings, one_blas_thread
from graphclust.runtime.arrays import Floats, Ints, Matrix

CENTERS_PER_SHARD = 16
MOST_CENTERS = 2048
SAMPLED_PER_CENTER = 24
BLOCK = 1024
ROUNDING = 1e-10


class Router:
    """Each shard is the region around some k-means centers of a sample."""

    def __init__(self, measure: EmbeddedMeasure, sample: Matrix, n_shards: int) -> None:
        from scipy.cluster import hierarchy, vq
        from scipy.spatial.distance import pdist, squareform

        points = measure.embed(sample).astype(np.float64)
        self.measure, self.origin = measure, np.median(points, axis=0)
        points -= self.origin
        with one_blas_thread(), ignoring_warnings():  # about empty centers
            centers, homes = vq.kmeans2(points, points[: len(points) // SAMPLED_PER_CENTER], 4)
        order = hierarchy.leaves_list(hierarchy.linkage(centers, "average"))
        counts = np.bincount(homes, minlength=len(centers))[order]
        shards = (np.cumsum(counts) - counts / 2) * n_shards // (len(points) + 1)
        _, self.firsts, self.shards = np.unique(shards, return_index=True, return_inverse=True)
        self.centers = centers[order]
        self.slopes = 0.5 / np.maximum(squareform(pdist(self.centers)), 1e-150)

    def homes(self, rows: Matrix) -> Ints:
        """Return the shard of each row."""
        starts = range(0, len(rows), BLOCK)
        nearest = [self._scores(rows[at : at + BLOCK])[0].argmin(axis=1) for at in starts]
        return self.shards[np.concatenate([self.shards[:0], *nearest])].astype(np.int32)

    def gaps(self, rows: Matrix) -> Floats:
        """Return a lower bound on the squared distance from each row to each shard's region."""
        gaps = np.empty((len(rows), len(self.firsts)))
        for at in range(0, len(rows), BLOCK):
            leads, rounding = self._scores(rows[at : at + BLOCK])
            nearest = leads.argmin(axis=1)
            leads -= (leads[np.arange(len(leads)), nearest] + rounding)[:, None]
            leads *= self.slopes[nearest]
            gaps[at : at + BLOCK] = np.minimum.reduceat(leads, self.firsts, axis=1)
        return np.maximum(gaps, 0) ** 2

    def _scores(self, rows: Matrix) -> tuple[Floats, Floats]:
        """Return the squared distances to the centers, less a constant, and their error."""
        points = self.measure.embed(rows) - self.origin
        squares = np.einsum("ij,ij->i", self.centers, self.centers)
        with one_blas_thread():
            scores = points @ (-2 * self.centers.T)
        scores += squares
        return scores, ROUNDING * (np.einsum("ij,ij->i", points, points) + squares.max())


def sample_size(n_shards: int) -> int:
    """Return how many rows a `Router` needs."""
    return SAMPLED_PER_CENTER * min(CENTERS_PER_SHARD * n_shards, MOST_CENTERS)

"""The two methods that look at the data through wavelets."""

from typing import Any

from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from graphclust.builders.grid.matrix_blocks import matrix_blocks, with_columns
from graphclust.builders.grid.resolution import Bins
from graphclust.builders.grid.wavelet import wavelet_graph
from graphclust.methods.base import GraphEstimator
from graphclust.methods.grid import CellEstimator
from graphclust.model import Clustering, Graph
from graphclust.partition.components import connected_components
from graphclust.runtime import Seed


class WaveCluster(CellEstimator):
    """Clusters of any shape in a few columns (Sheikholeslami, Chatterjee and Zhang 1998).

    The graph is `wavelet_graph` and the cut is `connected_components`. Time is linear in the rows.
    Unlike in the paper, the default filter is smoother and links do not cross deep valleys.

    Parameters
    ----------
    bins, level, wavelet, threshold, split_valleys
        See `wavelet_graph`.
    min_cluster_size : int, default=5
        Components with fewer rows are noise.
    n_jobs, progress
        See `set_config`.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> WaveCluster().fit(make_moons(2000, noise=0.05, random_state=0)[0]).clustering_.n_clusters
    2
    """

    _finer = "Raise bins or threshold, or lower level; with over 4 columns, apply PCA first"
    _coarser = "Lower bins, or raise level"
    _fuller = "Lower bins or threshold, or raise level"

    def __init__(
        self,
        bins: Bins | None = None,
        *,
        level: int = 1,
        wavelet: str = "rbio3.1",
        threshold: float = 0.4,
        split_valleys: bool = True,
        min_cluster_size: int = 5,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.bins = bins
        self.level = level
        self.wavelet = wavelet
        self.threshold = threshold
        self.split_valleys = split_valleys
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.progress = progress

    def at_level(self, level: int) -> Clustering:
        """Return the clusters of the fitted rows at another scale of the same grid."""
        check_is_fitted(self)
        return clone(self).set_params(level=level).fit(self.graph_.require_source()).clustering_

    def _build(self, X: Any) -> Graph:
        return wavelet_graph(
            X,
            self.bins,
            level=self.level,
            wavelet=self.wavelet,
            threshold=self.threshold,
            split_valleys=self.split_valleys,
        )


class MatrixWavelet(GraphEstimator):
    """Blocks of high values in a reordered matrix (after Murtagh, Starck and Berry 2000).

    Rows and columns are ordered by correspondence analysis, which also groups similar ones into
    bands. The matrix is then split, as an image, into scales by the à trous transform. The
    graph's nodes are the tiles, a band of rows by a band of columns, that are significantly bright;
    tiles with a common side are linked, and the components are the clusters. Each has ``members``
    and ``features``, and a row's label is the cluster that is brightest in its band.

    The paper stops at the pictures; the bands and the clusters are ours. Time and memory grow with
    rows × columns × scales. Negative values are shifted to start at 0, and counts are transformed
    to ``2 √(x + 3/8)`` for the scales.

    Parameters
    ----------
    n_scales : int, optional
        By default 5: fewer if the shorter side is under 32, and more from 256.
    threshold : float, default=3
        A coefficient is significant above this many deviations of noise.
    random_state : int, default=0
        Seeds the shuffles that tell structure from chance.
    n_jobs, progress
        See `set_config`.

    Attributes
    ----------
    row_order_, column_order_ : ndarray
        The reordered matrix is ``X[row_order_][:, column_order_]``.
    scales_ : ndarray of shape (n_scales, rows, columns)
        Its detail at each scale, finest first. With ``smooth_`` they sum to the image.
    smooth_ : ndarray of shape (rows, columns)
    masks_ : ndarray of bool, shaped like ``scales_``
        The significant coefficients.

    Examples
    --------
    >>> import numpy as np
    >>> rates = 1 + 4 * np.kron(np.eye(3), np.ones((30, 20)))
    >>> MatrixWavelet().fit(np.random.default_rng(0).poisson(rates)).clustering_.sizes
    array([30, 30, 30])
    """

    _finer = "Lower threshold, or raise n_scales"

    def __init__(
        self,
        *,
        n_scales: int | None = None,
        threshold: float = 3.0,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_scales = n_scales
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def _cluster(self, X: Any) -> Clustering:
        if not (isinstance(X, Graph) and "column_start" in X.node_attributes):
            X, self.row_order_, self.column_order_, self.scales_, self.smooth_, self.masks_ = (
                matrix_blocks(X, self.n_scales, self.threshold, self.random_state)
            )
        return with_columns(connected_components(X)).with_params(method="MatrixWavelet")

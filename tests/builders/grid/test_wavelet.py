import numpy as np
import pytest
import pywt
from numpy.testing import assert_allclose
from scipy import ndimage
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust.builders.grid.matrix_blocks import a_trous, noise_deviations

pytestmark = pytest.mark.filterwarnings("ignore::graphclust.DegenerateClusteringWarning")


@pytest.mark.parametrize("wavelet", ["haar", "rbio3.1", "bior2.2"])
@pytest.mark.parametrize("n_axes", [1, 2, 3])
def test_the_papers_graph_equals_pywavelets_and_image_labeling(n_axes, wavelet):
    X = make_blobs(3000, n_axes, centers=4, cluster_std=0.5, random_state=2)[0]
    counts, edges = np.histogramdd(X, 32)
    band = pywt.dwtn(np.pad(counts, 8), wavelet, mode="periodization")["a" * n_axes]
    band = band[(slice(4, -4),) * n_axes] * 2 ** (n_axes / 2)
    is_significant = band > band[band > 1e-9].mean() / 2
    image, _ = ndimage.label(is_significant, np.ones((3,) * n_axes))
    cells = tuple(np.digitize(x, e[1:-1]) // 2 for x, e in zip(X.T, edges, strict=True))

    graph = gcl.wavelet_graph(X, 32, wavelet=wavelet, threshold=0.5, split_valleys=False)
    assert_allclose(graph.node_attributes["coefficient"], band[is_significant])
    assert adjusted_rand_score(image[cells], gcl.connected_components(graph).labels) == 1


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize("wavelet", ["haar", "rbio3.1", "bior2.2", "db4", "coif1"])
def test_the_band_stays_over_its_rows(wavelet, level):
    X = np.append(np.random.default_rng(0).normal(size=20_000), [-5, 5])[:, None]
    nodes = gcl.wavelet_graph(X, 128, level=level, wavelet=wavelet, threshold=0).node_attributes
    middles = (nodes["x0_low"] + nodes["x0_high"]) / 2
    half_cell = 10 / 128 * 2**level / 2
    assert abs(np.average(middles, weights=nodes["coefficient"]) - X.mean()) < half_cell


def test_a_thin_bridge_does_not_join_clusters():
    rng = np.random.default_rng(0)
    blobs = make_blobs(6000, centers=[[0, 0], [9, 0]], random_state=0)[0]
    X = np.vstack([blobs, np.column_stack([rng.uniform(0, 9, 500), rng.normal(0, 0.2, 500)])])
    joined, parted = (
        gcl.connected_components(gcl.wavelet_graph(X, split_valleys=split), min_cluster_size=100)
        for split in (False, True)
    )
    assert (joined.n_clusters, parted.n_clusters) == (1, 2)


@pytest.mark.parametrize(
    ("n_columns", "options", "message"),
    [
        (11, {}, "PCA"),
        (4, {"bins": 1000}, "Lower bins"),
        (2, {"bins": 8, "level": 9}, "Lower level"),
        (2, {"wavelet": "morl"}, "discrete wavelet"),
        (2, {"threshold": -1}, "threshold"),
    ],
)
def test_bad_options_are_named(n_columns, options, message):
    with pytest.raises(ValueError, match=message):
        gcl.wavelet_graph(np.eye(n_columns), **options)


def test_a_trous_equals_mirrored_convolution():
    image = np.random.default_rng(0).random((37, 11))
    scales, smooth = a_trous(image, 4)
    assert_allclose(scales.sum(axis=0) + smooth, image)
    for scale, detail in enumerate(scales):
        taps = np.zeros(4 * 2**scale + 1)
        taps[:: 2**scale] = np.array([1, 4, 6, 4, 1]) / 16
        blurred = ndimage.convolve1d(image, taps, axis=0, mode="mirror")
        blurred = ndimage.convolve1d(blurred, taps, axis=1, mode="mirror")
        assert_allclose(detail, image - blurred, atol=1e-12)
        image = blurred


def test_noise_deviations_are_the_known_ones():
    assert_allclose(noise_deviations(5), [0.8908, 0.2007, 0.0855, 0.0412, 0.0204], atol=1e-4)

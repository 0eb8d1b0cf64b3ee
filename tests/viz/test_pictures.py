import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_digits

import graphclust as gcl
from graphclust.viz.pictures import image_shape, pictures_of


def whole(X, about=None):
    return gcl.Clustering(gcl.proximity_graph(X), np.zeros(len(X), int)).with_about(about)


@pytest.mark.parametrize("seed", range(3))
def test_the_shape_of_flattened_images_is_found(seed):
    noise = np.random.default_rng(seed).normal(size=(60, 16, 20, 3))
    images = gaussian_filter(noise, (0, 1.5, 1.5, 1))
    assert image_shape(images[..., 0].reshape(60, -1)) == (16, 20, 1, False)
    assert image_shape(images.reshape(60, -1)) == (16, 20, 3, False)
    assert image_shape(np.moveaxis(images, 3, 1).reshape(60, -1)) == (16, 20, 3, True)


@pytest.mark.parametrize("n_columns", [64, 100, 768, 1024])
def test_embeddings_curves_and_common_factors_are_no_images(n_columns):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(200, n_columns))
    low_rank = rng.normal(size=(200, 3)) @ rng.normal(size=(3, n_columns))
    for X in (noise, low_rank, noise.cumsum(axis=1), noise + 3 * noise[:, :1], 0 * noise):
        assert image_shape(X) is None


def test_digits_are_pictures_also_in_a_frame_beside_their_class():
    digits, rows = load_digits(as_frame=True), np.array([5, 0])
    for X in (digits.data.to_numpy(), digits.data, gcl.preprocess(digits.frame)):
        result = gcl.Clustering(gcl.proximity_graph(X), np.zeros(1797, int))
        assert_allclose(pictures_of(result, rows)[..., 0], digits.images[rows] * 255 / 16, atol=1)


def test_given_images_are_reduced_and_brought_to_one_size():
    X, rows = np.eye(2), np.arange(2)
    stripes = np.tile([1.0, 1, 0, 1, 0], (2, 4, 1))
    assert_array_equal(pictures_of(whole(X, stripes), rows, 3)[0, ..., 0], [[255, 128, 0]] * 2)
    clear = np.zeros((3, 3, 4), np.uint8) + np.uint8([255, 0, 0, 0])
    mixed = pictures_of(whole(X, [np.ones((5, 9)), clear]), rows, 12)
    assert mixed.shape == (2, 12, 12, 3)
    assert_array_equal(mixed[:, 6, 6], 255)
    assert pictures_of(whole(X), rows) is None

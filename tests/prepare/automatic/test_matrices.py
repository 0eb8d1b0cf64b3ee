import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, make_moons, make_swiss_roll
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from graphclust import preprocess

R = np.random.default_rng(0)
DIGITS, DIGIT = load_digits(return_X_y=True)
EMBEDDINGS = R.normal(size=(500, 20)) @ R.normal(size=(20, 384))
ONE_UNIT = {
    "pixels": DIGITS,
    "dark pixels": np.tile(np.where(DIGITS < 5, DIGITS > 0, DIGITS * 15), 4),
    "components": PCA(40).fit_transform(DIGITS),
    "components of some rows": PCA(50).fit_transform(DIGITS)[DIGIT < 4],
    "singular vectors": TruncatedSVD(30, random_state=0).fit_transform(DIGITS),
    "embeddings": EMBEDDINGS,
    "unit vectors with a rogue column": normalize(EMBEDDINGS + np.eye(384)[7] * 150),
    "moons": make_moons(300, noise=0.05, random_state=0)[0] + [1000, -5],
    "roll": make_swiss_roll(300, random_state=0)[0],
}


@pytest.mark.parametrize("name", ONE_UNIT)
def test_columns_of_one_unit_are_left_as_they_are(name):
    assert np.array_equal(preprocess(ONE_UNIT[name]).data, ONE_UNIT[name])


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_counts_get_tfidf_with_no_option(store):
    counts = np.random.default_rng(0).negative_binomial(0.1, 0.2, size=(80, 300))
    source = preprocess(store(counts))
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray()
    assert np.allclose(source.data.toarray(), expected)
    assert np.allclose(source.transform(counts[:5]).toarray(), expected[:5])
    assert not (preprocess(source.data).data != source.data).nnz


def test_an_array_needs_neither_pandas_nor_scikit_learn():
    program = (
        "import sys, numpy as np, graphclust as gcl\n"
        "X = np.random.default_rng(0).lognormal(size=(300, 5)) * [1, 10, 100, 1, 1]\n"
        "print(gcl.preprocess(X).preparation.method, {'pandas', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "table set()\n"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_columns", [200, 400])
def test_groups_that_differ_a_little_in_every_column_lose_none(seed, n_columns):
    r, truth = np.random.default_rng(seed), np.arange(600) % 3
    centers = r.normal(size=(3, n_columns)) * 3 / n_columns**0.5
    X = centers[truth] + r.normal(size=(600, n_columns))
    assert np.array_equal(preprocess(X).data, X)

import random

import pytest
from numpy.testing import assert_array_equal

import graphclust as gcl
from tests.io.test_fuzz import N_TRIALS, damaged

WEIGHTED = "% a comment\n2 3 11\n5 1 2\n\n7 3 2 \n1\n0\n4\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "net.hgr").write_bytes(text if isinstance(text, bytes) else text.encode())
        return gcl.read_hmetis(tmp_path / "net.hgr")

    return read


@pytest.mark.parametrize(
    ("text", "weights", "item_weights"),
    [
        ("2 3\n1 2\n3 2", [1, 1], [1, 1, 1]),
        ("2 3 1\r\n5 1 2\r\n7 3 2\r\n", [5, 7], [1, 1, 1]),
        ("2 3 10\n1 2\n3 2 3\n1\n0\n4\n", [1, 1], [1, 0, 4]),
        (WEIGHTED, [5, 7], [1, 0, 4]),
    ],
)
def test_each_format(read, text, weights, item_weights):
    hypergraph = read(text)
    assert [items.tolist() for items in hypergraph.hyperedges] == [[0, 1], [1, 2]]
    assert_array_equal(hypergraph.hyperedge_weights, weights)
    assert_array_equal(hypergraph.item_weights, item_weights)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must start with"),
        ("1 2 7\n1 2\n", "must start with"),
        ("2 2\n1 2\n", "promises 2 hyperedges"),
        ("1 2\n%\n0 1\n", "Line 3 .* vertex 0"),
        ("1 2 1\n-1 1 2\n", "Line 2 .* weight -1"),
        ("1 2 10\n1 2\n1\n1 1\n", "Line 4 .* one vertex weight"),
        ("1 2000000000\n1 2\n", "memory limit"),
    ],
)
def test_faults_are_located(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_damaged_file_gives_a_hypergraph_or_an_error_that_names_it(read):
    rng, messages = random.Random(0), []
    for _ in range(N_TRIALS):
        try:
            repr(read(damaged(WEIGHTED.encode(), rng)))
        except ValueError as error:
            messages.append(str(error))
    assert 0 < len(messages) < N_TRIALS
    assert [text for text in messages if "net.hgr" not in text] == []

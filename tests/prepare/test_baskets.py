import pickle

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from graphclust.prepare.baskets import as_baskets

LISTS = [["eggs", "milk", "tea"], ["milk"], ["eggs", "tea"], ["milk", "tea"]]
NAMES = ["eggs", "milk", "tea"]
ONE_HOT = np.array([[name in basket for name in NAMES] for basket in LISTS])
PAIRS = [(f"r{row}", name) for row, basket in enumerate(LISTS) for name in basket]
LONG = pd.DataFrame(PAIRS, columns=["a", "b"])

NAMED = {
    "lists": LISTS,
    "untidy": [["tea ", " milk", "eggs", "tea"], ["milk", "", None, np.nan], *LISTS[2:]],
    "sets": tuple(map(frozenset, LISTS)),
    "dict": dict(zip("wxyz", LISTS, strict=True)),
    "series": pd.Series(LISTS),
    "padded": pd.DataFrame([[*basket, None, None][:3] for basket in LISTS]),
    "one-hot": pd.DataFrame(ONE_HOT, columns=["eggs ", "milk", "tea"]),
    "counts": pd.DataFrame(3 * ONE_HOT, columns=NAMES),
    "pivot": LONG.assign(n=2).pivot_table(index="a", columns="b", values="n"),
    "sparse frame": pd.DataFrame(ONE_HOT, columns=NAMES).astype(pd.SparseDtype(bool)),
    "long": LONG,
    "long by name": pd.DataFrame({"Product": LONG.b, "price": 0.5, "order_id": LONG.a}),
    "column of lists": pd.DataFrame({"receipt": list("wxyz"), "items": LISTS}),
    "one-hot with ids": pd.DataFrame(ONE_HOT, list("wxyz"), NAMES).reset_index(),
    "polars": pl.DataFrame({"a": list(LONG.a), "b": list(LONG.b)}),
}


@pytest.mark.parametrize("form", NAMED)
def test_every_form_gives_the_same_baskets(form):
    baskets = as_baskets(NAMED[form])
    assert list(baskets) == LISTS
    assert_array_equal(baskets.data.toarray(), ONE_HOT)
    assert_array_equal(
        pickle.loads(pickle.dumps(baskets)).transform(NAMED[form]).todense(), ONE_HOT
    )
    assert_array_equal(as_baskets(LISTS).transform(NAMED[form]).toarray(), ONE_HOT)


@pytest.mark.parametrize("convert", [np.array, sparse.csc_matrix, lambda x: (1 * x).tolist()])
def test_a_bare_matrix_has_numbered_items(convert):
    baskets = as_baskets(convert(ONE_HOT))
    assert list(baskets) == [[0, 1, 2], [1], [0, 2], [1, 2]]
    assert_array_equal(baskets.transform([[2], [0, 7]]).toarray(), [[0, 0, 1], [1, 0, 0]])
    assert_array_equal(baskets.transform(np.array([[2, 1, 3]])).toarray(), [[1, 1, 1]])
    with pytest.raises(ValueError, match="expecting 3"):
        baskets.transform(ONE_HOT[:, :2])


def test_categories_become_items_and_missing_values_do_not():
    frame = pd.DataFrame(
        {"color": ["red", None, " red"], "legs": [2, 4, np.nan], "tame": [True, False, True]}
    )
    baskets = as_baskets(frame)
    assert list(baskets) == [["color=red", "legs=2", "tame"], ["legs=4"], ["color=red", "tame"]]
    assert_array_equal(baskets.transform(frame[1:2]).toarray(), [[0, 0, 1, 0]])
    assert as_baskets(frame, layout="categorical")[1] == ["legs=4", "tame=False"]


def test_votes_are_categorical_in_a_frame_an_array_or_lists():
    votes = np.random.default_rng(0).choice(["y", "n"], size=(30, 5))
    expected = [[f"{at}={vote}" for at, vote in enumerate(row)] for row in votes]
    for form in (votes, votes.tolist(), pd.DataFrame(votes)):
        assert list(as_baskets(form)) == expected


def test_two_columns_that_repeat_their_rows_are_categories():
    frame = pd.DataFrame(5 * [["red", "S"], ["blue", "L"]], columns=["color", "size"])
    assert as_baskets(frame)[-1] == ["color=blue", "size=L"]


def test_names_that_look_the_same_are_one_item():
    baskets = as_baskets([["caf\xe9 noir"], ["cafe\u0301\xa0noir"]])
    assert baskets.item_names.tolist() == ["caf\xe9 noir"]


@pytest.mark.parametrize("odd", [3, 10**9, 2**70, -1, 2.5, "x"])
def test_integers_keep_their_values_beside_any_other_item(odd):
    assert list(map(set, as_baskets([[2, 7], [odd], np.array([7])]))) == [{2, 7}, {odd}, {7}]


def test_several_columns_can_name_a_basket():
    frame = pd.DataFrame({"who": [1, 1, 2, 1], "day": ["a", "b", "a", "a "], "what": list("wxyz")})
    baskets = as_baskets(frame, basket=["who", "day"], item="what")
    assert list(baskets) == [["w", "z"], ["x"], ["y"]]
    assert baskets.row_names.tolist() == [(1, "a"), (1, "b"), (2, "a")]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (["milk,tea"], "Split texts"),
        ([["milk"], None], "basket 1 is None"),
        ([[["milk"]]], "flat list"),
        ("baskets.csv", "read_baskets"),
        ([], "no items"),
        ([[], []], "no items"),
        (np.array([[0, -1]]), "row 0, column 1 is -1"),
        (np.array([[1, 2, 3], [2, 3, 4]]), "layout='lists'"),
        (pd.DataFrame({"a": [1, None], "b": ["x", "y"]}).replace(1, 5), "names no basket in row 1"),
        (pd.DataFrame({"a": ["x"], "b": ["y"], "c": [0.5]}), "pandas.cut"),
        (
            pd.DataFrame([[n // 2, f"day {n}", f"item {n}"] for n in range(40)]),
            "one line per purchase",
        ),
    ],
)
def test_bad_or_ambiguous_input_is_explained(X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        as_baskets(X)


@pytest.mark.parametrize("name", ["Quantity", "qty", "order_qty", "Units Sold"])
def test_returned_items_are_not_bought(name):
    lines = [(1, "tea", 2), (1, "tea", -1), (1, "milk", 1), (1, "milk ", -1), (1, "eggs", None)]
    lines += [(2, "tea", -3), (3, "milk", 1), (3, "jam", 0)]
    sales = pd.DataFrame(lines, columns=["InvoiceNo", "Description", name])
    baskets = as_baskets(sales)
    assert list(baskets) == [["eggs", "tea"], [], ["milk"]]
    assert baskets.transform(sales).sum(axis=1).tolist() == [2, 0, 1]


def test_the_nodes_of_a_network_are_no_baskets():
    with pytest.raises(ValueError, match="imported graph"):
        as_baskets(nx.grid_2d_graph(3, 3))

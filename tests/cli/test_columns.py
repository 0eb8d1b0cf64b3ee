import numpy as np
import pandas as pd
import pytest

from graphclust.cli.columns import choose_columns, dominant_column

N = 30
RNG = np.random.default_rng(0)
NUMBERS = {"a": RNG.normal(size=N), "b": RNG.integers(5, size=N)}
SCATTERED = RNG.choice(10**6, N, replace=False)
PROSE = [f"this is the text of row {row}" for row in range(N)]
COLORS = ["red", "green", "blue"] * (N // 3)


def choose(table, id=None, columns=(), drop=(), with_categories=False):
    return choose_columns(
        pd.DataFrame(table), id=id, columns=columns, drop=drop, with_categories=with_categories
    )


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, SCATTERED) for name in ("id", "Customer ID", "userId", "userid", "zip", "ID_A")),
        ("id", SCATTERED.astype(float)),
        ("n", RNG.permutation(N) + 100),
        ("customer", np.sort(SCATTERED)),
        ("sample", [f"{row:03}" for row in range(N)]),
        ("who", [f"Ann {row}" for row in range(N)]),
    ],
)
def test_ids_name_the_rows_and_are_not_clustered(name, values):
    data, report, _ = choose({name: values, **NUMBERS})
    assert list(data) == ["a", "b"]
    assert data.index.tolist() == list(values)
    assert f"Row names: {name}" in report


def test_measurements_are_not_taken_for_ids_but_a_doubt_is_told():
    table = {
        "income": SCATTERED,
        "lipid": NUMBERS["a"],
        "index": NUMBERS["a"],
        "paid": NUMBERS["b"],
    }
    data, report, _ = choose(table)
    assert list(data) == list(table)
    assert [line for line in report if "--id" in line] == [report[-1]]
    assert report[-1].startswith("Note: income ")
    assert "income has 100% of the variance" in dominant_column(data)[0]
    assert dominant_column(pd.DataFrame(NUMBERS)) == []


def test_each_column_that_is_left_out_is_named_with_its_reason():
    others = {
        "shop_id": NUMBERS["b"],
        "note": PROSE[:1] * N,
        "color": COLORS,
        "target": NUMBERS["b"],
    }
    data, report, _ = choose({**NUMBERS, **others, "day": pd.Timestamp(0), "none": np.nan})
    assert list(data) == ["a", "b"]
    assert report[-1] == (
        "Left out: shop_id (id), note (text), color (category), target (known class), day (date), "
        "none (empty)"
    )


def test_without_several_numbers_a_text_is_used_or_else_the_categories():
    data, _, _ = choose({"id": SCATTERED, "year": NUMBERS["b"], "abstract": PROSE, "c": COLORS})
    assert data.to_dict() == dict(zip(SCATTERED, PROSE, strict=True))
    data, _, has_categories = choose({"id": SCATTERED, "c": COLORS, "d": COLORS})
    assert (list(data), has_categories) == (["c", "d"], True)
    with pytest.raises(ValueError, match=r"No column .* id \(id\).* --columns"):
        choose({"id": SCATTERED})


def test_the_user_has_the_last_word():
    table = {"id": SCATTERED, **NUMBERS, "c, d": COLORS, "note": PROSE}
    assert list(choose(table, columns=["b,id", "c, d"]).data) == ["b", "id", "c, d"]
    assert list(choose(table, drop=["a"], with_categories=True).data) == ["b", "c, d"]
    assert choose(table, columns=["note"], id="a").data.to_dict() == dict(
        zip(NUMBERS["a"], PROSE, strict=True)
    )


@pytest.mark.parametrize("form", ["${}", "{} kg", "{}%", "({})", "1\xa0{:03},5"])
def test_numbers_as_a_spreadsheet_shows_them_are_refused_and_not_dropped(form):
    table = {**NUMBERS, "price": [form.format(row) for row in range(N)]}
    with pytest.raises(ValueError, match=r"Column 'price' .* in row 0.* --drop"):
        choose(table)
    assert list(choose(table, drop=["price"]).data) == ["a", "b"]

import numpy as np
import pandas as pd
import pytest

from graphclust.cli.columns import as_they_are, chosen_columns, prepared

N = 30
RNG = np.random.default_rng(0)
NUMBERS = {"a": RNG.normal(size=N), "b": RNG.normal(size=N)}
SCATTERED = RNG.choice(10**6, N, replace=False)
PROSE = [f"this is the text of row {row}" for row in range(N)]
TABLE = pd.DataFrame({"id": SCATTERED, **NUMBERS, "c, d": ["red", "blue"] * 15, "note": PROSE})


def test_a_sorted_first_column_is_used_like_an_unsorted_one():
    table = pd.DataFrame({"population": SCATTERED, **NUMBERS})
    for rows in (table, table.sort_values("population", ignore_index=True)):
        assert prepared(rows, is_chosen=False).data.preparation.columns[0].role == "number"


def test_the_user_has_the_last_word():
    assert list(chosen_columns(TABLE, None, ["b,id", "c, d"], ())) == ["b", "id", "c, d"]
    chosen = chosen_columns(TABLE, "a", (), ["note"])
    assert (list(chosen), list(chosen.index)) == (["id", "b", "c, d"], list(NUMBERS["a"]))
    assert as_they_are(TABLE[["id", "a"]], is_chosen=True, with_categories=False).data.shape[1] == 2


def test_a_named_method_gets_the_numbers_in_their_own_units():
    data, report, _ = as_they_are(TABLE, is_chosen=False, with_categories=False)
    assert data.equals(TABLE.set_index("id")[["a", "b"]])
    assert report[-1] == "Left out: id (id), c, d (category), note (text)"
    data, _, has_categories = as_they_are(TABLE, is_chosen=False, with_categories=True)
    assert (list(data), has_categories) == (["a", "b", "c, d"], True)


def test_without_several_numbers_it_gets_the_texts_or_vectors():
    texts = as_they_are(TABLE[["id", "a", "note"]], is_chosen=False, with_categories=False).data
    assert texts.to_dict() == dict(zip(SCATTERED, PROSE, strict=True))
    table = pd.DataFrame({"id": SCATTERED, "v": TABLE[["a", "b"]].to_numpy().tolist()})
    vectors = as_they_are(table, is_chosen=False, with_categories=False).data
    assert vectors.to_numpy().tolist() == table["v"].tolist()


@pytest.mark.parametrize("form", ["${}", "{} kg", "{}%", "({})", "1\xa0{:03},5"])
def test_numbers_as_a_spreadsheet_shows_them_are_refused_and_not_dropped(form):
    table = pd.DataFrame({**NUMBERS, "price": [form.format(row) for row in range(N)]})
    with pytest.raises(ValueError, match=r"Column 'price' .* in row 0.* --drop"):
        chosen_columns(table, None, (), ())
    assert list(chosen_columns(table, None, (), ["price"])) == ["a", "b"]

import gzip
import random

import pandas as pd
import pytest

import graphclust as gcl
from benchmarks import basket_data
from tests.io.test_fuzz import N_TRIALS, damaged

LISTS = [["eggs", "milk", "tea"], ["milk"], ["eggs", "tea"], ["milk", "tea"], ["whole grain"]]
RAGGED = "tea,milk,eggs\nmilk\neggs,tea\nmilk,tea\nwhole grain\n"
PADDED = "tea,milk,eggs\nmilk,,\neggs,tea,\nmilk,tea,\nwhole grain,,\n"
QUOTED = "".join(f'"{line}"\n' for line in RAGGED.splitlines())
PAIRS = [(row + 1, item) for row, items in enumerate(LISTS) for item in items]
NAMES = ["eggs", "milk", "tea", "whole grain"]
ONE_HOT = pd.DataFrame([[int(name in items) for name in NAMES] for items in LISTS], columns=NAMES)


def lines_of(form):
    return "".join(form.format(*pair) + "\n" for pair in PAIRS)


def prefixed(text, firsts):
    return "".join(f"{a},{b}\n" for a, b in zip(firsts, text.splitlines(), strict=True))


FILES = {
    "ragged": RAGGED,
    "windows": "\ufeff" + RAGGED.replace("\n", "\r\n"),
    "semicolons": RAGGED.replace(",", ";"),
    "tabs": RAGGED.replace(",", "\t"),
    "spaces and quotes": RAGGED.replace(",", " , ").replace("eggs ", '"eggs"'),
    "blank lines": "\n" + RAGGED.replace("milk\n", "milk\n\n,,\n"),
    "title": "Receipts of May\n\n" + RAGGED,
    "padded": PADDED,
    "numbered header": "Item 1,Item 2,Item 3\n" + PADDED,
    "ids": prefixed(RAGGED, ["T1", "T2", "T3", "T4", "T5"]),
    "ids and header": "order,item1,item2,item3\n" + prefixed(PADDED, range(5)),
    "sizes": "Item(s),Item 1,Item 2,Item 3\n" + prefixed(PADDED, map(len, LISTS)),
    "saved by pandas": pd.DataFrame(LISTS).to_csv(),
    "saved without index": pd.DataFrame(LISTS).to_csv(index=False),
    "from R": ",itemList\n" + prefixed(RAGGED, range(1, 6)),
    "from R, quoted": '"","itemList"\n' + prefixed(QUOTED, range(1, 6)),
    "each in one cell": QUOTED,
    "a column of lists": pd.DataFrame({"items": LISTS}).to_csv(),
    "comments": "# of May\n" + RAGGED.replace("\nmilk\n", "\n# late\nmilk\n"),
    "UTF-16": RAGGED.replace(",", "\t").encode("utf-16"),
    "long": "who,what\n" + lines_of("{},{}"),
    "long, no header": lines_of("{},{}"),
    "long, text ids": lines_of("T{},{}"),
    "long, by names": "Sales\n\nProduct;Price;Order ID\n" + lines_of("{1};1,5;{0}"),
    "long, dated": lines_of("7,0{}-03-2015,{}"),
    "one-hot": ONE_HOT.to_csv(index=False),
    "one-hot with index": ONE_HOT.astype(bool).to_csv(),
    "one-hot with ids": ONE_HOT.rename_axis("basket").to_csv(),
}


@pytest.fixture
def read(tmp_path):
    def read(text, name="baskets.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return gcl.read_baskets(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("form", FILES)
def test_every_way_to_save_baskets_gives_the_same_ones(read, form):
    assert list(read(FILES[form])) == LISTS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 1 2 \n10\n\n2\t3 3\n", [[1, 2, 3], [10], [2, 3]]),
        ("1 2\n1 2\n", [[1, 2], [1, 2]]),
        ("1 3 5\n2 4 6\n1 4 6\n2 3 5", [[1, 3, 5], [2, 4, 6], [1, 4, 6], [2, 3, 5]]),
        ("1,2,3\n2\n", [[1, 2, 3], [2]]),
        ("007 7\n7\n", [["007", "7"], ["7"]]),
        ("a b c\nb\n", [["a", "b", "c"], ["b"]]),
        ("NA,null\nNA\n", [["NA", "null"], ["NA"]]),
        ('"nuts, salted",tea\ntea\n', [["nuts, salted", "tea"], ["tea"]]),
        ("milk\nbread,milk\n", [["milk"], ["bread", "milk"]]),
        ("a,b\nb,c\nc,a\n", [["a", "b"], ["b", "c"], ["a", "c"]]),
        ("item 1,item 2,item 3\nitem 2\n", [["item 1", "item 2", "item 3"], ["item 2"]]),
    ],
)
def test_small_files_of_lists(read, text, expected):
    assert list(read(text, "baskets.dat")) == expected
    assert list(read(gzip.compress(text.encode()), "baskets.dat.gz")) == expected


def test_a_word_far_down_a_file_of_numbers_is_an_item(read):
    baskets = read(5000 * "1 2 3\n4\n" + "x 4\n", "late.dat")
    assert (len(baskets), baskets[-1]) == (10_001, ["4", "x"])


def test_a_late_word_among_the_codes_of_a_long_table_splits_no_item(read):
    lines = "".join(f"{line // 5},{line % 50}\n" for line in range(300_000))
    assert read(f"order_id,product\n{lines}7,A12\n").n_columns == 51


def test_ids_name_the_baskets(read):
    assert read(FILES["ids"]).row_names.tolist() == ["T1", "T2", "T3", "T4", "T5"]
    assert read(FILES["long"]).row_names.tolist() == [1, 2, 3, 4, 5]


def test_options_decide(read):
    pairs = "".join(f"{row // 2} {row % 3}\n" for row in range(30))
    with pytest.raises(ValueError, match='layout="long"'):
        read(pairs, "pairs.txt")
    assert len(read(pairs, "pairs.txt", layout="long")) == 15
    assert len(read(pairs, "pairs.txt", layout="lists")) == 30
    assert list(read(lines_of("{1},2,{0}"), basket=2, item=0)) == LISTS
    assert list(read("bought\n" + RAGGED.replace(",", ":"), sep=":", header=0)) == LISTS
    assert read("café,tea\ntea\n".encode("cp1252"), encoding="cp1252")[0] == ["café", "tea"]


def test_workbooks_and_parquet_files(tmp_path):
    frame = pd.DataFrame(PAIRS, columns=["receipt", "item"])
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    assert [list(gcl.read_baskets(path)) for path in tmp_path.iterdir()] == [LISTS, LISTS]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no items"),
        ('a,b\n"c,d\ne\nf,g,h\n', "Line 2 opens a quote"),
        ("a,b\nc\n".encode("utf-16-le"), "UTF-16"),
        ("".join(f"{n // 2},item {n},{n % 3 + 1}\n" for n in range(90)), "basket="),
    ],
)
def test_bad_or_ambiguous_files_are_explained(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_public_files(data_dir):
    def shape_of(name):
        return gcl.read_baskets(data_dir / "baskets" / name).data.shape

    assert shape_of("Groceries_dataset.csv.gz") == (14_963, 167)
    assert shape_of("house-votes-84.data") == (435, 34)
    assert shape_of("retail.dat.gz") == (88_162, 16_470)
    for name, expected in [
        ("groceries.csv", basket_data.groceries()),
        ("mushroom.dat", basket_data.fimi("mushroom")),
    ]:
        found = gcl.read_baskets(data_dir / "baskets" / name)
        assert list(found) == list(gcl.as_baskets(expected))


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_gives_baskets_or_an_error_that_names_it(read):
    rng, messages = random.Random(0), []
    for text in [*(text for text in FILES.values() if isinstance(text, str)), "3 1 2\n10\n2 3\n"]:
        for _ in range(N_TRIALS // 20):
            try:
                assert read(damaged(text.encode().replace(b"whole", b"12"), rng)).data.max() == 1
            except ValueError as error:
                messages.append(str(error))
    assert messages
    assert [text for text in messages if "baskets.csv" not in text] == []


@pytest.mark.parametrize("odd", ["Milk", "milk.", "\uff4dilk"])
def test_two_spellings_of_an_item_are_pointed_out(odd, tmp_path):
    (tmp_path / "b.csv").write_text(f"milk,tea\nmilk\ntea,jam,{odd}\n", encoding="utf-8")
    with pytest.warns(UserWarning, match="count as different"):
        assert gcl.read_baskets(tmp_path / "b.csv").n_columns == 4


def test_accents_that_are_stored_apart_make_no_second_item(tmp_path):
    (tmp_path / "b.csv").write_text("café,tea\ncafe\u0301\ntea,jam,café\n", encoding="utf-8")
    assert gcl.read_baskets(tmp_path / "b.csv").n_columns == 3

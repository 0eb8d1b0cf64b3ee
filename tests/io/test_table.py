import gzip

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from graphclust import read_table

FRAME = pd.DataFrame(
    {"name": ["Zoë", "Bob K", "=1+1"], "width": [1.5, 1234.25, -4.0], "count": [3, 1500, 2]}
)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, ROWS = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(tmp_path / "t.csv", **options)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        HEADER + "\n" + ROWS.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("Bob K", "'Bob K'").replace("Zoë", "'Zoë'").replace("=1+1", "'=1+1'"),
        GERMAN,
        "sep=;\n" + GERMAN,
        "Sizes, in cm\n\n" + GERMAN,
        "Sizes\nMeasured in May\n" + CLEAN,
        "Sizes,,\n,,\n" + CLEAN,
        "Sizes, spring\n\n" + CLEAN,
        "Year,2020\nBy,Ann\n" + CLEAN,
        "# Sizes\n# " + CLEAN.replace("\nBob", "\n# checked twice\nBob"),
        "####\n## Sizes of 3, in cm, by name\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace(",", "\t").encode("utf-16"),
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(text, read):
    assert_frame_equal(read(text), FRAME)


@pytest.mark.parametrize("sep", [",", ";", "\t", " ", "   "])
@pytest.mark.parametrize("n_columns", [1, 2, 400])
def test_numbers_without_a_header_lose_no_row(sep, n_columns, tmp_path):
    X = np.random.default_rng(0).normal(size=(60, n_columns))
    np.savetxt(tmp_path / "x.txt.gz", X, delimiter=sep)
    assert_frame_equal(read_table(tmp_path / "x.txt.gz"), pd.DataFrame(X))


def test_the_unnamed_first_column_of_pandas_and_r_is_the_index(read):
    expected = pd.DataFrame({"x": [1, 3], "y": [2, 4]}, index=["a", "b"])
    assert_frame_equal(read(",x,y\na,1,2\nb,3,4\n"), expected)
    assert_frame_equal(read('"x" "y"\n"a" 1 2\n"b" 3 4\n'), expected)
    assert read(pd.DataFrame(np.eye(3)).to_csv()).to_numpy().tolist() == np.eye(3).tolist()


def test_texts_and_codes_stay_whole(read):
    sentences = ["a pie of red apples and cream", "some green tea in a small cup"]
    texts = ['He said "no", twice;\nthen left', "long " * 40_000 + "end", "x"]
    frame = pd.DataFrame({"code": ["007", "120", "030"], "text": texts})
    assert_frame_equal(read(frame.to_csv(index=False)), frame)
    assert read("text\n" + "\n".join(sentences))["text"].tolist() == sentences


def test_a_first_row_whose_words_all_recur_is_data(read):
    assert read("y,n\nn,n\ny,y\n").shape == (3, 2)
    assert read("a,a\n1,2\n").columns.tolist() == ["a", "a (column 1)"]


@pytest.mark.parametrize(
    ("text", "message", "options", "rows"),
    [
        ("a;b\n1,234;2\n", "comma in '1,234'", {"decimal": ","}, [[1.234, 2]]),
        ("a;b\n1,234;2\n", "comma in '1,234'", {"thousands": ","}, [[1234, 2]]),
        ("a;b\n1,5;1.25\n", "comma in '1,5'", {"decimal": "."}, [["1,5", 1.25]]),
        ("id,2001,2002\n1,5,1\n", "data or the header", {"header": 0}, [[1, 5, 1]]),
        ("Sizes\n5,1\n7,2\n", "data or the header", {"header": None}, [[5, 1], [7, 2]]),
        ("site,2001,2002\na,5,1\n", "data or the header", {"header": 0}, [["a", 5, 1]]),
        ("1,2,3\n6,5,4\n", "data or the header", {"header": None}, [[1, 2, 3], [6, 5, 4]]),
        ("s,4.5,4.7,5,5.1,6,7\na,1,1,1,1,1,1\n", "or the header", {"header": 0}, [["a", *[1] * 6]]),
        ("a\nbb\nccc\n", "data or the header", {"header": None}, [["a"], ["bb"], ["ccc"]]),
        ("?,7,3\n1,2,5\n", "data or the header", {"header": 0}, [[1, 2, 5]]),
        ("x\n1,5\n2,5\n", 'sep=";"', {"sep": ";"}, [[1.5], [2.5]]),
        ("x\ty\nb\t1\n".encode("utf-16-le"), "utf-16-le", {"encoding": "utf-16-le"}, [["b", 1]]),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_an_unclear_file_names_the_option_that_settles_it(text, message, options, rows, read):
    with pytest.raises(ValueError, match=message):
        read(text)
    assert read(text, **options).to_numpy().tolist() == rows


def test_a_long_row_is_refused_wherever_it_stands(read):
    for n_before in (3, 20_000):
        with pytest.raises(ValueError, match=rf"t\.csv.*[Ll]ine {n_before + 2}"):
            read("x,y\n" + "5,2\n" * n_before + "1,2,3\n")


@pytest.mark.parametrize("top", ["1,4,9", "Annabel,4,9", ",4,9", "Ann,4.5,1e3", "Ann,,9"])
def test_a_first_row_of_data_is_kept(top, read):
    assert read(f"{top}\nBo,5,4\nCy,7,1\nDi,2,2\n").shape == (4, 3)


@pytest.mark.parametrize("top", ["Ann,,", "Ann,NA,NA"])
def test_a_first_row_with_gaps_is_not_taken_for_a_title_or_header(top, read):
    text = f"{top}\nBo,5,3\nCy,7,1\n"
    with pytest.raises(ValueError, match="header="):
        read(text)
    assert read(text, header=None)[0].tolist() == ["Ann", "Bo", "Cy"]


def test_a_header_above_words_is_found_where_it_stands_out(read):
    assert list(read("state,answer\nNY,y\nCA,n\n")) == ["state", "answer"]
    assert list(read("order,item\nA7,tea\nB12,milk\n")) == ["order", "item"]


def test_lines_above_a_stray_separator_are_no_title(read):
    with pytest.raises(ValueError, match="Line 3 has 2 cells"):
        read("note\ntea\norder,item\nmilk\n", sep=",")


@pytest.mark.parametrize("mark", ";|\t")
def test_a_mark_in_a_few_texts_does_not_split_their_column(mark, read):
    texts = ["we came, and we saw", f"the shop was shut{mark} so we all went home", "no news today"]
    assert read(pd.DataFrame({"text": texts}).to_csv(index=False))["text"].tolist() == texts


def test_apostrophes_do_not_join_rows(read):
    names = ["'=1+1", "'=2+2", "O'Neil", "'tis", "Bo"]
    assert read("name,x\n" + "".join(f"{name},1\n" for name in names))["name"].tolist() == names


@pytest.mark.parametrize("text", ["1.234,5;2", "1234,5;2", '"1,234.5";2'])
def test_marks_in_numbers_are_read_where_only_one_reading_fits(text, read):
    assert read(f"a;b\n{text}\n").to_numpy().tolist() == [[1234.5, 2]]


@pytest.mark.parametrize(
    "form", ["%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%d-%m-%Y %H:%M:%S", "%d %b %Y"]
)
def test_dates_are_read_where_only_one_reading_fits(form, read):
    days = pd.Series(pd.date_range("2020-01-01", "2020-01-13"), name="day")
    frame = read(days.to_frame().assign(x=1.5).to_csv(sep=";", decimal=",", date_format=form))
    assert (frame["day"].tolist(), {*frame["x"]}) == (days.tolist(), {1.5})


def test_dates_that_fit_both_ways_are_pointed_out(read):
    with pytest.warns(UserWarning, match="'01/02/2024' in row 0, and nothing tells day from month"):
        assert read("day,x\n01/02/2024,1\n01/03/2024,2\n")["day"][0] == "01/02/2024"


def test_truth_values_long_ids_and_signs(read):
    frame = read("a,b,c,d\nTRUE,1234567890123456789,1234567890123456789,+5\nfalse,2,,-1e3\n")
    assert frame.iloc[0].tolist() == [True, 1234567890123456789, "1234567890123456789", 5]


@pytest.mark.parametrize("late", ["5  6", " 5 6 ", "5\t6"])
def test_uneven_spaces_may_first_appear_late(late, read):
    assert read("x y\n" + "3 1\n" * 20_000 + late).iloc[-1].tolist() == [5, 6]


def test_a_table_can_be_edited(read):
    for frame in (read(CLEAN), read("x,y\n1,2\n")):
        frame.iloc[0, 1] = 7
        assert frame.iloc[0, 1] == 7


def test_an_open_quote_does_not_swallow_the_rows_below(read):
    with pytest.raises(ValueError, match="Line 3 opens a quote"):
        read('x,note\n1,a\n2,"b\n3,c\n')


def test_a_row_of_totals_is_pointed_out(read):
    with pytest.warns(UserWarning, match="hold the totals"):
        read("who,x\na,1.5\nb,2\nc,4\nall,7.5\n")


def test_text_among_numbers_is_pointed_out(read):
    with pytest.warns(UserWarning, match=r"Column 'x' .* '\?' in row 2"):
        assert len(read("x;y\n1,5;2\n2,5;1\n?;3\n")) == 3


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_workbook_with_a_title_and_several_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        FRAME[:2].to_excel(book, sheet_name="sizes", index=False, startrow=2, startcol=1)
        book.sheets["sizes"]["B1"] = "A title"
        FRAME[:1].to_excel(book, sheet_name="short", index=False)
    with pytest.warns(UserWarning, match="sheet="):
        assert_frame_equal(read_table(tmp_path / "t.xlsx"), FRAME[:2])
    assert_frame_equal(read_table(tmp_path / "t.xlsx", sheet="short"), FRAME[:1])
    with pytest.raises(ValueError, match="absent"):
        read_table(tmp_path / "t.xlsx", sheet="absent")


def test_parquet_and_numpy(tmp_path):
    X = np.arange(6, dtype=np.float32).reshape(3, 2)
    FRAME.to_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "t.npy", X.astype(">f4"))
    np.savez(tmp_path / "t.npz", X)
    (tmp_path / "t.NPY.gz").write_bytes(gzip.compress((tmp_path / "t.npy").read_bytes()))
    assert_frame_equal(read_table(tmp_path / "t.parquet"), FRAME)
    for name in ("t.npy", "t.npz", "t.NPY.gz"):
        assert_frame_equal(read_table(tmp_path / name), pd.DataFrame(X))


def test_pickled_and_unsuitable_arrays_are_refused(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}]))
    np.save(tmp_path / "cube.npy", np.zeros((2, 2, 2)))
    np.savez(tmp_path / "two.npz", X=[1], y=[2])
    for name, cause in (("objects.npy", "pickle"), ("cube.npy", "shape"), ("two.npz", "'X', 'y'")):
        with pytest.raises(ValueError, match=cause):
            read_table(tmp_path / name)


@pytest.mark.parametrize(
    "options",
    [
        {"sep": ";;"},
        {"thousands": ".."},
        {"thousands": ",", "decimal": ","},
        {"decimal": ";"},
        {"header": -1},
        {"header": 9},
        {"encoding": "no"},
    ],
)
def test_a_bad_option_is_named(options, read):
    with pytest.raises(ValueError, match=next(iter(options))):
        read(CLEAN, **options)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("dense/golub.csv.gz", (72, 7130)),
        ("dense/BCI.csv", (50, 225)),
        ("dense/sat.trn", (4435, 37)),
        ("subspace/subspace-hierarchy.csv", (450, 4)),
        ("dense/pendigits.tra", (7494, 17)),
        ("baskets/house-votes-84.data", (435, 17)),
        ("shapes/atom.data.gz", (800, 3)),
    ],
)
def test_real_files(name, shape, data_dir):
    assert read_table(data_dir / name).shape == shape


VALUES = np.random.default_rng(0).normal(18, 5, (60, 4)).round(2)
SAMPLES = pd.DataFrame(VALUES, columns=[*"abcd"]).rename(index="s{}".format).reset_index()


def line_of(name, values):
    return ",".join([name, *map(str, values)]) + "\n"


def test_excel_s_own_csv_is_read_and_another_code_page_can_be_named(read):
    with pytest.warns(UserWarning, match="as Windows text"):
        assert_frame_equal(read(CLEAN.encode("cp1252")), FRAME)
    assert read("город,x\nЯлы,1\n".encode("cp1251"), encoding="cp1251")["город"][0] == "Ялы"


def test_numbers_in_the_header_never_become_a_row(read):
    body = pd.DataFrame(VALUES).to_csv(index=False, header=False)
    for names in ("1990,2000,2010,2020", "0,1,2,3"):
        frame = read(f"{names}\n{body}")
        assert (list(frame), len(frame)) == (names.split(","), 60)
    with pytest.raises(ValueError, match="data or the header"):
        read(f"0,0.5,1,2\n{body}")
    assert len(read(f"11.25,14.52,19.01,25.77\n{body}")) == 61


@pytest.mark.parametrize(("sep", "header"), [(" ", "a b c d"), (",", "May\na,b,c,d")])
def test_the_header_of_savetxt_names_the_columns(sep, header, tmp_path):
    np.savetxt(tmp_path / "x.txt", VALUES, delimiter=sep, header=header, footer="the end")
    assert_frame_equal(read_table(tmp_path / "x.txt"), SAMPLES[[*"abcd"]])


def test_a_hash_in_the_data_is_no_comment(read):
    frame = pd.DataFrame({"#": ["#ff0", "# 1", "a\n# Heading\nb"], "x": [1, 2, 3]})
    assert_frame_equal(read(frame.to_csv(index=False)), frame)


@pytest.mark.parametrize(
    ("at", "line"),
    [
        (61, line_of("Total", VALUES.sum(axis=0).round())),
        (1, line_of("Average", VALUES.mean(axis=0).round(2))),
        (30, line_of("MEAN", VALUES.mean(axis=0).round(1))),
        (61, "Source: our survey\n"),
    ],
)
def test_a_row_that_is_not_data_is_left_out_with_a_warning(at, line, read):
    lines = SAMPLES.to_csv(index=False).splitlines(keepends=True)
    with pytest.warns(UserWarning, match="Left out"):
        assert_frame_equal(read("".join([*lines[:at], line, *lines[at:]])), SAMPLES)


def test_a_company_called_total_stays(read):
    assert len(read(SAMPLES.replace("s7", "Total").to_csv(index=False))) == 60


def test_iso_dates_and_vectors_get_their_types(read):
    frame = read(
        'day,at,v\n2020-01-31,2020-01-31T08:00+01:00,"[1.5, -2]"\n,2020-02-01T08:00Z,[3 4.]\n',
        header=0,
    )
    assert frame["day"].tolist() == [pd.Timestamp("2020-01-31"), pd.NaT]
    assert frame["at"].dt.hour.tolist() == [7, 8]
    assert np.stack(frame["v"]).tolist() == [[1.5, -2], [3, 4]]


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_floats_come_back_to_the_last_bit(options, read):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)) ** 5, columns=[*"xyz"])
    assert_frame_equal(read(frame.to_csv(index=False, **options)), frame, check_exact=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("odd", "value"), [("007", "007"), ("2,5", 2.5), ("A12", "A12")])
def test_the_order_of_the_rows_does_not_decide_a_type(odd, value, read):
    rows = ["31;4\n"] * 20_000
    first, last = (
        read("".join(["x;y\n", *rows[:at], f"{odd};4\n", *rows[at:]])) for at in (0, 20_000)
    )
    assert first["x"][0] == value
    assert first["x"].tolist() == last["x"].tolist()[::-1]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_data_of_a_workbook_may_be_on_a_later_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame().to_excel(book, sheet_name="empty")
        pd.DataFrame({"About": ["by Ann"]}).to_excel(book, sheet_name="notes", index=False)
        SAMPLES.to_excel(book, sheet_name="data", index=False)
    with pytest.warns(UserWarning, match="Reading 'data'"):
        assert_frame_equal(read_table(tmp_path / "t.xlsx"), SAMPLES)

import numpy as np
import pytest

from graphclust.io import numbers
from graphclust.io.numbers import NotANumberError, read_numbers


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "numbers").write_bytes(text.encode())
        return read_numbers(tmp_path / "numbers", **options)

    return read_text


@pytest.mark.parametrize("form", ["%r", "%.3f", "%.15g", "%.17g", "%.18e", "%+.5E", "%.30f", "%d"])
def test_values_equal_those_of_float_across_blocks(form, read, monkeypatch):
    monkeypatch.setattr(numbers, "BLOCK_BYTES", 1000)
    rng = np.random.default_rng(0)
    powers = np.append(rng.integers(-25, 25, size=4000), rng.integers(-323, 307, size=1000))
    words = [form % value for value in (rng.normal(size=5000) * 10.0**powers).tolist()]
    words += ["9007199254740993", "9007199254740992.5", "1e23", "-0", "0e999", "1e-999"]
    text = "".join(word + rng.choice([" ", "\t ", "\n", " \n\n"]) for word in words)
    lines = read(text)
    assert lines.values.tobytes() == np.array([float(word) for word in words]).tobytes()
    assert lines.lengths.tolist() == [len(line.split()) for line in text.splitlines()]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_comments_are_left_out_but_counted(end, read):
    lines = read(end.join(["\ufeff% é", "1 2", "", " % 5", "3."]), whole=True, comment="%")
    assert [lines.line(index).tolist() for index in range(3)] == [[1, 2], [], [3]]
    assert lines.values.dtype == np.int64
    assert lines.line_numbers.tolist() == [2, 3, 5]
    assert lines.between(1, 3).line_number_of(0) == 5


def test_an_empty_file_has_no_lines(read):
    assert len(read("").lengths) == 0


@pytest.mark.parametrize("word", ["a", "1,5", "1.2.3", "-", ".", "1e", "e5", "1_0", "nan", "--1"])
def test_a_bad_word_is_named_with_its_line(word, read):
    with pytest.raises(NotANumberError, match=f"Line 2 .* has '{word}'"):
        read(f"1\n2 {word} 3\n")


@pytest.mark.parametrize("word", ["1.5", str(2**53 + 1), "1e999"])
def test_whole_numbers_are_never_rounded(word, read):
    with pytest.raises(NotANumberError, match=r"Line 2 .* whole number"):
        read(f"1\n{word}\n", whole=True)

import gzip

import pytest

from graphclust import read_texts


def test_a_folder_gives_its_plain_texts_by_path_and_counts_the_rest(tmp_path):
    files = {
        "b/2.TXT": "\ufeffZoë\r\nsails".encode(),
        "b/10734": b"a post",
        "a.txt.gz": gzip.compress(b"packed"),
        ".git/config": b"hidden",
        "b/photo.jpg": b"\xff\xd8",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "b" / "circle").symlink_to(tmp_path)
    with pytest.warns(UserWarning, match=r"Skipped 1 file .*photo\.jpg"):
        texts = read_texts(tmp_path)
    assert [*texts.items()] == [
        ("a.txt.gz", "packed"),
        ("b/10734", "a post"),
        ("b/2.TXT", "Zoë\nsails"),
    ]


def test_a_file_gives_its_filled_lines_by_number(tmp_path):
    (tmp_path / "t.txt").write_text("one, two\n\n three \n")
    assert read_texts(tmp_path / "t.txt").to_dict() == {1: "one, two", 3: "three"}


def test_another_encoding_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(ValueError, match="holds no texts"):
        read_texts(tmp_path)
    (tmp_path / "pound.txt").write_bytes(b"\xa35")
    with pytest.raises(ValueError, match=r"pound\.txt is not utf-8.*encoding="):
        read_texts(tmp_path)
    assert read_texts(tmp_path, encoding="cp1252").tolist() == ["£5"]

import gzip
import shutil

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


def test_an_empty_folder_is_named(tmp_path):
    with pytest.raises(ValueError, match="holds no texts"):
        read_texts(tmp_path)


def test_each_file_has_its_own_encoding(tmp_path):
    for encoding in ("cp1252", "utf-8", "utf-8-sig", "utf-16"):
        (tmp_path / f"{encoding}.txt").write_text("£5", encoding)
    (tmp_path / "void.txt").touch()
    with pytest.warns(UserWarning, match=r"cp1252\.txt as Windows text"):
        assert read_texts(tmp_path).tolist() == [*["£5"] * 4, ""]
    with pytest.raises(ValueError, match=r"cp1252\.txt with encoding='utf-8'"):
        read_texts(tmp_path, encoding="utf-8")


@pytest.mark.parametrize("form", ["zip", "gztar", "tar"])
def test_an_archive_is_read_like_its_folder(form, tmp_path):
    (folder := tmp_path / "texts" / "b").mkdir(parents=True)
    for name in ("1.txt", "../a.txt", "._1.txt"):
        (folder / name).write_text(f"about {name}")
    archive = shutil.make_archive(tmp_path / "packed", form, folder.parent)
    assert read_texts(archive).equals(read_texts(folder.parent))


def test_a_public_collection_with_one_file_from_windows(data_dir):
    with pytest.warns(UserWarning, match="199.txt as Windows text"):
        texts = read_texts(data_dir / "documents" / "bbc.tar.gz")
    assert len(texts) == 2225
    assert "£" in texts["bbc/sport/199.txt"]
    assert not texts.str.contains("Â£").any()

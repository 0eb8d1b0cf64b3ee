import bz2
import gzip
import lzma
import stat

import pytest

from graphclust import MemoryLimitError, configure
from graphclust.io.streams import read_bytes, replacing


@pytest.mark.parametrize(("suffix", "codec"), [(".gz", gzip), (".bz2", bz2), (".XZ", lzma)])
def test_the_name_chooses_the_compression_and_damage_is_reported(suffix, codec, tmp_path):
    path = tmp_path / f"a{suffix}"
    with replacing(path) as stream:
        stream.write(b"content" * 50)
    assert codec.decompress(path.read_bytes()) == read_bytes(path) == b"content" * 50
    for damaged in (path.read_bytes()[:-9], b"plain text, long enough for a header"):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="cannot be unpacked"):
            read_bytes(path)


def test_a_small_file_that_unpacks_past_the_memory_limit_is_refused(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(bytes(10**6)))
    with configure(memory_limit=1e5), pytest.raises(MemoryLimitError):
        read_bytes(tmp_path / "a.gz")


def test_a_large_file_is_refused_for_its_whole_size(tmp_path, monkeypatch):
    monkeypatch.setattr("graphclust.io.streams.PIECE_BYTES", 1000)
    (tmp_path / "a").write_bytes(bytes(10**6))
    with configure(memory_limit=1e5), pytest.raises(MemoryLimitError, match="about 2 MB"):
        read_bytes(tmp_path / "a")


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path):
    def interrupted():
        with replacing(tmp_path / "a") as stream:
            stream.write(b"new")
            raise KeyboardInterrupt

    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_permissions_and_symbolic_links_are_kept(tmp_path):
    target, link, plain, new = (tmp_path / name for name in ("target", "link", "plain", "new"))
    target.touch()
    target.chmod(0o640)
    plain.touch()
    link.symlink_to(target)
    for path in (link, new):
        with replacing(path) as stream:
            stream.write(b"new")
    assert link.is_symlink()
    assert target.read_text() == "new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert new.stat().st_mode == plain.stat().st_mode


def test_bad_paths_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="no folder"), replacing(tmp_path / "no" / "a"):
        pass
    with pytest.raises(IsADirectoryError), replacing(tmp_path):
        pass
    with pytest.raises(TypeError, match="path must be"):
        read_bytes(3)

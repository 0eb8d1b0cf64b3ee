import errno
import os
from types import SimpleNamespace

import numpy as np
import pytest

from graphclust.runtime import configure, memory


def scratch():
    with configure(memory_limit=1e5):
        return memory.scratch_array((1000, 250), np.float32, like=None)


def test_a_full_temporary_disk_is_an_error_and_not_a_crash(monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=5e5))
    with pytest.raises(OSError, match=r"1 MB does not fit .* TMPDIR") as caught:
        scratch()
    assert caught.value.errno == errno.ENOSPC


@pytest.mark.skipif(os.name != "posix", reason="counts a file's blocks")
@pytest.mark.parametrize("has_call", [True, False])
def test_the_space_is_claimed_before_it_is_used(has_call, monkeypatch, tmp_path):
    if not has_call:
        monkeypatch.delattr(os, "posix_fallocate", raising=False)
    monkeypatch.setattr("tempfile.TemporaryFile", lambda: (tmp_path / "scratch").open("w+b"))
    array = scratch()
    assert (tmp_path / "scratch").stat().st_blocks * 512 >= array.nbytes
    array[:] = 2
    assert memory.is_on_disk(array)
    assert array.sum() == 500_000

import io
import sys

import pytest

from graphclust.runtime import configure, progress, run_tasks


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.mark.parametrize(
    ("stream", "choice", "label", "quiet_seconds", "is_shown"),
    [
        (Terminal, None, "Searching", 0, True),
        (Notebook, None, "Searching", 0, True),
        (io.StringIO, True, "Searching", 0, True),
        (io.StringIO, None, "Searching", 0, False),
        (Terminal, False, "Searching", 0, False),
        (Terminal, None, None, 0, False),
        (Terminal, True, "Searching", 1000, False),
    ],
)
def test_a_bar_appears_only_for_long_work_that_someone_watches(
    stream, choice, label, quiet_seconds, is_shown, monkeypatch
):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
    with configure(progress=choice):
        assert run_tasks(abs, [-1, -2, -3], label=label) == [1, 2, 3]
    shown = sys.stderr.getvalue()
    assert ("Searching" in shown and "1/3" in shown) if is_shown else shown == ""

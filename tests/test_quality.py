"""The quality command, on generated data in place of the public sets."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs

from benchmarks import data, quality


@pytest.fixture
def suites(monkeypatch):
    def load(name):
        if name == "absent":
            raise FileNotFoundError("no such file")
        X, truth = make_blobs(200, centers=[[0, 0], [30, 0]], random_state=0)
        return data.Labelled(X, np.where(np.arange(200) < 10, -1, truth))

    monkeypatch.setattr(quality, "SUITES", {"shapes": (load, "seen unseen absent")})
    monkeypatch.setattr(quality, "HELD_OUT", {"unseen"})


@pytest.mark.usefixtures("suites")
def test_held_out_sets_are_reported_apart_or_not_run(capsys):
    quality.main(["--peers", "Ward"])
    printed = capsys.readouterr().out
    assert "| seen | 2 | 2 | 1.000 | 1.000 | 1.000 |  |" in printed
    assert printed.index("1 tuning sets") < printed.index("unseen") < printed.index("Mean of all 2")
    assert "| seen | 0% | 0% | 0% |" in printed
    assert "Skipped absent" in printed
    quality.main(["shapes", "--no-held-out", "--no-peers"])
    assert "unseen" not in "".join(capsys.readouterr())


def test_a_loss_is_to_the_best_peer_that_is_told_as_much():
    scores = {quality.OURS: 0.5, "HDBSCAN": 0.4, quality.OURS_TOLD: 0.6, "Ward": 0.7, "Genie": 0.9}
    assert quality.losses(scores) == "Genie by 0.300"

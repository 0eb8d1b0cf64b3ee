import pandas as pd
import pytest

from graphclust.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in an empty folder, and return its status, output and error output."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run_command


@pytest.fixture
def labels_of(run):
    def run_for_labels(*arguments):
        status, _, errors = run(*arguments, "-o", "labels.csv")
        assert status == 0, errors
        return pd.read_csv("labels.csv", index_col=0)["cluster"]

    return run_for_labels

import datetime
import io
import json
import pickle
import tarfile
import uuid
import zipfile
from decimal import Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import graphclust as gcl
from graphclust.io.saved.registry import PLACES
from tests.io.saved import cases
from tests.io.saved.cases import CASES, N_FITTED, POINTS, outcome

made = cache(cases.made)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "result.gcl"


def reloaded(result, path):
    gcl.save(result, path)
    return gcl.load(path)


def rewritten(path, change):
    """Change the entries of a saved file, as a later release or another program might."""
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["result.json"])
    change(manifest, entries)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {**entries, "result.json": json.dumps(manifest)}.items():
            archive.writestr(name, content)


def fields_of(manifest, kind):
    return next(entry["fields"] for entry in manifest["objects"] if entry["type"] == kind)


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_result_is_the_saved_one(name, path):
    result = made(name)
    loaded = reloaded(result, path)
    assert type(loaded) is type(result)
    assert outcome(name, loaded) == outcome(name, result)
    pd.testing.assert_frame_equal(loaded.summary(), result.summary())
    pd.testing.assert_frame_equal(loaded.to_frame(), result.to_frame())
    assert_array_equal(loaded.graph.weights, result.graph.weights)
    assert repr(loaded.params) + repr(loaded.call) == repr(result.params) + repr(result.call)
    assert not loaded.labels.flags.writeable


def test_files_of_every_release_open_whole_and_together_hold_every_type(path):
    held = set()
    for release in Path(__file__).parent.glob("*.tar.xz"):
        with tarfile.open(release) as archive:
            files = {entry.name: archive.extractfile(entry).read() for entry in archive}
        for name, expected in json.loads(files["outcomes.json"]).items():
            path.write_bytes(files[f"{name}.gcl"])
            assert outcome(name, gcl.load(path)) == expected, (release.name, name)
            with zipfile.ZipFile(path) as saved:
                held |= {o["type"] for o in json.loads(saved.read("result.json"))["objects"]}
    assert set(PLACES) <= held, "Add a case with the new type, and an archive: see cases.py"


def test_a_loaded_result_can_be_worked_on(path):
    result = made("cluster of texts")
    loaded = reloaded(result, path)
    for step in lambda r: r.finer(), lambda r: r.split("sport", 2), lambda r: r.drop_outliers(0.1):
        assert_array_equal(step(loaded).labels, step(result).labels)
    pd.testing.assert_frame_equal(gcl.describe(loaded).summary(), gcl.describe(result).summary())
    assert gcl.stability(loaded, n_resamples=1).mean == gcl.stability(result, n_resamples=1).mean
    assert reloaded(loaded.merge([0, 1]), path).names[0] == "sport"


def test_the_same_result_gives_the_same_bytes_and_holds_its_data_once(path):
    X = np.random.default_rng(0).normal(size=(200, 400))
    result = gcl.KMeans(2).fit(X).clustering_.drop_outliers(0.1)
    gcl.save(result, path)
    first = path.read_bytes()
    gcl.save(result, path)
    assert path.read_bytes() == first
    assert X.nbytes < len(first) < 1.3 * X.nbytes


def test_an_about_that_was_taken_away_is_not_in_the_file(path):
    told = made("DBSCAN").with_about(["a private note"] * N_FITTED)
    for result in told.merge([0, 1]), gcl.assign_noise(told):
        assert reloaded(result, path).about.texts[0] == "a private note"
        gcl.save(result.with_about(None), path)
        assert b"private" not in path.read_bytes()


def test_a_memory_map_is_stored_in_the_file(path, tmp_path):
    np.save(tmp_path / "rows.npy", POINTS)
    model = gcl.KMeans(3).fit(np.load(tmp_path / "rows.npy", mmap_mode="r"))
    assert_array_equal(reloaded(model, path).graph.source.data, POINTS)


def test_names_of_any_usual_type_come_back(path):
    names = [
        *("nan", "\ud800 \x00", 2**70, -0.5, np.inf, True, None, (1, ("a", 2.5)), b"\xff"),
        *(frozenset({1}), Decimal("1.10"), Fraction(1, 3), Path("a/b"), uuid.UUID(int=5)),
        *(datetime.date(2020, 2, 29), datetime.datetime(2020, 1, 1, 5), datetime.time(3, 4)),
        *(pd.Timestamp("2020-01-01 00:00:00.000000001", tz="UTC"), pd.Timedelta(days=1.5)),
        *(pd.Period("2020Q1"), pd.Interval(0, 1.5), np.datetime64("2021-03-04"), range(3)),
    ]
    graph = gcl.Graph.from_edges(len(names), [0], [1], kind="distance", names=names)
    loaded = reloaded(gcl.Clustering(graph, np.zeros(len(names), int)), path)
    assert [(type(n), n) for n in loaded.row_names] == [(type(n), n) for n in names]


def test_what_needs_code_is_refused_and_the_old_file_stays(path):
    path.write_bytes(b"old")
    with pytest.raises(TypeError, match="your own function"):
        gcl.save(gcl.KMeans(2, metric=lambda a, b: abs(a - b).sum()).fit(POINTS[:9]), path)
    with pytest.raises(TypeError, match="holds a complex"):
        gcl.save(made("PDDP").with_params(note=1j), path)
    with pytest.raises(TypeError, match="Pipeline"):
        gcl.save(make_pipeline(StandardScaler(), gcl.KMeans(2)).fit(POINTS), path)
    with pytest.raises(TypeError, match=r"save\(result, path\)"):
        gcl.save(path, made("PDDP"))
    assert [(file, file.read_bytes()) for file in path.parent.iterdir()] == [(path, b"old")]


def test_a_call_of_the_users_function_is_left_out(path):
    cut = gcl.model.records_call(lambda graph: gcl.leiden(graph))
    result = cut(gcl.knn_graph(POINTS, 8))
    loaded = reloaded(result, path)
    assert loaded.call is None
    assert_array_equal(loaded.predict(POINTS + 0.1), result.predict(POINTS + 0.1))


def test_damage_anywhere_gives_a_clear_error_or_changes_nothing(path):
    result, rng = made("edited"), np.random.default_rng(0)
    gcl.save(result, path)
    whole, n_refused = path.read_bytes(), 0
    for place in [0, 3, *rng.integers(len(whole), size=60)]:
        flipped = whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :]
        for content in whole[:place], flipped:
            path.write_bytes(content)
            try:
                loaded = gcl.load(path)
            except ValueError as error:
                n_refused += "damaged" in str(error) or "not a file from" in str(error)
            else:  # such as a date in the archive's directory
                gcl.save(loaded, path)
                assert outcome("edited", loaded) == outcome("edited", result)
    assert n_refused > 100


def test_other_files_are_named_as_such(path):
    path.write_bytes(pickle.dumps(made("PDDP")))
    with pytest.raises(ValueError, match="Pickles are never loaded"):
        gcl.load(path)
    np.savez(path.with_suffix(".npz"), POINTS)
    with pytest.raises(ValueError, match=r"not a file from graphclust\.save"):
        gcl.load(path.with_suffix(".npz"))
    with pytest.raises(FileNotFoundError):
        gcl.load(path.with_name("missing.gcl"))


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest, _: manifest.update(version=2),
        lambda manifest, _: manifest["objects"][-1].update(type="collections.Counter"),
    ],
)
def test_a_later_version_or_an_unlisted_type_is_refused(change, path):
    gcl.save(made("PDDP"), path)
    rewritten(path, change)
    with pytest.raises(ValueError, match="Upgrade graphclust"):
        gcl.load(path)


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.array([Fraction(1)] * N_FITTED), "allow_pickle"), (np.full(N_FITTED, 999), "not exist")],
)
def test_pickled_arrays_and_rows_out_of_range_are_refused(array, message, path):
    def change(manifest, entries):
        number = manifest["objects"][fields_of(manifest, "members")["rows"]["object"]]
        np.save(content := io.BytesIO(), array)
        entries[f"{number['fields']['number']}.npy"] = content.getvalue()

    gcl.save(made("cosine"), path)
    rewritten(path, change)
    with pytest.raises(ValueError, match=f"damaged.*{message}"):
        gcl.load(path)


def test_a_call_can_only_name_a_method_of_clustering(path):
    gcl.save(made("cosine"), path)
    rewritten(path, lambda manifest, _: fields_of(manifest, "call").update(method="write_labels"))
    assert gcl.load(path).call is None

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

import graphclust as gcl

SAMPLES = Path(__file__).parents[2] / "datasets"
BLOBS = pd.read_csv(SAMPLES / "blobs.csv")
OLD, NEW = BLOBS[:120], BLOBS[120:]


def assert_follow_the_classes(old, new, classes=BLOBS["class"]):
    cluster_of = dict(zip(classes, old, strict=False))
    assert len({*cluster_of.values()}) == 3
    assert new.tolist() == [cluster_of[name] for name in classes[len(old) :]]


@pytest.mark.parametrize("options", [[], ["-m", "kmeans", "-k", 3, "--scale"], ["--drop", "x2"]])
def test_a_model_labels_a_file_whose_columns_are_in_another_order(options, labels_of):
    OLD.to_csv("old.csv", index=False)
    NEW.iloc[:, ::-1].drop(columns="class").assign(note="new").to_csv("new.csv", index=False)
    old = labels_of("old.csv", "-o", "model", *options)
    new = labels_of("new.csv", "--model", "model")
    assert_follow_the_classes(old, new)
    assert new.index.tolist() == NEW["sample"].tolist()


@pytest.mark.parametrize("options", [[], ["-m", "kmeans", "-k", 3]])
@pytest.mark.parametrize("form", ["no header", "vectors"])
def test_other_forms_of_a_table(form, options, labels_of):
    table = BLOBS.drop(columns="class")
    if form == "vectors":
        table = table[["sample"]].assign(v=table.filter(like="x").to_numpy().tolist())
    for name, rows in (("old.csv", table[:120]), ("new.csv", table[120:])):
        rows.to_csv(name, index=False, header=form == "vectors")
    old = labels_of("old.csv", "-o", "m.gcl", *options)
    assert_follow_the_classes(old, labels_of("new.csv", "--model", "m.gcl"))


def test_a_single_row_gets_the_id_and_name_of_an_edited_result(run):
    result = gcl.cluster(OLD).rename({2: "small"})
    gcl.save(result, "m.gcl")
    OLD[result.labels == 2][:1].to_csv("new.csv", index=False)
    assert run("new.csv", "--model", "m.gcl", "-o", "l.csv")[0] == 0
    assert pd.read_csv("l.csv")[["cluster", "cluster_name"]].to_numpy().tolist() == [[2, "small"]]


def test_codes_that_look_like_numbers_in_the_new_file_keep_their_meaning(labels_of):
    codes = np.repeat(["12", "34", "A5"], 30)
    pd.DataFrame({"shop": codes, "till": codes}).to_csv("old.csv", index=False)
    Path("new.csv").write_text("shop,till\n34,34\n12,12\n")
    old = labels_of("old.csv", "-k", 3, "-o", "m.gcl")
    assert labels_of("new.csv", "--model", "m.gcl").tolist() == [old[30], old[0]]


@pytest.mark.parametrize(
    "arguments", [["texts"], ["baskets.basket"], ["concepts.mat"], ["baskets.basket", "-m", "rock"]]
)
def test_texts_baskets_and_matrices_get_their_labels_again(arguments, labels_of):
    name, *options = arguments
    old = labels_of(SAMPLES / name, "-k", 3, "-o", "m.gcl", *options)
    assert labels_of(SAMPLES / name, "--model", "m.gcl").to_dict() == old.to_dict()


@pytest.mark.filterwarnings("ignore")
def test_an_anndata_is_clustered_and_labeled_by_its_components(labels_of, run):
    for name, rows in (("old.h5ad", OLD), ("new.h5ad", NEW)):
        cells = anndata.AnnData(np.random.default_rng(0).random((len(rows), 4)))
        cells.obsm["X_pca"] = rows.filter(like="x").to_numpy()
        with anndata.settings.override(allow_write_nullable_strings=True):
            cells.write_h5ad(name)
    old = labels_of("old.h5ad", "-o", "m.gcl")
    assert_follow_the_classes(old, labels_of("new.h5ad", "--model", "m.gcl"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["short.csv", "--model", "m.gcl"], "lacks column 'x3'"),
        (["short.csv", "--model", "m.gcl", "-k", 2], "leave out -k"),
        (["short.csv", "--model", "m.gcl", "-o", "m.gcl"], "only labels"),
        (["short.csv", "--model", "short.csv"], "short.csv"),
    ],
)
def test_a_failure_names_its_cause(arguments, message, run):
    gcl.save(gcl.cluster(OLD), "m.gcl")
    NEW.drop(columns="x3").to_csv("short.csv", index=False)
    status, _, errors = run(*arguments)
    assert status
    assert message in errors

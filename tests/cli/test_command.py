import gzip
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite
from sklearn.metrics import adjusted_rand_score

import graphclust as gcl
from graphclust.cli.arguments import ESTIMATORS

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "datasets"
BLOBS = pd.read_csv(SAMPLES / "blobs.csv")
MEASURED = BLOBS.filter(like="x")
VECTORS = pd.DataFrame({"id": BLOBS.index, "embedding": MEASURED.to_numpy().tolist()})


def test_a_table_gives_the_labels_of_cluster_beside_its_names_and_says_what_it_used(run):
    status, output, errors = run(SAMPLES / "blobs.csv", "-o", "labels.csv")
    labels = pd.read_csv("labels.csv")
    assert (status, errors) == (0, "")
    assert labels["name"].equals(BLOBS["sample"])
    assert labels["cluster"].tolist() == gcl.cluster(MEASURED).labels.tolist()
    assert adjusted_rand_score(BLOBS["class"], labels["cluster"]) == 1
    for line in ("as a table of 150 rows", "left out (known class): class", "3 clusters"):
        assert line in output


SAVERS = {
    "t.tsv": lambda name: BLOBS.to_csv(name, sep="\t", index=False),
    "german.csv": lambda name: BLOBS.to_csv(
        name, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "title.csv.gz": lambda name: Path(name).write_bytes(
        gzip.compress(f"My blobs,,,\n,,,\n{BLOBS.to_csv(index=False)},,,\n".encode())
    ),
    "t.xlsx": lambda name: BLOBS.to_excel(name, index=False, startrow=2),
    "t.parquet": BLOBS.to_parquet,
    "t.feather": BLOBS.to_feather,
    "t.jsonl": lambda name: BLOBS.to_json(name, orient="records", lines=True),
    "t.zip": lambda name: BLOBS.to_csv(
        name, compression={"method": "zip", "archive_name": "t.csv"}
    ),
    "t.mtx": lambda name: mmwrite(name, sparse.coo_array(MEASURED)),
    "t.npz": lambda name: sparse.save_npz(name, sparse.csr_array(MEASURED)),
    "t.dat": lambda name: np.savetxt(name, MEASURED, "%.2f"),
    "vectors.csv": lambda name: VECTORS.to_csv(name, index=False),
    "vectors.parquet": VECTORS.to_parquet,
    "t.npy": lambda name: np.save(name, MEASURED.to_numpy()),
    "t.txt": lambda name: np.savetxt(name, MEASURED),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_form_of_a_table_gives_the_same_clusters(name, labels_of):
    SAVERS[name](name)
    assert adjusted_rand_score(BLOBS["class"], labels_of(name)) == 1


def test_digits_in_groups_are_read_when_the_mark_is_named(labels_of):
    (MEASURED * 1000).map("{:,.1f}".format).to_csv("t.csv", index=False)
    assert adjusted_rand_score(BLOBS["class"], labels_of("t.csv", "--thousands", ",")) == 1


def test_documents_and_graphs_find_their_planted_classes(labels_of):
    classes = (SAMPLES / "concepts.mat.rclass").read_text().split()
    assert adjusted_rand_score(classes, labels_of(SAMPLES / "concepts.mat", "-k", 3)) > 0.9
    labels = labels_of(SAMPLES / "texts", "-k", 3)
    assert adjusted_rand_score(labels.index.str.split("/").str[0], labels) == 1
    labels = labels_of(SAMPLES / "communities.graphml")
    assert adjusted_rand_score(labels.index // 15, labels) == 1


def test_the_six_documents_split_as_their_paper_intends(labels_of):
    options = ["-m", "jarvis-patrick", "-s", "n_neighbors=3", "-s", "min_shared=3"]
    labels = labels_of(SAMPLES / "six_documents.mat", *options, "-s", "weighting=none")
    assert labels.to_dict() == {"A": 0, "B": 0, "C": 0, "D": 1, "E": 1, "F": 1}


def test_baskets_and_hypergraphs_go_to_the_hypergraph_method(labels_of):
    baskets = gcl.read_baskets(SAMPLES / "baskets.basket")
    expected = gcl.HypergraphClustering(4).fit_predict(baskets).tolist()
    assert labels_of(SAMPLES / "baskets.basket", "-k", 4).tolist() == expected
    shutil.copy(SAMPLES / "baskets.basket", "ragged.csv")
    assert labels_of("ragged.csv", "-k", 4).tolist() == expected
    pairs = [(item, row) for row, basket in enumerate(baskets) for item in basket]
    pd.DataFrame(pairs, columns=["what", "who"]).to_csv("long.csv", index=False)
    labels = labels_of("long.csv", "--basket", "who", "--item", "what", "-k", 4)
    assert labels.sort_index().tolist() == expected
    Path("h.hgr").write_text("5 6\n1 2 3\n1 2 3\n4 5 6\n4 5 6\n3 4\n")
    assert labels_of("h.hgr", "-k", 2).tolist() == [0, 0, 0, 1, 1, 1]


def test_an_edge_list_gives_communities_of_nodes(labels_of):
    edges = nx.to_pandas_edgelist(nx.planted_partition_graph(2, 15, 0.7, 0.03, seed=0))
    edges = edges.map("p{}".format).assign(Type="Undirected", Weight=1)
    edges.rename(columns=str.title).to_csv("edges.csv", index=False)
    labels = labels_of("edges.csv")
    assert adjusted_rand_score(labels.index.str[1:].astype(int) // 15, labels) == 1


def test_the_weights_of_an_edge_list_are_used_unless_they_are_turned_off(run, labels_of):
    edges = nx.to_pandas_edgelist(nx.complete_graph(20))
    edges.assign(score=np.where(edges.sum(axis=1) % 2, 0.1, 9)).to_csv("e.csv", index=False)
    labels = labels_of("e.csv")
    assert adjusted_rand_score(labels.index % 2, labels) == 1
    assert "Weights: column score, as similarity" in run("e.csv")[1]
    assert labels_of("e.csv", "--weight", "none").nunique() == 1


def test_long_baskets_give_groups_of_products(labels_of):
    rng = np.random.default_rng(0)
    shelves = [["tea", "jam", "scone", "cream"], ["beer", "chips", "nuts", "salsa"]]
    lines = [(n, item) for n in range(80) for item in rng.choice(shelves[n % 2], 3, replace=False)]
    pd.DataFrame(lines, columns=["order_id", "product"]).to_csv("long.csv", index=False)
    labels = labels_of("long.csv")
    assert adjusted_rand_score(labels.index % 2, labels) == 1


def test_a_method_gets_its_options(labels_of):
    labels = labels_of(SAMPLES / "blobs.csv", "-m", "DBSCAN", "-s", "eps=0.7", "--scale")
    assert labels.tolist() == gcl.DBSCAN(0.7).fit_predict(gcl.scale(MEASURED)).tolist()


@pytest.mark.parametrize("name", sorted({*ESTIMATORS} - {"ROCK", "HypergraphClustering"}))
def test_every_method_for_rows_gives_its_own_labels(name, labels_of):
    labels = labels_of(SAMPLES / "blobs.csv", "-m", name, "--columns", "x1,x2,x3")
    with warnings.catch_warnings(action="ignore"):
        expected = getattr(gcl, name)().fit_predict(MEASURED.iloc[:, :3])
    assert labels.tolist() == expected.tolist()


def test_every_estimator_is_on_offer():
    public = (getattr(gcl, name) for name in gcl.__all__ if name[0].isupper())
    assert {cls.__name__ for cls in public if hasattr(cls, "fit_predict")} == set(ESTIMATORS)


def test_names_stay_text_in_every_output(run):
    names = ["<script>alert(1)</script>", "=1+1", "a&b\x1b[2J", *BLOBS["sample"][3:]]
    BLOBS.assign(sample=names).to_csv("t.csv", index=False)
    status, output, _ = run("t.csv", "-o", "l.csv", "-o", "g.graphml", "-o", "v.html", "--layout")
    assert status == 0
    assert "\x1b" not in output
    assert pd.read_csv("l.csv")["name"][:3].tolist() == [names[0], "'=1+1", names[2]]
    assert gcl.read_graphml("g.graphml").row_names.tolist() == names
    assert {"x", "y", "color", "label"} <= nx.read_graphml("g.graphml").nodes["n0"].keys()
    assert names[0] not in Path("v.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_no_output_overwrites_the_input(link, run):
    shutil.copy(SAMPLES / "blobs.csv", "t.csv")
    if link:
        link("t.csv", "other.csv")
    status, _, errors = run("t.csv", "-o", "other.csv" if link else Path.cwd() / "t.csv")
    assert status == 1
    assert "is the input" in errors
    assert Path("t.csv").read_bytes() == (SAMPLES / "blobs.csv").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "FILE"),
        (["absent.csv"], "absent.csv: No such file"),
        (["t.csv", "-m", "best"], "'best' is not one of"),
        (["t.csv", "-s", "eps=1"], "GraphClustering has no option eps"),
        (["t.csv", "-s", "eps"], "NAME=VALUE"),
        (["t.csv", "-k", "0"], "n_clusters must be"),
        (["t.csv", "--metric", "near"], "metric"),
        (["t.csv", "--columns", "x1,x9"], "no column 'x9'"),
        (["t.csv", "--id", "sample", "--kind", "distance"], "does not apply"),
        (["t.csv", "-o", "labels.doc"], "must end in"),
        (["t.csv", "-o", "absent/labels.csv"], "no folder"),
        (["t.csv", "--layout"], "--layout needs"),
        (["t.csv", "--memory-limit", "100"], "raise the limit with --memory-limit"),
        (["unclear.csv"], '--decimal ","'),
        (["unclear.csv"], "and --thousands if"),
        (["stray.csv"], "Column 'y' has '?' in row 2"),
        (["gap.csv", "-m", "kmeans"], "'y' has no number in row 1"),
        (["total.csv"], "hold the totals"),
        (["header.csv"], "no rows"),
        (["prose.txt"], "--format texts"),
        (["long.csv"], "Line 3 has 3 cells"),
        (["broken.graphml"], "not well-formed"),
    ],
)
def test_a_failure_is_one_line_that_names_the_cause(arguments, message, run):
    shutil.copy(SAMPLES / "blobs.csv", "t.csv")
    for name, content in {
        "unclear.csv": b"x;y\n1,234;2\n",
        "stray.csv": b"x,y\n1,2\n3,4\n5,?\n",
        "gap.csv": b"x,y\n1,2\n3,\n5,6\n",
        "total.csv": b"who,x,y\na,1,2\nb,3,4\nc,5,9\nall,9,15\n",
        "header.csv": b"x,y\n",
        "prose.txt": b"a, b\nc, d\ne, f, g\nh, i, j, k\nl, m\n",
        "long.csv": b"x,y\n1,2\n3,4,5\n",
        "broken.graphml": b"<graphml>",
    }.items():
        Path(name).write_bytes(content)
    status, _, errors = run(*arguments)
    assert status in (1, 2)
    assert errors.startswith("graphclust: error: ")
    assert errors.count("\n") == 1
    assert message in errors


def test_a_degenerate_result_warns_on_one_line(run):
    status, _, errors = run(SAMPLES / "blobs.csv", "-m", "dbscan", "-s", "eps=99")
    assert status == 0
    assert errors.startswith("graphclust: warning: One cluster holds 100%")
    assert errors.count("\n") == 1


def test_python_m_gives_help_without_loading_the_numerical_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "graphclust", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    assert done.stdout.startswith("usage: graphclust FILE")
    assert "numpy" not in done.stderr

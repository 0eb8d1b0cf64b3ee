"""Readers and writers."""

import atexit
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.case import OURS, Case

NEIGHBORS = 10


def scratch(name):
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Path(folder) / name


def graphclust():
    import graphclust

    return graphclust


def pandas():
    import pandas

    return pandas


# GraphML


def random_edges(n_edges):
    rng, n_nodes = np.random.default_rng(0), n_edges // NEIGHBORS
    tails, heads = rng.integers(n_nodes, size=(2, n_edges))
    graph = graphclust().Graph.from_edges(
        n_nodes, tails, heads, rng.random(n_edges), kind="similarity"
    )
    return graph, scratch("graph.graphml")


def edges_for_both(n_edges):
    graph, path = random_edges(n_edges)
    return graph, graph.to_igraph(), path


def saved_edges(n_edges, writer):
    graph, path = random_edges(n_edges)
    if writer == OURS:
        graphclust().write_graphml(graph, path)
    else:
        graph.to_igraph().write_graphml(str(path))
    return path


def igraph_read(path):
    import igraph

    return igraph.Graph.Read_GraphML(str(path))


def write_case(n_edges):
    return Case(
        f"write_graphml, {n_edges:,} edges",
        partial(edges_for_both, n_edges),
        {
            OURS: lambda given: graphclust().write_graphml(given[0], given[2]),
            "igraph": lambda given: given[1].write_graphml(str(given[2])),
        },
        targets={"igraph": 1},
    )


def read_case(n_edges, writer=OURS):
    return Case(
        f"read_graphml, {n_edges:,} edges saved by {writer}",
        partial(saved_edges, n_edges, writer),
        {OURS: lambda path: graphclust().read_graphml(path), "igraph": igraph_read},
        targets={"igraph": 2},
    )


# Tables and matrices


def repeated(name, head, body, megabytes):
    """Write ``head`` and then ``body`` many times. ``head`` may depend on their number."""
    path, times = scratch(name), max(1, round(megabytes * 1e6 / len(body)))
    with path.open("w") as file:
        file.write(head(times) if callable(head) else head)
        file.writelines([body] * times)
    return path


def csv_file(megabytes, n_columns=20, named=False, **style):
    rng = np.random.default_rng(0)
    frame = pandas().DataFrame(rng.normal(size=(50_000 // n_columns, n_columns)).round(6))
    frame = frame.add_prefix("x")
    if named:
        frame.insert(0, "name", [f"sample {row}" for row in range(len(frame))])
        frame["kind"] = rng.choice(["red", "green", "blue"], len(frame))
    head, body = frame.to_csv(index=False, lineterminator="\n", **style).split("\n", 1)
    return repeated("table.csv", head + "\n", body, megabytes)


def table_case(megabytes, what, n_columns=20, named=False, **style):
    return Case(
        f"read_table, {megabytes} MB, {what}",
        partial(csv_file, megabytes, n_columns, named, **style),
        {
            OURS: lambda path: graphclust().read_table(path),
            "pandas": lambda path: pandas().read_csv(path, **style),
            "pandas, with exact floats": lambda path: pandas().read_csv(
                path, float_precision="round_trip", **style
            ),
        },
        targets={"pandas": round(1 / 1.2, 2)} if megabytes >= 100 else {},
    )


def edge_list(n_edges):
    rng, path = np.random.default_rng(0), scratch("edges.csv")
    source, target = rng.integers(n_edges // 10, size=(2, n_edges))
    edges = {"source": source, "target": target, "weight": rng.random(n_edges).round(3)}
    pandas().DataFrame(edges).to_csv(path, index=False)
    return path


def igraph_edges(path):
    import igraph

    return igraph.Graph.DataFrame(pandas().read_csv(path), directed=False, use_vids=False)


def edges_case(n_edges):
    return Case(
        f"read_edges, {n_edges:,} edges",
        partial(edge_list, n_edges),
        {OURS: lambda path: graphclust().read_edges(path), "pandas and igraph": igraph_edges},
    )


def cluto_and_csv(megabytes):
    rng, n_rows, n_terms = np.random.default_rng(0), 500, 150
    body = "".join(
        " ".join(f"{term + 1} {rng.geometric(0.6)}" for term in rng.choice(30_000, n_terms, False))
        + "\n"
        for _ in range(n_rows)
    )

    def head(times):
        return f"{times * n_rows} 30000 {times * n_rows * n_terms}\n"

    return repeated("counts.mat", head, body, megabytes), csv_file(megabytes)


def cluto_case(megabytes):
    return Case(
        f"read_cluto, {megabytes} MB",
        partial(cluto_and_csv, megabytes),
        {
            OURS: lambda paths: graphclust().read_cluto(paths[0]),
            "pandas, on as large a CSV": lambda paths: pandas().read_csv(paths[1]),
        },
        targets={"pandas, on as large a CSV": 0.5},
    )


# Texts and labels


def text_folder(n_files):
    folder = scratch("texts")
    (folder / "all").mkdir(parents=True)
    for number in range(n_files):
        (folder / "all" / f"{number}.txt").write_text(f"word{number} and more " * 100)
    return folder


def scikit_learn_texts(folder):
    from sklearn.datasets import load_files

    return load_files(folder, encoding="utf-8", shuffle=False)


def texts_case(n_files):
    return Case(
        f"read_texts, {n_files:,} files",
        partial(text_folder, n_files),
        {OURS: lambda folder: graphclust().read_texts(folder), "scikit-learn": scikit_learn_texts},
    )


def named_result(n_rows):
    names = [f"sample {row}" for row in range(n_rows)]
    graph = graphclust().Graph.from_edges(n_rows, [], [], kind="distance", names=names)
    return graphclust().Clustering(graph, np.arange(n_rows) % 50), scratch("labels.csv")


def labels_case(n_rows):
    return Case(
        f"write_labels, {n_rows:,} rows",
        partial(named_result, n_rows),
        {
            OURS: lambda given: graphclust().write_labels(*given),
            "pandas": lambda given: given[0].to_frame().to_csv(given[1]),
        },
    )


CASES = [
    *map(write_case, (85_000, 850_000)),
    *map(read_case, (85_000, 850_000)),
    read_case(85_000, "igraph"),
    table_case(10, "numbers"),
    table_case(100, "numbers"),
    table_case(100, "with names", named=True),
    table_case(100, "decimal commas", sep=";", decimal=","),
    table_case(10, "5,000 columns", n_columns=5000),
    *map(edges_case, (20_000, 2_000_000)),
    *map(cluto_case, (10, 100)),
    *map(texts_case, (1000, 10_000)),
    *map(labels_case, (70_000, 700_000)),
]

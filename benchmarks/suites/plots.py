"""Plots. A picture, rendered to PNG, should cost no more than its clustering."""

import io
from functools import partial

from benchmarks import data
from benchmarks.case import OURS, Case


def fitted(load, method="GraphClustering", **options):
    import graphclust as gcl

    X, truth = load()
    return X, getattr(gcl, method)(**options).fit(X), truth


def refit(loaded):
    from sklearn.base import clone

    clone(loaded[1]).fit(loaded[0])


def render(loaded, kind=None):
    from matplotlib import pyplot

    import graphclust as gcl

    figure = gcl.plot(loaded[1], kind=kind).figure
    figure.savefig(io.BytesIO(), format="png")
    pyplot.close(figure)


def lay_out(loaded):
    from graphclust.viz.layout import node_positions

    return node_positions(loaded[1].graph_)


def neighbor_agreement(loaded, points):
    from scipy.spatial import KDTree

    truth, nearest = loaded[2], KDTree(points).query(points, 11)[1][:, 1:]
    return f"{(truth[nearest] == truth[:, None]).mean():.1%} of drawn neighbors share a class"


def picture(name, load, kind=None, target=None):
    contenders = {OURS: partial(render, kind=kind), "its clustering": refit}
    return Case(name, load, contenders, targets={"its clustering": target} if target else {})


def blobs(n_rows, n_columns, **options):
    return partial(fitted, partial(data.manifold_blobs, n_rows, n_columns), **options)


fashion = partial(fitted, data.fashion)

CASES = [
    picture("fashion-70k", fashion, target=1),
    picture("fashion-70k-tree", fashion, "dendrogram", target=1),
    picture("fashion-70k-50d", partial(fitted, data.fashion_50), target=1),
    picture("blobs-20k", blobs(20_000, 32)),
    picture("blobs-200k", blobs(200_000, 32)),
    picture("cells-1m", blobs(1_000_000, 2, method="GridClustering")),
    Case(
        "layout-5k",
        partial(fitted, partial(data.dense, "mnist")),
        {OURS: lay_out},
        neighbor_agreement,
    ),
    Case("layout-70k", partial(fitted, data.fashion_50), {OURS: lay_out}, neighbor_agreement),
]

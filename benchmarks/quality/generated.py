"""Generated data with known classes. It teaches the rules the plain cases that real sets lack."""

import numpy as np
import pandas as pd
from scipy import sparse

import graphclust as gcl
from benchmarks.data import Labelled


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def classes(rng, most_classes, most_rows=3000, least_size=12):
    """Draw the class of each row. Sizes range from even to one giant beside rare classes."""
    n_classes = round(log_uniform(rng, 1.7, most_classes))
    n_rows = log_uniform(rng, max(90, 15 * n_classes), most_rows)
    shares = rng.lognormal(0, rng.choice([0, 0.3, 0.7, 1.2, 2.2]), n_classes)
    sizes = np.maximum(n_rows * shares / shares.sum(), least_size).astype(int)
    return np.repeat(np.arange(n_classes), sizes)


def placed(rng, radii, n_columns, gap):
    """Draw centers of which each is ``gap`` times the two radii, or more, from its nearest."""
    centers = np.zeros((len(radii), n_columns))
    for new in range(1, len(radii)):
        for attempt in range(1000):
            host, step = rng.integers(new), rng.normal(size=n_columns)
            length = gap * (radii[host] + radii[new]) * np.exp(rng.exponential(0.2) + attempt / 200)
            centers[new] = centers[host] + step / np.linalg.norm(step) * length
            gaps = np.linalg.norm(centers[:new] - centers[new], axis=1)
            if (gaps >= gap * (radii[:new] + radii[new])).all():
                break
    return centers


def blobs(rng, n_columns=None, most_classes=40, most_rows=3000):
    """Round or stretched clouds, touching or far apart, some with long tails."""
    n_columns = n_columns or round(log_uniform(rng, 4, 150))
    truth = classes(rng, most_classes, most_rows)
    radii = rng.lognormal(0, rng.choice([0, 0.2, 0.4]), truth.max() + 1)
    centers = placed(
        rng, radii, n_columns, log_uniform(rng, 1.7, 4.5) * max(1, n_columns / 8) ** 0.25
    )
    X, stretch = rng.normal(size=(len(truth), n_columns)), rng.choice([0, 0, 0.3, 0.8])
    if rng.random() < 0.2:
        X /= np.sqrt(rng.chisquare(8, (len(X), 1)) / 8)
    for label in range(len(radii)):
        turn = np.linalg.qr(rng.normal(size=(n_columns, n_columns)))[0]
        spreads = rng.permutation(np.arange(1.0, n_columns + 1)) ** -stretch
        X[truth == label] = X[truth == label] * spreads * (1 + stretch / 2) @ turn
    return Labelled(X * radii[truth, None] + centers[truth], truth)


def large_blobs(rng):
    return blobs(rng, round(log_uniform(rng, 2, 40)), most_rows=30_000)


def giant(rng):
    """One large cloud, which must stay whole, beside a few rare groups."""
    n_columns, n_rows = (
        max(2, int(log_uniform(rng, 0.7, 100))),
        round(log_uniform(rng, 200, 10_000)),
    )
    truth = np.repeat(np.arange(4), [n_rows, *rng.integers([12, 0, 0], 12 + n_rows // 20)])
    centers = placed(rng, np.ones(4), n_columns, rng.uniform(4, 8) * max(1, n_columns / 8) ** 0.3)
    X = rng.normal(size=(len(truth), n_columns))
    X = np.tanh(X) * 1.6 if rng.random() < 0.2 else X
    X *= np.arange(1, n_columns + 1) ** -rng.choice([0, 0.4])
    return Labelled(X + centers[truth], truth)


def few_flat_rows(rng):
    return blobs(rng, rng.choice([2, 2, 3]), most_classes=9, most_rows=400)


def handful(rng):
    n_columns = max(2, int(log_uniform(rng, 0.5, 40)))
    truth = np.repeat(np.arange(4), rng.integers([6, 6, -20, -40], 25).clip(0) // 3 * 3)
    centers = placed(rng, np.ones(4), n_columns, rng.uniform(3, 8) * max(1, n_columns / 8) ** 0.3)
    return Labelled(centers[truth] + rng.normal(size=(len(truth), n_columns)), truth)


def packed(rng):
    """Round clouds of like size that fill a plane, so that each touches several others."""
    side = rng.integers(2, 8)
    places = np.indices((side, side)).reshape(2, -1).T * [1, 0.87]
    places[:, 0] += np.arange(side**2) % side % 2 / 2
    centers = places[np.append([True, True], rng.random(side**2 - 2) < 0.8)]
    centers += rng.normal(size=centers.shape) * 0.06
    truth = np.repeat(np.arange(len(centers)), round(log_uniform(rng, 25, 300)))
    return Labelled(centers[truth] * rng.uniform(4, 6.5) + rng.normal(size=(len(truth), 2)), truth)


def flat_blobs(rng):
    return with_background(rng, blobs(rng, rng.choice([1, 2, 2, 2, 2, 2, 2, 3, 3])))


def small_groups(rng):
    n_groups, size = round(log_uniform(rng, 10, 250)), rng.integers(4, 16)
    n_columns = rng.choice([2, 3, 5, 10, 30, 80])
    gap = log_uniform(rng, 3, 40) * n_columns**0.3
    truth = np.repeat(np.arange(n_groups), size + rng.poisson(rng.choice([0, 2]), n_groups))
    centers = placed(rng, np.ones(n_groups), n_columns, gap)
    return Labelled(centers[truth] + rng.normal(size=(len(truth), n_columns)), truth)


def crowd(rng):
    """Many classes whose centers form one cloud, as faces or intents do. Some of them overlap."""
    n_classes, n_columns = round(log_uniform(rng, 8, 100)), round(log_uniform(rng, 8, 100))
    sizes = log_uniform(rng, 8, 50) * rng.lognormal(0, rng.choice([0, 0.4]), n_classes)
    truth = np.repeat(np.arange(n_classes), 3 + sizes.astype(int))
    spreads = np.arange(1, n_columns + 1) ** -rng.uniform(0.2, 0.8)
    centers = rng.normal(size=(n_classes, n_columns)) * spreads
    axes = rng.normal(size=(n_classes, 3, n_columns)) * spreads / 2
    X = np.einsum("ij,ijk->ik", rng.normal(size=(len(truth), 3)), axes[truth])
    X += rng.normal(size=X.shape) * spreads / 2
    return Labelled(centers[truth] + X * rng.uniform(0.4, 1.1), truth)


def curves(rng):
    """Arcs, rings, spirals or waves, thin or thick."""
    kind, n_rows = rng.integers(4), round(log_uniform(rng, 200, 3000))
    truth = rng.integers(2 if kind == 0 else rng.integers(2, 5), size=n_rows)
    along, n_classes = rng.random(n_rows), truth.max() + 1
    if kind == 0:
        X = np.exp(1j * np.pi * along) * (1 - 2 * truth) + truth * (1 + rng.uniform(0.3, 0.5) * 1j)
        width = 0.55
    elif kind == 1:
        radii = np.arange(n_classes) + rng.uniform(0.4, 1.5)
        shares = radii ** rng.random()
        truth = rng.choice(n_classes, n_rows, p=shares / shares.sum())
        X, width = radii[truth] * np.exp(2j * np.pi * along), 1
    elif kind == 2:
        turns = 0.25 + along ** rng.uniform(0.5, 1) * rng.uniform(0.4, 1)
        X, width = turns * np.exp(2j * np.pi * (turns + truth / n_classes)), 0.9 / n_classes
    else:
        length = rng.uniform(2, 9)
        X, width = along * length + 1j * (truth + rng.uniform(0, 0.5) * np.sin(along * length)), 1
    X = np.c_[X.real, X.imag] + rng.normal(size=(n_rows, 2)) * width * rng.uniform(0.03, 0.19)
    return with_background(rng, Labelled(X, truth))


def shells(rng):
    """Nested spheres or sheets in space."""
    truth = rng.integers(rng.integers(2, 4), size=round(log_uniform(rng, 500, 3000)))
    X = rng.normal(size=(len(truth), 3))
    if rng.random() < 0.7:
        X *= (truth + rng.uniform(0, 0.6))[:, None] / np.linalg.norm(X, axis=1, keepdims=True)
    else:
        X = rng.uniform(-2, 2, X.shape)
        X[:, 2] = truth + 0.4 * np.sin(X[:, 0])
    return Labelled(X + rng.normal(size=X.shape) * rng.uniform(0.02, 0.13), truth)


def lifted_curves(rng):
    """Curves in a plane that is bent into many dimensions."""
    X, truth = curves(rng)
    mixing = rng.normal(size=(2, rng.integers(4, 40))) / X.std() * rng.uniform(0.2, 0.8)
    X = np.sin(X @ mixing + rng.normal(size=mixing.shape[1]))
    return Labelled(X + rng.normal(size=X.shape) * X.std(axis=0).mean() * 0.02, truth)


def patches(rng):
    """Evenly filled regions of any outline, with lanes between them and sometimes a bridge."""
    n_classes, n_rows = rng.integers(2, 11), round(log_uniform(rng, 400, 8000))
    X, seeds = rng.random((3 * n_rows, 2)), placed(rng, np.ones(n_classes), 2, 1)
    seeds = 0.15 + 0.7 * (seeds - seeds.min(axis=0)) / np.ptp(seeds, axis=0).max()
    bent = X + rng.uniform(0, 0.1) * np.sin(X[:, ::-1] * rng.uniform(5, 12) + rng.normal(size=2))
    distances = np.linalg.norm(bent[:, None] - seeds, axis=2)
    truth, nearest = distances.argmin(axis=1), np.sort(distances, axis=1)
    lane = rng.uniform(1.5, 6) / np.sqrt(n_rows)
    is_inside = (nearest[:, 1] - nearest[:, 0] > lane) & (nearest[:, 0] < rng.uniform(0.2, 0.5))
    is_bridge = ~is_inside & (np.abs(bent[:, 0] - seeds[0, 0]) < rng.choice([0, 0, 0.1]) * lane)
    density = rng.uniform(rng.choice([0.2, 1]), 1, n_classes)
    is_noise = rng.random(len(X)) < rng.choice([0, 0.03, 0.06, 0.12]) * density.min()
    is_kept = (is_inside | is_bridge | is_noise) & (rng.random(len(X)) < density[truth] * 0.7)
    return Labelled(X[is_kept], np.where(is_inside, truth, -1)[is_kept])


def with_background(rng, data):
    n_added = int(len(data.truth) * rng.choice([0, 0, 0, 0.03, 0.1]))
    added = rng.uniform(data.X.min(axis=0), data.X.max(axis=0), (n_added, data.X.shape[1]))
    return Labelled(np.vstack([data.X, added]), np.append(data.truth, [-1] * n_added).astype(int))


def table(rng):
    """Latent classes seen through numbers and categories, beside columns of noise."""
    truth, columns = classes(rng, 8, least_size=20), []
    n_classes, n_columns, share = truth.max() + 1, rng.integers(4, 22), rng.uniform(0.4, 1)
    numeric_share, strength = rng.uniform(0, 0.8), rng.uniform(0.8, 2) * (12 / n_columns) ** 0.5
    for place in range(n_columns):
        effect = strength * (place < 3 or rng.random() < share)
        if place and rng.random() < numeric_share:
            values = rng.normal(size=len(truth)) + 1.3 * effect * rng.normal(size=n_classes)[truth]
            columns.append(np.exp(values / 2) if rng.random() < 0.2 else values)
        else:
            n_levels = rng.choice([2, 2, 3, 4, 6])
            odds = 1.5 * effect * rng.normal(size=(n_classes, n_levels)) + rng.normal(
                0, 0.5, n_levels
            )
            codes = (odds[truth] + rng.gumbel(size=(len(truth), n_levels))).argmax(axis=1)
            columns.append(np.array(list("abcdef"))[codes])
    return Labelled(pd.DataFrame({f"x{place}": v for place, v in enumerate(columns)}), truth)


def survey(rng):
    """Many answers or marks, each of which says little about the class."""
    truth, n_columns = classes(rng, 8, least_size=40), round(log_uniform(rng, 20, 150))
    n_levels = rng.choice([2, 2, 3, 4, 5])
    odds = rng.normal(size=(truth.max() + 1, n_columns, n_levels)) * rng.uniform(3, 7)
    odds *= (rng.random((n_columns, 1)) < rng.uniform(0.3, 1.5)) / n_columns**0.5
    codes = (odds[truth] + rng.gumbel(size=(len(truth), n_columns, n_levels))).argmax(axis=2)
    return Labelled(pd.DataFrame(codes).astype(str) if rng.random() < 0.7 else codes, truth)


def labelled_blobs(rng):
    """Clouds beside a few categories that follow them."""
    X, truth = blobs(rng, rng.integers(2, 20), most_classes=8)
    frame = pd.DataFrame(X)
    for name in "abc"[: rng.integers(1, 4)]:
        codes = rng.permutation(truth.max() + 1)[truth] % rng.integers(2, 9)
        is_random = rng.random(len(X)) < rng.choice([0, 0.05, 0.2])
        codes = np.where(is_random, rng.permutation(codes), codes)
        frame[name] = np.array(list("abcdefgh"))[codes]
    return Labelled(frame, truth)


def documents(rng):
    """Counts of words that come from a class's topic or from the common vocabulary."""
    truth, n_terms = classes(rng, 30, least_size=20), round(log_uniform(rng, 500, 8000))
    lengths = 3 + rng.poisson(log_uniform(rng, 10, 100), len(truth))
    rows, zipf = np.repeat(np.arange(len(truth)), lengths), 1 / np.arange(3, n_terms + 3)
    ranks = rng.choice(n_terms, len(rows), p=zipf / zipf.sum())
    topics = np.array([rng.permutation(n_terms) for _ in range(truth.max() + 1)])
    is_own = rng.random(len(rows)) < rng.uniform(2.5, 5) / lengths.mean() ** 0.5
    terms = np.where(is_own, topics[truth[rows], ranks], ranks)
    return Labelled(sparse.csr_array((np.ones(len(rows)), (rows, terms))), truth)


def network(rng):
    """Planted communities, with even or skewed degrees and with few or many edges between them."""
    truth = classes(rng, 100, 8000, least_size=10)
    activity = 1 + rng.pareto(rng.choice([2, 3, 50]), len(truth)).clip(0, 15)
    degree = min(log_uniform(rng, 5, 50), len(truth) / (truth.max() + 1))
    tails = rng.choice(len(truth), int(degree * len(truth) / 2), p=activity / activity.sum())
    totals = np.append(0, np.cumsum(activity))
    bounds = totals[np.searchsorted(truth, np.arange(truth.max() + 2))]
    is_free = rng.random(len(tails)) < rng.uniform(0.05, 1) * np.clip(
        1 - 2 / degree**0.5, 0.1, 0.65
    )
    lows = np.where(is_free, 0, bounds[truth[tails]])
    highs = np.where(is_free, totals[-1], bounds[truth[tails] + 1])
    heads = np.searchsorted(totals, rng.uniform(lows, highs), side="right") - 1
    edges = np.unique(np.sort(np.c_[tails, heads])[tails != heads], axis=0)
    return Labelled(gcl.Graph.from_edges(len(truth), *edges.T, kind="similarity"), truth)


def dense_network(rng):
    """Few nodes, in communities that are nearly cliques."""
    truth = classes(rng, 16, 400, least_size=5)
    truth = truth[rng.random(len(truth)) < rng.uniform(0.3, 1)]
    inside, smallest = min(rng.uniform(0.4, 1.3), 1), np.bincount(truth)[truth].min()
    between = inside * log_uniform(rng, 0.02, 1) * smallest / len(truth)
    chances = np.where(truth[:, None] == truth, inside, between)
    edges = np.nonzero(np.triu(rng.random(chances.shape) < chances, 1))
    return Labelled(gcl.Graph.from_edges(len(truth), *edges, kind="similarity"), truth)


def with_weights(rng, graph):
    tails, heads = graph.tails[graph.once], graph.indices[graph.once]
    weights = rng.lognormal(0, rng.uniform(0.25, 2), len(tails))
    return gcl.Graph.from_edges(graph.n_nodes, tails, heads, weights, kind="similarity")


def weighted_network(rng):
    graph, truth = (network if rng.random() < 0.5 else dense_network)(rng)
    return Labelled(with_weights(rng, graph), truth)


COUNTS = {
    blobs: 140,
    large_blobs: 24,
    flat_blobs: 160,
    small_groups: 50,
    giant: 100,
    few_flat_rows: 80,
    crowd: 50,
    curves: 120,
    shells: 30,
    lifted_curves: 12,
    patches: 110,
    handful: 100,
    packed: 50,
    table: 90,
    survey: 50,
    labelled_blobs: 50,
    documents: 30,
    network: 90,
    dense_network: 50,
    weighted_network: 80,
}

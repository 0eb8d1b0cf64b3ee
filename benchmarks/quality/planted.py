"""Plain cases with one right answer. ``python -m benchmarks.quality.planted`` counts the seeds."""

import warnings

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs, make_circles, make_moons

import graphclust as gcl
from benchmarks.scores import ari


def customers(rng):
    truth = rng.choice(5, 1500, p=[0.3, 0.25, 0.2, 0.15, 0.1])
    means = np.c_[[24, 45, 36, 67, 52], [10, 11.6, 10.8, 10.2, 12.3], [2, 2, 14, 6, 22]]
    means = np.c_[means, [1, 9, 4, 13, 7]]
    age, income, visits, years = (means[truth] + rng.normal(size=(1500, 4)) * [4, 0.2, 1.5, 1.2]).T
    frame = pd.DataFrame(
        {
            "customer": [f"C{number:05}" for number in range(1500)],
            "age": np.where(rng.random(1500) < 0.03, np.nan, age.round()),
            "income": np.exp(income).round(2),
            "visits": visits.clip(0).round(),
            "joined": pd.Timestamp("2025-01-01") - pd.to_timedelta((365 * years).round(), "D"),
            "region": rng.choice(["north", "south", "east", "west"], 1500),
            "gender": rng.choice(["f", "m"], 1500),
            "newsletter": rng.random(1500) < 0.4,
        }
    )
    return frame, truth


def segments(rng):
    truth = rng.integers(3, size=600)
    numbers = np.array([[25, 30e3], [45, 90e3], [68, 40e3]])[truth]
    frame = pd.DataFrame(numbers + rng.normal(size=(600, 2)) * [3, 5e3], columns=["age", "salary"])
    return frame.assign(
        sex=rng.choice(["f", "m"], 600), region=rng.choice(list("NESW"), 600)
    ), truth


def with_category(rng):
    X, truth = make_blobs(400, 10, centers=4, random_state=_seed(rng))
    return pd.DataFrame(X).assign(kind=np.array(list("abcd"))[truth]), truth


def with_outlier(rng):
    X, truth = blobs(rng, [100] * 3, 3)
    X[0, 0], truth[0] = 1e6, -1
    return X[:, :2], truth


def answers(rng):
    truth = rng.integers(3, size=1000)
    guesses = rng.integers(4, size=(1000, 30))
    codes = np.where(rng.random(guesses.shape) < 0.35, truth[:, None], guesses)
    return pd.DataFrame(codes).astype(str), truth


def counted_links(rng):
    graph, truth = communities(rng)
    nx.set_edge_attributes(graph, {edge: rng.lognormal(0, 1.5) for edge in graph.edges}, "weight")
    return graph, truth


def with_hubs(rng):
    truth, activity = np.arange(240) // 60, rng.lognormal(0, 1.3, 240)
    rates = np.outer(activity, activity) * np.where(truth[:, None] == truth, 0.6, 0.15)
    counts = np.triu(rng.poisson(rates), 1)
    return nx.from_numpy_array(counts + counts.T), truth


def shoppers(rng):
    truth = np.repeat(np.arange(5), [80, 40, 36, 22, 22])
    means = np.array([[55, 50], [86, 82], [88, 17], [26, 20], [26, 79]])
    spreads = np.array([[9, 6], [14, 9], [14, 10], [8, 12], [8, 11]])
    return means[truth] + rng.normal(size=(200, 2)) * spreads[truth], truth


def near_copies(rng):
    X, truth = make_blobs(120, centers=20 * np.eye(3), random_state=_seed(rng))
    return np.repeat(X, 8, 0) + 1e-12 * rng.normal(size=(960, 3)), truth.repeat(8)


def groups_of_five(rng, n_columns):
    truth = np.arange(1000) // 5
    centers = rng.normal(size=(200, n_columns)) * 100 * (30 if n_columns == 2 else 1)
    return centers[truth] + rng.normal(size=(1000, n_columns)), truth


def rare_group(rng, n_columns):
    truth = (np.arange(10_030) >= 10_000).astype(int)
    return rng.normal(size=(10_030, n_columns)) + 25 * truth[:, None] / n_columns**0.5, truth


def communities(rng, p_between=0.1, n_strays=0):
    graph = nx.planted_partition_graph(4, 60, 0.5, p_between, seed=_seed(rng))
    graph.add_nodes_from(range(240, 240 + n_strays))
    return graph, np.append(np.arange(240) // 60, [-1] * n_strays).astype(int)


def blobs(rng, sizes, n_columns, distance=12):
    centers = distance * np.eye(len(sizes), n_columns)
    return make_blobs(sizes, n_columns, centers=centers, random_state=_seed(rng))


def grid_of_blobs(rng, side, size, distance):
    centers = distance * np.indices((side, side)).reshape(2, -1).T
    return make_blobs([size] * side**2, centers=centers, random_state=_seed(rng))


def _seed(rng):
    return int(rng.integers(2**31))


# For each: the data, the least ARI that counts as right, and the options of `cluster`.
CASES = {
    "customers": (customers, 0.95, {}),
    "segments": (segments, 0.97, {}),
    "segments, told 3": (segments, 0.97, {"n_clusters": 3}),
    "blobs with a matching category": (with_category, 0.99, {}),
    "one far row": (with_outlier, 0.99, {}),
    "a survey": (answers, 0.8, {}),
    "communities with skewed weights": (counted_links, 0.9, {}),
    "communities with hubs": (with_hubs, 0.8, {}),
    "shoppers": (shoppers, 0.75, {}),
    "moons": (lambda rng: make_moons(600, noise=0.06, random_state=_seed(rng)), 0.97, {}),
    "few moons": (lambda rng: make_moons(300, noise=0.06, random_state=_seed(rng)), 0.97, {}),
    "rings": (
        lambda rng: make_circles(900, noise=0.04, factor=0.5, random_state=_seed(rng)),
        0.97,
        {},
    ),
    "near copies": (near_copies, 0.99, {}),
    "200 groups of five, 2 columns": (lambda rng: groups_of_five(rng, 2), 0.99, {}),
    "200 groups of five, 10 columns": (lambda rng: groups_of_five(rng, 10), 0.99, {}),
    "200 groups of five, 50 columns": (lambda rng: groups_of_five(rng, 50), 0.99, {}),
    "a rare group, 2 columns": (lambda rng: rare_group(rng, 2), 0.99, {}),
    "a rare group, 8 columns": (lambda rng: rare_group(rng, 8), 0.99, {}),
    "a rare group, 20 columns": (lambda rng: rare_group(rng, 20), 0.99, {}),
    "communities": (communities, 0.97, {}),
    "communities and strays, told 4": (
        lambda rng: communities(rng, 0.02, 3),
        0.99,
        {"n_clusters": 4},
    ),
    "blobs": (lambda rng: blobs(rng, [120, 90, 60], 5), 0.99, {}),
    "two blobs in a plane": (lambda rng: blobs(rng, [500, 500], 2), 0.99, {}),
    "unequal blobs": (lambda rng: blobs(rng, [1500, 150, 25], 30), 0.99, {}),
    "tiny blobs": (lambda rng: blobs(rng, [12, 10], 2), 0.99, {}),
    "touching blobs": (lambda rng: blobs(rng, [300] * 6, 20, 4.5), 0.93, {}),
    "a grid of blobs": (lambda rng: grid_of_blobs(rng, 5, 80, 6), 0.95, {}),
    "blobs by Manhattan distance": (
        lambda rng: blobs(rng, [300, 90, 60], 5),
        0.99,
        {"metric": "manhattan"},
    ),
}


def is_right(name: str, seed: int) -> bool:
    make, least, options = CASES[name]
    X, truth = make(np.random.default_rng(seed))
    result = gcl.cluster(X, **options)
    has_count = abs(result.n_clusters - (truth.max() + 1)) <= truth.max() // 100
    return has_count and ari(truth, result.labels) >= least


if __name__ == "__main__":
    warnings.simplefilter("ignore", gcl.DegenerateClusteringWarning)
    for name in CASES:
        print(f"{name}: right for {sum(is_right(name, seed) for seed in range(100, 120))} of 20")

"""Data without groups. ``python -m benchmarks.quality.noise`` counts how often it is split."""

import warnings
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

import graphclust as gcl
from benchmarks.quality.generated import log_uniform

N_SAMPLES = 500
DISTRIBUTIONS = {
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "uniform": lambda rng, shape: rng.random(shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "Student": lambda rng, shape: rng.standard_t(3, shape),
    "Poisson": lambda rng, shape: rng.poisson(rng.uniform(1, 12, shape[1]), shape),
    "ratings": lambda rng, shape: rng.integers(1, 6, shape),
}


def numbers(rng, n_rows):
    draw = list(DISTRIBUTIONS.values())[rng.integers(len(DISTRIBUTIONS))]
    X = draw(rng, (n_rows, round(log_uniform(rng, 1, 120))))
    return X * rng.lognormal(0, rng.choice([0, 0, 2]), X.shape[1])


def correlated(rng, n_rows):
    n_columns = round(log_uniform(rng, 2, 60))
    spreads = np.arange(1, n_columns + 1) ** -rng.uniform(0, 1.5)
    X = rng.normal(size=(n_rows, n_columns)) * spreads @ rng.normal(size=(n_columns, n_columns))
    return np.exp(X / X.std()) if rng.random() < 0.25 else X


def table(rng, n_rows):
    columns = [numbers(rng, n_rows)[:, 0] for _ in range(rng.integers(6))]
    for n_levels in rng.integers(2, 9, rng.integers(1, 9)):
        columns.append(
            rng.choice(list("abcdefgh")[:n_levels], n_rows, p=rng.dirichlet([3] * n_levels))
        )
    frame = pd.DataFrame({f"x{place}": values for place, values in enumerate(columns)})
    return frame.mask(rng.random(frame.shape) < rng.choice([0, 0, 0.05]))


def binary(rng, n_rows):
    return rng.random((n_rows, rng.integers(3, 60))) < rng.uniform(0.1, 0.5)


def counts(rng, n_rows):
    shares = 1 / np.arange(3, log_uniform(rng, 200, 3000))
    lengths = log_uniform(rng, 5, 100) * rng.lognormal(0, rng.choice([0, 0.7]), n_rows)
    return sparse.csr_array(rng.multinomial(lengths.astype(int) + 2, shares / shares.sum()))


def network(rng, n_rows):
    degree, seed = min(log_uniform(rng, 2.5, 40), n_rows / 3), int(rng.integers(2**31))
    graph = [
        lambda: nx.fast_gnp_random_graph(n_rows, degree / n_rows, seed),
        lambda: nx.barabasi_albert_graph(n_rows, round(degree / 2), seed),
        lambda: nx.random_regular_graph(round(degree), n_rows // 2 * 2, seed),
        lambda: nx.expected_degree_graph((1 + rng.pareto(2.5, n_rows)) * degree / 1.7, seed, False),
    ][rng.integers(4)]()
    if rng.random() < 0.25:
        nx.set_edge_attributes(graph, {edge: rng.lognormal() for edge in graph.edges}, "weight")
    return graph


KINDS = numbers, table, numbers, network, correlated, numbers, table, network, binary, counts


def sample(seed: int, most_rows: int = 5000):
    """Return the name of a kind of noise, and a sample of it."""
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    return kind.__name__, kind(rng, round(log_uniform(rng, 40, most_rows)))


def main(first_seed: int = 10_000) -> None:
    """The limits of the test were set on seeds below the first."""
    warnings.simplefilter("ignore", gcl.DegenerateClusteringWarning)
    samples = map(sample, range(first_seed, first_seed + N_SAMPLES))
    split = Counter(name for name, X in samples if gcl.cluster(X).n_clusters > 1)
    print(
        f"One cluster in {N_SAMPLES - split.total()} of {N_SAMPLES} samples. Split: {dict(split)}"
    )


if __name__ == "__main__":
    main()

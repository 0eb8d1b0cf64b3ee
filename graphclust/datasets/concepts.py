"""Documents drawn from vocabularies: the concept models of Steinbach, Ertöz and Kumar (2004)."""

from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.runtime import (
    Seed,
    check_choice,
    check_integer,
    check_number,
    check_seed,
    require_memory,
)
from graphclust.runtime.arrays import Floats, Ints, offsets_of, owners_of


class Concepts(NamedTuple):
    """Generated documents, and the model behind them.

    ``vocabularies[j]`` lists the columns of vocabulary j, likeliest first; 0 is the general one.
    ``mixing[c, j]`` is the share of its words that class c draws from vocabulary j.
    """

    X: sparse.csr_array
    labels: Ints
    vocabularies: list[Ints]
    mixing: Floats


def make_concepts(
    n_samples: int = 1000,
    *,
    n_clusters: int = 5,
    model: Literal["pure", "multiple"] = "pure",
    concepts_per_cluster: int = 2,
    n_general: int = 500,
    n_specialized: int = 100,
    general_share: float = 0.6,
    overlap: float = 0.0,
    length: int = 60,
    poisson: bool = False,
    noise: float = 0.0,
    random_state: Seed = 0,
) -> Concepts:
    """Draw word counts for classes of equal size, from a general and from specialized vocabularies.

    Within a vocabulary, a word's probability goes as 1 / rank.

    Parameters
    ----------
    n_samples, n_clusters : int
    model : {"pure", "multiple"}, default="pure"
        Each class has one specialized vocabulary of its own, or mixes several that others use too.
    concepts_per_cluster : int, default=2
        The number that it mixes, evenly, in the multiple model. No two classes have the same mix.
    n_general, n_specialized : int, default=500 and 100
        The words in the general vocabulary, and in each other.
    general_share : float, default=0.6
        The share of a document's words that come from the general vocabulary.
    overlap : float, default=0
        The share of each specialized vocabulary that the next one has too.
    length : int, default=60
        The words in a document, or with ``poisson=True`` their mean number.
    noise : float, default=0
        The share of documents that use only general words. Their label is -1.
    random_state : int, Generator or None, default=0

    Returns
    -------
    Concepts
        ``X`` (sparse counts, in random order), ``labels``, ``vocabularies`` and ``mixing``.

    Examples
    --------
    >>> X, labels, vocabularies, mixing = make_concepts(100, n_clusters=2, model="multiple")
    >>> X.shape, mixing.tolist()
    ((100, 800), [[0.6, 0.2, 0.2, 0.0], [0.6, 0.0, 0.2, 0.2]])
    """
    counts = {"n_samples": n_samples, "n_clusters": n_clusters, "length": length}
    counts |= {"n_general": n_general, "n_specialized": n_specialized}
    for name, count in {**counts, "concepts_per_cluster": concepts_per_cluster}.items():
        check_integer(count, name)
    for name, share in (("general_share", general_share), ("overlap", overlap), ("noise", noise)):
        check_number(share, name, maximum=1)
    check_choice(model, "model", ("pure", "multiple"))
    require_memory(48 * n_samples * length, f"Drawing {n_samples:,} documents", "Lower n_samples")

    rng = np.random.default_rng(check_seed(random_state))
    mixing = _mixing(n_clusters, 1 if model == "pure" else concepts_per_cluster, general_share)
    step = n_specialized - round(overlap * n_specialized)
    vocabularies: list[Ints] = [np.arange(n_general)]
    vocabularies += [
        n_general + concept * step + rng.permutation(n_specialized)
        for concept in range(mixing.shape[1] - 1)
    ]
    labels = np.arange(n_samples) % n_clusters
    labels[: round(noise * n_samples)] = -1
    rng.shuffle(labels)

    lengths = rng.poisson(length, n_samples).clip(1) if poisson else np.full(n_samples, length)
    only_general = np.eye(1, len(vocabularies))
    draws = rng.multinomial(lengths, np.vstack([mixing, only_general])[labels])
    rows = [owners_of(offsets_of(of_vocabulary)) for of_vocabulary in draws.T]
    columns = []
    for words, drawing in zip(vocabularies, rows, strict=True):
        odds = 1 / np.arange(1, len(words) + 1)
        columns.append(rng.choice(words, len(drawing), p=odds / odds.sum()).astype(np.int32))
    entries = np.ones(lengths.sum(), np.int64), (np.concatenate(rows), np.concatenate(columns))
    X = sparse.csr_array(entries, shape=(n_samples, vocabularies[-1].max() + 1))
    return Concepts(X, labels, vocabularies, mixing)


def _mixing(n_clusters: int, n_mixed: int, general_share: float) -> Floats:
    """Give each class the next ``n_mixed`` vocabularies, starting one after the class before."""
    mixing = np.zeros((n_clusters, n_clusters + n_mixed))
    mixing[:, 0] = general_share
    for label in range(n_clusters):
        mixing[label, 1 + label : 1 + label + n_mixed] = (1 - general_share) / n_mixed
    return mixing

"""From raw texts and raw tables to rows that can be compared."""

from functools import partial

import numpy as np

from benchmarks import data
from benchmarks.case import OURS, Case


def drawn_texts(n_texts, n_words=120):
    """Texts whose words are each drawn from one post of 20 Newsgroups."""
    posts, truth = data.texts("20news")
    words, rng = [post.split() or ["empty"] for post in posts], np.random.default_rng(0)
    picks = rng.integers(len(posts), size=n_texts)
    places = (rng.integers(len(words[post]), size=n_words).tolist() for post in picks)
    texts = [" ".join(map(words[p].__getitem__, at)) for p, at in zip(picks, places, strict=True)]
    return data.Labelled(texts, truth[picks])


def customers(n_rows):
    """Ten skewed amounts with gaps, and three categories."""
    import pandas as pd

    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=n_rows)
    amounts = np.exp(rng.normal(size=(5, 10))[truth] + rng.normal(size=(n_rows, 10)) / 2)
    amounts[rng.random(amounts.shape) < 0.02] = np.nan
    frame = pd.DataFrame(amounts * 3.0 ** np.arange(10)).add_prefix("amount")
    kinds = {f"kind{j}": rng.choice(list("abcd"), n_rows) for j in range(3)}
    return data.Labelled(frame.assign(**kinds), truth)


def ours(given, function="preprocess"):
    import graphclust

    return getattr(graphclust, function)(given.X)


def vectorizer(given):
    return data.tfidf_of_texts(given.X)


def column_transformer(given):
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, PowerTransformer

    numbers = make_pipeline(SimpleImputer(), PowerTransformer())
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")),
    ).fit_transform(given.X)


def of_texts(function, n_texts):
    contenders = {OURS: partial(ours, function=function), "TfidfVectorizer": vectorizer}
    targets = {"TfidfVectorizer": 1} if (function, n_texts) == ("cluster", 100_000) else {}
    name = f"{function}, {n_texts:,} texts"
    return Case(name, partial(drawn_texts, n_texts), contenders, targets=targets)


def of_table(n_rows):
    contenders = {OURS: ours, "scikit-learn": column_transformer}
    return Case(f"preprocess, table of {n_rows:,} rows", partial(customers, n_rows), contenders)


CASES = [
    *(of_texts(function, n) for function in ("preprocess", "cluster") for n in (10_000, 100_000)),
    *map(of_table, (1000, 100_000)),
]

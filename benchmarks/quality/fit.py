"""Fit the rules of `community_tree` and `counted_cut`, and write them to the package.

Run it as ``python -m benchmarks.quality.fit`` after a change to any step before them.
"""

import json
import re
from collections import Counter
from itertools import combinations

import numpy as np
from scipy.special import expit

from benchmarks.quality.examples import Example, all_examples
from graphclust.partition.community_tree import rules
from graphclust.partition.community_tree.candidates import Candidates
from graphclust.partition.community_tree.natural_cut import expected_ari
from graphclust.partition.community_tree.tree import judged

N_TERMS, N_BAGS = 12, 4
MOST_SPLITS = 12_000  # in one fit
KNOTS = 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99  # quantiles
RIDGE = 1e-4
GENERATED_WEIGHT = 0.6  # of all generated sets together, against all real ones
RANKING_RIDGE = 0.02


def shares(examples: list[Example]) -> np.ndarray:
    """Weigh examples so that families count alike, and so do the sets within one."""
    per_set = Counter((e.family, e.name) for e in examples)
    per_family = Counter(family for family, _ in per_set)
    # A family with few sets of this kind must not count as much as one with many.
    weights = np.array(
        [1 / per_set[e.family, e.name] / max(per_family[e.family], 6) for e in examples]
    )
    is_generated = np.array([e.family.startswith("generated") for e in examples])
    weights[is_generated] = GENERATED_WEIGHT / is_generated.sum()
    weights[~is_generated] /= weights[~is_generated].sum() or 1
    return weights / weights.sum()


def fit_splits(examples: list[Example]) -> rules.Curves:
    """Average several fits, each without a part of the sets, so that no set decides a term."""
    names = list(dict.fromkeys((e.family, e.name) for e in examples))
    bag_of = {name: place % N_BAGS for place, name in enumerate(names)}
    fits = [
        _fit_ramps([e for e in examples if bag_of[e.family, e.name] != bag])
        for bag in range(N_BAGS)
    ]
    ramps, slopes = [r for ramps, _ in fits for r in ramps], np.array([s for _, s in fits])
    return _curves(ramps, slopes[:, 1:].ravel() / N_BAGS, slopes[:, 0].mean())


def _fit_ramps(examples: list[Example]) -> tuple[list, np.ndarray]:
    """Fit a logistic regression on ramps of the features, adding the most useful ramp each time."""
    weights = np.concatenate(
        [
            share * e.weights / e.weights.sum()
            for share, e in zip(shares(examples), examples, strict=True)
        ]
    )
    target = np.concatenate([e.likeness for e in examples])
    names = [name for name in examples[0].features if name != "is_linked"]
    features = {name: np.concatenate([e.features[name] for e in examples]) for name in names}
    if examples[0].leaves.kind != "categories":  # sides without a link always part
        weights *= np.concatenate([e.features["is_linked"] for e in examples])
    chances = np.minimum(MOST_SPLITS * weights / weights.sum(), 1)  # light splits are sampled
    is_kept = np.random.default_rng(0).random(len(chances)) < chances
    weights, target = weights[is_kept] / chances[is_kept] / weights.sum(), target[is_kept]
    features = {name: values[is_kept] for name, values in features.items()}
    ramps = []
    for name, values in features.items():
        knots = np.quantile(values, KNOTS, weights=weights, method="inverted_cdf")
        ramps += [(name, *ends) for ends in combinations(np.unique(knots.round(2)).tolist(), 2)]
    design = np.ones((len(ramps) + 1, len(target)), dtype=np.float32)
    for line, (name, low, high) in zip(design[1:], ramps, strict=True):
        line[:] = np.clip((features[name] - low) / (high - low), 0, 1)
    squares, chosen, slopes = design**2, [0], np.zeros(1)
    for _ in range(N_TERMS):
        estimate = expit(slopes @ design[chosen])
        curvature = (weights * estimate * (1 - estimate)).astype(np.float32)
        cross = (design[chosen] * curvature @ design.T).astype(np.float64)
        explained = (
            cross * np.linalg.solve(cross[:, chosen] + RIDGE * np.eye(len(chosen)), cross)
        ).sum(0)
        gains = (design @ (weights * (target - estimate)).astype(np.float32)) ** 2
        gains /= squares @ curvature - explained + RIDGE
        gains[chosen] = 0
        chosen.append(int(gains.argmax()))
        slopes = _logistic(design[chosen], target, weights, np.append(slopes, 0))
    return [ramps[place - 1] for place in chosen[1:]], slopes


def _logistic(design, target, weights, slopes):
    """Take Newton steps from ``slopes``."""
    penalty = RIDGE * np.diag(np.arange(len(slopes)) > 0) + 1e-9 * np.eye(len(slopes))
    for _ in range(3):
        estimate = expit(slopes @ design)
        hessian = design * (weights * estimate * (1 - estimate)) @ design.T + penalty
        slopes += np.linalg.solve(
            hessian, design @ (weights * (target - estimate)) - penalty @ slopes
        )
    return slopes


def _curves(ramps, slopes, intercept) -> rules.Curves:
    """Add up the ramps of each feature. The first curve carries the intercept."""
    curves = {}
    for name in dict.fromkeys(name for name, *_ in ramps):
        own = [(ends, slope) for (n, *ends), slope in zip(ramps, slopes, strict=True) if n == name]
        knots = np.unique([ends for ends, _ in own])
        values = sum(np.interp(knots, ends, [0, slope]) for ends, slope in own)
        curves[name] = knots.tolist(), (values + intercept * (not curves)).round(2).tolist()
    return curves


def contests(example: Example, rule: rules.Curves) -> tuple[dict, np.ndarray] | None:
    """Return the features and the true index of each candidate for the true number of classes."""
    counts = example.counts
    n_classes = np.count_nonzero(counts.sum(axis=0))
    if not 1 < n_classes < len(counts) / 1.2:
        return None
    candidates = Candidates(judged(example.leaves, example.tree, example.features, rule))
    cuts = candidates.of_size(n_classes)
    return candidates.features(cuts), np.array([leaf_ari(counts, cut) for cut in cuts])


def leaf_ari(counts: np.ndarray, labels: np.ndarray) -> float:
    table = np.eye(labels.max() + 1)[labels].T @ counts
    pairs = [(part * (part - 1)).sum() for part in (table, table.sum(1), table.sum(0), table.sum())]
    return float(expected_ari(*pairs))


def fit_cuts(examples: list[Example], rule: rules.Curves) -> rules.Curves:
    """Regress each candidate's index on its features, both less their means in its contest."""
    lines, targets, names = [], [], []
    for share, example in zip(shares(examples), examples, strict=True):
        if contest := contests(example, rule):
            names, scale = list(contest[0]), np.sqrt(share / len(contest[1]))
            table = np.column_stack(list(contest[0].values()))
            lines.append((table - table.mean(axis=0)) * scale)
            targets.append((contest[1] - contest[1].mean()) * scale)
    design = np.vstack(lines)
    gram = design.T @ design
    gram += RANKING_RIDGE * np.diag(gram.diagonal()) + 1e-12 * np.eye(len(gram))
    slopes = np.linalg.solve(gram, design.T @ np.concatenate(targets))
    return {name: ([-10, 0], [round(-10 * s, 2), 0]) for name, s in zip(names, slopes, strict=True)}


def fit_rules(examples: list[Example]) -> dict:
    fitted = {"splits": {}, "cuts": {}}
    for kind in sorted({example.leaves.kind for example in examples}):
        own = [example for example in examples if example.leaves.kind == kind]
        fitted["splits"][kind] = fit_splits(own)
        fitted["cuts"][kind] = fit_cuts(own, fitted["splits"][kind])
    return fitted


def write(fitted: dict) -> None:
    """Write one curve to a line, so that the file can be read."""
    text = json.dumps(fitted, indent=2)
    for inside, plain in ((r"\n {8,}", " "), (r"\n {6}\]", " ]"), (r"\[ ", "["), (r" \]", "]")):
        text = re.sub(inside, plain, text)
    rules.PATH.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    write(fit_rules(list(all_examples())))

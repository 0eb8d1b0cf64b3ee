"""Fit the rules of `community_tree` and `counted_cut`, and write them to the package.

Run it as ``python -m benchmarks.quality.fit`` after a change to any step before them.
"""

import json
import re
from collections import Counter
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from benchmarks.quality.examples import Example, all_examples
from graphclust.partition.community_tree import rules
from graphclust.partition.community_tree.candidates import Candidates
from graphclust.partition.community_tree.natural_cut import expected_ari
from graphclust.partition.community_tree.tree import judged

N_BAGS = 4
MOST_SPLITS = 10_000
GENERATED_WEIGHT = 1.5  # of all generated sets together, against all real ones
RANKING_WEIGHT, RANKING_RIDGE = 0.3, 0.05  # the same weight where cuts are ranked


class Freedom(NamedTuple):
    """How closely a rule may follow its examples. Few real sets bear only a plain rule."""

    quantiles: tuple[float, ...]  # at which a curve may bend
    n_terms: int
    ridge: float


PLAIN = Freedom((0.01, 0.5, 0.99), 10, 3e-4)
MIDDLING = Freedom((0.01, 0.25, 0.5, 0.75, 0.99), 12, 3e-4)
DETAILED = Freedom((0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99), 16, 5e-5)
FREEDOMS = {"documents": Freedom(PLAIN.quantiles, 5, 1e-3), "shapes": DETAILED, "flat": DETAILED}
FREEDOMS |= dict.fromkeys(["points", "neighbors", "weighted"], MIDDLING)


def shares(examples: list[Example], generated_weight: float) -> np.ndarray:
    """Weigh examples so that families count alike, and so do the sets within one."""
    per_set = Counter((e.family, e.name) for e in examples)
    per_family = Counter(family for family, _ in per_set)
    # A family with few sets of this kind must not count as much as one with many.
    weights = np.array(
        [1 / per_set[e.family, e.name] / max(per_family[e.family], 6) for e in examples]
    )
    is_generated = np.array([e.family.startswith("generated") for e in examples])
    weights[is_generated] = generated_weight / max(is_generated.sum(), 1)
    weights[~is_generated] /= weights[~is_generated].sum() or 1
    return weights / weights.sum()


def fit_splits(examples: list[Example]) -> rules.Curves:
    """Average several fits, each without a part of the sets, so that no set decides a term."""
    freedom = FREEDOMS.get(examples[0].leaves.kind, PLAIN)
    sets = list(dict.fromkeys((e.family, e.name) for e in examples))
    parts = zip(shares(examples, GENERATED_WEIGHT), examples, strict=True)
    weights = np.concatenate([share * e.weights / e.weights.sum() for share, e in parts])
    features = {
        name: np.concatenate([e.features[name] for e in examples]) for name in examples[0].features
    }
    is_linked = features.pop("is_linked")
    if examples[0].leaves.kind != "categories":  # sides without a link always part
        weights *= is_linked
    chances = np.minimum(MOST_SPLITS * weights / weights.sum(), 1)  # light splits are sampled
    kept = np.flatnonzero(np.random.default_rng(0).random(len(chances)) < chances)
    bags = np.concatenate([[sets.index(e[:2]) % N_BAGS] * len(e.weights) for e in examples])[kept]
    target = np.concatenate([e.likeness for e in examples])[kept]
    weights, ramps = weights[kept] / chances[kept], []
    for name, values in features.items():
        knots = np.quantile(values[kept], freedom.quantiles, weights=weights, method="inverted_cdf")
        ramps += [(name, *ends) for ends in combinations(np.unique(knots.round(2)).tolist(), 2)]
    lines = [np.interp(features[name][kept], ends, [0, 1]) for name, *ends in ramps]
    design = np.array([np.ones(len(kept)), *lines], dtype=np.float32)
    fits = [_select(design, target, weights * (bags != bag), *freedom[1:]) for bag in range(N_BAGS)]
    slopes = np.mean(fits, axis=0)
    used = np.flatnonzero(slopes[1:])
    return _curves([ramps[place] for place in used], slopes[1:][used], slopes[0])


def _select(design, target, weights, n_terms, ridge):
    """Fit a logistic regression on the lines of ``design``, adding the most useful each time."""
    weights, squares, chosen, slopes = weights / weights.sum(), design**2, [0], np.zeros(1)
    for _ in range(n_terms):
        estimate = expit(slopes @ design[chosen])
        curvature = (weights * estimate * (1 - estimate)).astype(np.float32)
        cross = (design[chosen] * curvature @ design.T).astype(np.float64)
        inner = cross[:, chosen] + ridge * np.eye(len(chosen))
        explained = (cross * np.linalg.solve(inner, cross)).sum(axis=0)
        gains = (design @ (weights * (target - estimate)).astype(np.float32)) ** 2
        gains /= squares @ curvature - explained + ridge
        gains[chosen] = 0
        chosen.append(int(gains.argmax()))
        slopes = _logistic(design[chosen], target, weights, np.append(slopes, 0), ridge)
    return np.bincount(chosen, slopes, len(design))


def _logistic(design, target, weights, slopes, ridge):
    """Take Newton steps from ``slopes``."""
    penalty = ridge * np.diag(np.arange(len(slopes)) > 0) + 1e-9 * np.eye(len(slopes))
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
    for share, example in zip(shares(examples, RANKING_WEIGHT), examples, strict=True):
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

"""How far one batch of rows is shifted from another, measured between mutual nearest neighbors.

Two rows of different batches that list each other are likely to be of one group (Haghverdi et al.
2018). A group that only one batch holds has few such pairs, so it hardly sways the estimate.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphclust.runtime.arrays import Floats, Ints

N_NEIGHBORS = 5
MOST_STEPS, OVERSHOOT = 12, 1.5  # mutual neighbors understate a shift, as they face each other
SIGNIFICANT = 2.0  # a squared step, over what sampling alone would give
N_LANDMARKS, N_GUESSES = 24, 3
SHIFT_PENALTY = 0.25  # the matched share of the variance that a very long shift must earn
N_LOCAL_STEPS, DAMPING = 3, 0.95
LOCAL_RANGE, LOCAL_SPREAD = 2.5, 0.5
SEVERAL_GROUPS = 0.2  # a matched share of the variance that one group does not reach


class Matching(NamedTuple):
    """Mutual neighbors ``rows[k]`` and ``others[k]``, and how well the batches mix."""

    rows: Ints
    others: Ints
    weights: Floats
    variance: float  # of the difference within a pair
    ratios: Floats  # of the squared distances to a row's own batch and to the other; 1 if they mix


class Alignment:
    """Aligns a sample of one batch, ``rows``, with a sample of the ``reference``."""

    def __init__(self, rows: Floats, reference: Floats) -> None:
        # Each is centered on its own, so that float32 survives any shift.
        self.offset = reference.mean(axis=0) - rows.mean(axis=0)
        rows, reference = rows - rows.mean(axis=0), reference - reference.mean(axis=0)
        self.unit = float(np.sqrt(np.mean(_squares(rows)) + np.mean(_squares(reference)))) or 1.0
        self.rows, self.reference = ((x / self.unit).astype(np.float32) for x in (rows, reference))
        self.k = min(N_NEIGHBORS, len(rows) - 1, len(reference) - 1)
        self.inner = squared_distances(self.rows, self.rows)
        outer = squared_distances(self.reference, self.reference)
        self.reaches = np.append(_kth(self.inner, self.k + 1), _kth(outer, self.k + 1))
        self.cross = squared_distances(self.rows, self.reference)

    def shifts(self, between_means: Floats) -> Floats:
        """Return what to add to each row, or one shift for all of them.

        ``between_means`` is that shift if the batches hold the same groups in the same shares.
        """
        shift, matching = self._refined(self._inward(between_means))
        if np.mean(matching.ratios < 1) < 0.5 + 2 / np.sqrt(len(self.reaches)):
            return self.offset + self.unit * shift[None]
        none = self._inward(np.zeros_like(between_means))
        fits = [(shift, matching), *map(self._refined, (none, *self._guesses()))]

        def cost(fit: tuple[Floats, Matching]) -> float:
            length = float(_squares(fit[0] - none))
            return SHIFT_PENALTY * length / (1 + length) - self._matched_variance(fit[1])

        shift, matching = min(fits, key=cost)
        # A group that is much farther off than the batch was is another group. If several
        # already match, so is one that is off by more than a few neighbors' distances.
        limit = min(float(_squares(shift - none)), LOCAL_SPREAD**2)
        if self._matched_variance(matching) > SEVERAL_GROUPS:
            limit = min(limit, LOCAL_RANGE**2 * float(np.median(self.reaches)))
        local = self._local_shifts(shift, limit)
        return self.offset + self.unit * (shift + (local if local.any() else local[:1]))

    def _inward(self, shift: Floats) -> Floats:
        return ((shift - self.offset) / self.unit).astype(np.float32)

    def _at(self, shift: Floats) -> Matching:
        own = 2 * self.rows @ shift + shift @ shift
        return self._matched(self.cross + own[:, None] - 2 * self.reference @ shift)

    def _matched(self, squares: Floats) -> Matching:
        forth, back = _kth(squares, self.k), _kth(squares.T, self.k)
        pairs = np.flatnonzero(squares <= np.minimum(forth[:, None], back))
        lengths = np.maximum(squares.ravel()[pairs], 1e-12)
        weights = np.minimum(1, np.median(lengths) / lengths) ** 2  # far pairs are suspect
        weights /= weights.sum()
        ratios = (self.reaches + 1e-6) / np.maximum(np.append(forth, back), 1e-6)
        rows, others = np.divmod(pairs, squares.shape[1])
        return Matching(rows, others, weights, float(weights @ lengths), ratios)

    def _matched_variance(self, matching: Matching) -> float:
        """Return the share of the variance that lies among rows with a match.

        Any one group can be laid on any other, and that earns next to nothing here.
        """
        total = 0.0
        sides = np.split(np.minimum(matching.ratios, 1) ** 2, [len(self.rows)])
        for rows, weights in zip((self.rows, self.reference), sides, strict=True):
            center = weights @ rows / weights.sum()
            total += weights @ _squares(rows - center) / len(rows)
        return total

    def _step(self, shift: Floats, matching: Matching) -> Floats | None:
        """Return the mean difference within pairs, unless chance explains it."""
        own = np.bincount(matching.rows, matching.weights, len(self.rows))
        theirs = np.bincount(matching.others, matching.weights, len(self.reference))
        step = theirs.astype(np.float32) @ self.reference - own.astype(np.float32) @ self.rows
        step -= shift
        noise = (matching.variance - step @ step) * (own @ own + theirs @ theirs) / 2
        return step if step @ step > SIGNIFICANT * max(noise, 1e-12) else None

    def _refined(self, shift: Floats) -> tuple[Floats, Matching]:
        matching = self._at(shift)
        for count in range(MOST_STEPS):
            if (step := self._step(shift, matching)) is None:
                break
            shift = shift + step * (OVERSHOOT if 0 < count < MOST_STEPS - 1 else 1)
            matching = self._at(shift)
        return shift, matching

    def _guesses(self) -> list[Floats]:
        """Return the shifts between two landmarks that bring the most other landmarks together."""
        (own, radius), (theirs, _) = _landmarks(self.rows), _landmarks(self.reference)
        shifts = (theirs[None] - own[:, None]).reshape(-1, own.shape[1])
        gaps = squared_distances(shifts, shifts)
        width = radius + 1e-6
        near = (width / (width + gaps)).reshape(len(shifts), len(own), len(theirs))
        votes, best = near.max(axis=1).sum(axis=1) + near.max(axis=2).sum(axis=1), []
        for _ in range(N_GUESSES):
            best.append(top := votes.argmax())
            votes[gaps[top] < width] = 0
        return list(shifts[best])

    def _local_shifts(self, shift: Floats, limit: float) -> Floats:
        """Return what is left of the shift in each group, averaged along the neighbor graph.

        Squared shifts beyond ``limit`` are ignored, unless they are usual among the pairs.
        """
        links = (self.inner <= _kth(self.inner, min(2 * self.k, len(self.inner)))[:, None]) * 1.0
        links = np.maximum(links, links.T)
        walk = DAMPING * links / links.sum(axis=1, keepdims=True)
        visits = np.linalg.inv(np.eye(len(walk), dtype=np.float32) - walk.astype(np.float32))
        local = np.zeros_like(self.rows)
        for _ in range(N_LOCAL_STEPS):
            moved = self.rows + shift + local
            found = self._matched(squared_distances(moved, self.reference))
            ones = np.ones(len(found.rows), np.float32)
            pairs = sparse.csr_array((ones, (found.rows, found.others)), self.cross.shape)
            counts = pairs.sum(axis=1)
            totals = (visits @ counts)[:, None] + 1e-3
            steps = visits @ (pairs @ self.reference - counts[:, None] * moved) / totals
            noise = _squares(visits * counts / totals) * (visits @ self.reaches[: len(walk)])
            noise /= visits.sum(axis=1)
            trust = np.clip(1 - SIGNIFICANT * noise / (_squares(steps) + 1e-12), 0, 1)
            ways = _squares(local + steps)
            trust[ways > max(limit, LOCAL_RANGE**2 * float(np.median(ways[found.rows])))] = 0
            if np.mean(trust > 0) < 0.05:
                break
            local += trust[:, None] * steps
        return local


def squared_distances(rows: Floats, others: Floats) -> Floats:
    squares = rows @ (-2 * others.T)
    squares += _squares(others)
    squares += _squares(rows)[:, None]
    return squares


def _squares(rows: Floats) -> Floats:
    return np.einsum("...j,...j->...", rows, rows)


def _kth(squares: Floats, k: int) -> Floats:
    """Return the k-th smallest entry of each row, counting from 1."""
    return np.partition(np.ascontiguousarray(squares), k - 1, axis=1)[:, k - 1]


def _landmarks(rows: Floats) -> tuple[Floats, float]:
    """Move a few rows to the mean of their neighbors. Return them, and their squared radius."""
    places, k = rows[:N_LANDMARKS], max(2, len(rows) // 10)
    for _ in range(3):
        squares = squared_distances(places, rows)
        is_near = (squares <= _kth(squares, k)[:, None]).astype(np.float32)
        places = is_near @ rows / is_near.sum(axis=1, keepdims=True)
    return places, float(np.median(_kth(squares, k)))

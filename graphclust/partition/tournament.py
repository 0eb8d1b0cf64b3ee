"""The priority queue of the merging kernels: one changeable score per cluster."""

import numpy as np

from graphclust.runtime import kernel
from graphclust.runtime.arrays import Floats, Ints


def new_tournament(n_players: int) -> tuple[Floats, Ints]:
    """Return the scores and the tree of winners of players who all start at minus infinity."""
    winners = np.append(np.full(n_players, n_players), np.arange(n_players))  # a dummy fills in
    return np.full(n_players + 1, -np.inf), winners.astype(np.int32)


@kernel
def post_score(player: int, score: float, scores: Floats, winners: Ints) -> None:
    """Change one score, so that ``winners[1]`` is the best player, the lowest among equals."""
    scores[player] = score
    match = (len(scores) - 1 + player) >> 1
    while match:
        a, b = winners[2 * match], winners[2 * match + 1]
        winners[match] = a if scores[a] > scores[b] or (scores[a] == scores[b] and a < b) else b
        match >>= 1

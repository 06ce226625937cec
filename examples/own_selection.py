"""A selection rule of your own: azero selfplay game=connect4 search=puct search.path=own_selection.py

This one is deterministic: it keeps the visits close to an improved policy (Danihelka et al., 2022).
"""

import numpy as np

import games

SCALE = 4.0  # how much Q counts, beside the prior


@games.kernel
def select(Q, P, N):
    """The index of the move to try next. Each array has an entry for each move, and Q is for the mover."""
    total, visits = 0.0, N.sum()
    for a in range(len(P)):
        total += P[a] * np.exp(SCALE * Q[a])
    best, best_gap = 0, -np.inf
    for a in range(len(P)):
        gap = P[a] * np.exp(SCALE * Q[a]) / total - N[a] / (1 + visits)
        if gap > best_gap:
            best, best_gap = a, gap
    return best

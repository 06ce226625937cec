"""UCB1 (Auer, Cesa-Bianchi and Fischer, 2002), the rule by which UCT chooses at each node.

The bonus has one factor for the node and one for the arm, so a tree can store each when it changes.
"""

import math

from games.jit.compiler import inline_kernel


@inline_kernel
def urgency(total_visits: float) -> float:
    """The factor of the bonus that all arms share."""
    return math.sqrt(math.log(total_visits))


@inline_kernel
def uncertainty(visits: float) -> float:
    """The factor of the bonus that is an arm's own."""
    return 1.0 / math.sqrt(visits)


@inline_kernel
def ucb1(mean: float, visits: float, total_visits: float, exploration: float) -> float:
    """mean + exploration × sqrt(ln total_visits / visits). An arm that was never tried comes first."""
    if visits == 0:
        return math.inf
    return mean + exploration * urgency(total_visits) * uncertainty(visits)

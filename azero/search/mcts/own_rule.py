"""A user's own selection rule, from the file that `search.path` names."""

from functools import cache
from typing import Any

from numba import float64, int64
from numba.extending import is_jitted

from azero.plugins import function_from
from azero.search.mcts.proofs import is_blunder
from azero.search.mcts.puct import first_play_value, statistics
from azero.search.mcts.root import Kernel
from azero.search.mcts.tree import Tree, edges_of
from games.errors import UserError
from games.jit.compiler import dispatcher, lean_kernel

SIGNATURE = int64(*[float64[::1]] * 3)


@cache
def selection_from(source: str) -> Kernel:
    """The file's `select(Q, P, N)`, as a part of the search."""
    written: Any = function_from(source, "search.path", "select")
    if not is_jitted(written):
        raise UserError("search.path: `select` needs @games.kernel above its definition")
    try:
        rule = dispatcher(written.py_func, True, SIGNATURE, **written.targetoptions | {"boundscheck": True})
    except Exception as error:  # Numba's errors share no base class
        reason = next(line for line in str(error).splitlines() if line and "Failed in nopython" not in line)
        raise UserError(f"search.path: Numba cannot compile select(Q, P, N) -> int: {reason}") from error

    @lean_kernel
    def select(tree: Tree, node: Any) -> int:
        Q, P, N, places = tree.spare[0], tree.spare[1], tree.spare[2], tree.spare[3]
        count, untried = 0, first_play_value(tree, node)
        for i, edge in enumerate(tree.edges[edges_of(node)]):
            if not is_blunder(tree, node, edge):
                Q[count], N[count] = statistics(tree, node, edge, untried)
                P[count], places[count] = edge.P, i
                count += 1
        chosen = rule(Q[:count], P[:count], N[:count])
        if not 0 <= chosen < count:
            raise UserError("search.path: `select` must return an index into Q, P and N")
        return int(places[chosen])

    return select

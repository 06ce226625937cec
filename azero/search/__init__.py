"""Search: the PUCT tree with its two roots, and the players that need no network. Free of torch."""

from games.compiler import inline_kernel, kernel, lean_kernel
from games.rng import new_rng, random_below, random_unit

__all__ = ["inline_kernel", "kernel", "lean_kernel", "new_rng", "random_below", "random_unit"]

"""Search: the PUCT tree with its two roots, and the players that need no network. Free of torch."""

from games.compiler import kernel, lean_kernel

__all__ = ["kernel", "lean_kernel"]

"""A game with its variations, as the nodes of an SGF file hold it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from games.go.record import Edit, Move, Record


@dataclass(frozen=True, slots=True)
class Node:
    """A move, or a change to the board, or only a remark."""

    move: Move | None = None
    edits: tuple[Edit, ...] = ()  # made after any move
    turn: int | None = None  # who moves next, where the file says so
    comment: str = ""
    marks: tuple[tuple[str, str], ...] = ()  # a point, with a shape or a label
    kept: Mapping[str, Sequence[str]] = field(default_factory=dict)  # other SGF properties, still escaped


@dataclass
class GameTree:
    """Nodes are known by their index. The root is 0, and a parent comes before its children."""

    facts: Record  # its size, komi, handicap, names, result and info; the rest is not read
    nodes: list[Node] = field(default_factory=lambda: [Node()])
    parents: list[int | None] = field(default_factory=lambda: [None])
    tip: int = 0  # the main line's last node

    def add(self, parent: int, node: Node) -> int:
        self.nodes.append(node)
        self.parents.append(parent)
        return len(self.nodes) - 1

    def extend(self, node: Node) -> None:
        """Add to the main line."""
        self.tip = self.add(self.tip, node)

    def path(self, last: int) -> list[int]:
        """From the root to `last`."""
        path = [last]
        while (parent := self.parents[path[-1]]) is not None:
            path.append(parent)
        return path[::-1]

    def record(self, last: int) -> Record:
        """The line that ends at `last`."""
        return replace(self.facts, **folded(self.nodes[index] for index in self.path(last)))

    @classmethod
    def from_record(cls, record: Record) -> Self:
        def remarks(number: int) -> dict[str, Any]:
            marks = tuple(record.marks.get(number, {}).items())
            return {"comment": record.comments.get(number, ""), "marks": marks}

        first = None if record.moves else record.next_player
        tree = cls(record, [Node(edits=record.setup, turn=first, **remarks(0))])
        for number, move in enumerate(record.moves, 1):
            branch = tree.tip
            tree.extend(Node(move, **remarks(number)))
            for other in record.variations.get(number, ()):
                branch = tree.add(branch, Node(other))
            if number in record.edits:
                tree.extend(Node(edits=record.edits[number]))
        if record.moves and record.next_player is not None:
            tree.extend(Node(turn=record.next_player))
        return tree


def folded(line: Iterable[Node]) -> dict[str, Any]:
    """The fields of a Record that come from a line of nodes."""
    moves: list[Move] = []
    placed: dict[int, dict[str, int | None]] = {}
    comments: dict[int, str] = {}
    marks: dict[int, dict[str, str]] = {}
    turns: dict[int, int] = {}
    for node in line:
        if node.move:
            moves.append(node.move)
        if node.edits:
            placed.setdefault(len(moves), {}).update((name, owner) for owner, name in node.edits)
        if node.turn is not None:
            turns[len(moves)] = node.turn
        if node.comment:
            comments[len(moves)] = f"{comments.get(len(moves), '')}\n{node.comment}".strip()
        if node.marks:
            marks[len(moves)] = dict(node.marks)
    edits: dict[int, tuple[Edit, ...]] = {
        number: tuple((stones[name], name) for name in sorted(stones)) for number, stones in placed.items()
    }
    return {
        "setup": tuple(stone for stone in edits.pop(0, ()) if stone[0] is not None),
        "moves": tuple(moves),
        "edits": edits,
        "comments": comments,
        "marks": marks,
        "next_player": turns.get(len(moves)),
    }

"""Games as the page holds them: see static/record.js. For Go, a `setup` gives the size, komi and rules."""

from dataclasses import replace
from functools import reduce

from azero.frontends.move_lists import play_numbered
from azero.frontends.web.fields import NOTHING, Json, take, take_index, take_list, take_player, take_text
from games import CHANCE, Game, Position, customs, go
from games.errors import UserError
from games.go.board import MAX_SIZE
from games.go.game_tree import GameTree, Node, folded
from games.go.record import Record, handicap_points
from games.go.rule_sets import DEFAULT
from games.go.sgf_reader import INFO, MAX_TREE_NODES
from games.go.sgf_syntax import MAX_NODES

MAX_MOVES = MAX_NODES
GO_SIZES = range(3, MAX_SIZE + 1)
MOST_STONES_BY_SIZE = {size: max(len(handicap_points(size, n)) for n in range(10)) for size in GO_SIZES}


def is_go(game: Game) -> bool:
    return game.position_class is go.GoPosition


def new_record(game: Game, handicap: int = 0) -> Json:
    """A game with no moves yet. Raises UserError."""
    if not is_go(game):
        return as_json(GameTree(Record()), game)
    start = Record.from_position(customs.start(game, handicap))
    root = Node(edits=start.setup, turn=start.next_player)
    return as_json(GameTree(replace(facts_of(game), handicap=len(start.setup)), [root]), game)


def as_json(tree: GameTree, game: Game) -> Json:
    """`game` gives the rules, where the tree does not."""
    facts = tree.facts
    nodes = [_node_json(node, parent) for node, parent in zip(tree.nodes, tree.parents, strict=True)]
    if facts.result:
        nodes[tree.tip]["result"] = facts.result
    setup = {
        "size": facts.size,
        "komi": facts.komi,
        "rules": facts.rules or game.options.get("rules", DEFAULT),
        "handicap": facts.handicap,
    }
    return {
        "game": game.label,
        "setup": setup if is_go(game) else None,
        "puzzle": game.players == 1,
        "players": facts.names,
        "info": facts.info,
        "nodes": nodes,
        "tip": tree.tip,
    }


def _node_json(node: Node, parent: int | None) -> Json:
    player, move = node.move or (None, None)
    fields = {
        "parent": parent,
        "move": move,
        "player": None if player == CHANCE else player,
        "edits": [{"player": owner, "point": point} for owner, point in node.edits] or None,
        "turn": node.turn,
        "comment": node.comment or None,
        "marks": [{"point": point, "mark": mark} for point, mark in node.marks] or None,
        "kept": node.kept or None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _node(fields: Json) -> Node:
    move, kept = take(fields, "move", str, NOTHING), take(fields, "kept", dict, NOTHING) or {}
    edits, marks = take_list(fields, "edits", dict), take_list(fields, "marks", dict)
    return Node(
        move=None if move is None else (take_player(fields, "player") or 0, move),
        edits=tuple((take_player(each, "player"), take(each, "point", str)) for each in edits),
        turn=take_player(fields, "turn"),
        comment=take_text(fields, "comment"),
        marks=tuple((take(each, "point", str), take(each, "mark", str)) for each in marks),
        kept={name: take_list(kept, name, str) for name in kept},
    )


def game_of(body: Json, usual: Game) -> Game:
    """The game that a request's `setup` asks for, or else the `usual` one."""
    if (setup := take(body, "setup", dict, NOTHING)) is None:
        return usual
    if not is_go(usual):
        raise UserError(f"a size, komi and rules are for Go, not {usual.label}")
    return go.make(take(setup, "size", int), take(setup, "komi", int, float), take(setup, "rules", str))


def facts_of(game: Game) -> Record:
    """For Go, its size, komi and rules."""
    rules = game.options.get("rules", DEFAULT)
    return Record(size=game.rows, komi=game.options["komi"]).under(rules) if is_go(game) else Record()


def tree_in(body: Json, game: Game) -> GameTree:
    """The whole of a request's record, less its result."""
    nodes = take_list(body, "nodes", dict)
    if not 0 < len(nodes) <= 2 * MAX_TREE_NODES:
        raise UserError(f"a game must have from 1 to {2 * MAX_TREE_NODES:,} nodes")
    first, second, *_ = *take_list(body, "players", str), "", ""
    info = take(body, "info", dict, NOTHING) or {}
    facts = replace(
        facts_of(game),
        names=(first, second),
        handicap=take_index(body.get("setup") or {}, "handicap", 1000) or 0,
        info={name: take_text(info, name) for name in INFO},
    )
    tree = GameTree(facts, [_node(nodes[0])], tip=take_index(body, "tip", len(nodes)) or 0)
    for index, fields in enumerate(nodes[1:], 1):
        tree.add(take_index(fields, "parent", index) or 0, _node(fields))
    return tree


def line_in(body: Json, game: Game) -> list[Position]:
    """Every position along the request's `path` of nodes. Its `next` says who moves then, if known."""
    return positions(game, [_node(each) for each in take_list(body, "path", dict)], take_player(body, "next"))


def positions(game: Game, path: list[Node], mover: int | None = None) -> list[Position]:
    """The position before each move, then the last one. Raises UserError."""
    fields = folded(path)
    if len(fields["moves"]) > (most := max(MAX_MOVES, game.max_length)):
        raise UserError(f"a game may have at most {most:,} moves")
    if not is_go(game):
        return reduce(play_numbered, (name for _, name in fields["moves"]), game.start()).line()
    *earlier, last = replace(facts_of(game), **fields).positions()
    return [
        *earlier,
        last if mover is None else last.with_mover(mover),
    ]  # a record may go on after two passes

"""A position as coloured text. Without colour, the players are still told apart, as X and O."""

from collections.abc import Collection

from rich.text import Text

from games import Position
from games.drawing import piece_colours

GROUNDS = {
    "intersections": "#dcb068",
    "hexagons": "#dcb068",
    "columns": "#2456c9",
    "felt": "#23865c",
    "chequers": "#d2ac7a",
    "lattice": "#c9a874",
}
DARK_SQUARE, LAST_MOVE, INK = "#b08250", "#5aa9c9", "#4a3413"
PIECES = {"black": "#000000", "white": "#ffffff", "red": "#ff4040", "yellow": "#ffd700"}
CROSSINGS = ("┌┬┐", "├┼┤", "└┴┘")


def _edge(index: int, count: int) -> int:
    return 0 if index == 0 else 2 if index == count - 1 else 1


def _glyph(position: Position, look: str, row: int, col: int, content: int, plain: bool) -> str:
    """The three characters of one cell."""
    game = position.game
    if content > 2 or content < 0:
        return (" + " if plain else " ▪ ") if look == "lattice" else f"{content:^3}"
    if look == "lattice" and content and (row + col) % 2:
        return (" | " if plain else " ┃ ") if row % 2 else "---" if plain else "━━━"
    if content and all(len(name) == 1 for name in game.player_names):
        return f" {game.player_names[content - 1]} "
    if plain:
        return f" {'.XO'[content]} "
    if look == "intersections":
        across = _edge(col, game.cols)
        middle = "●" if content else CROSSINGS[_edge(row, game.rows)][across]
        return (" " if across == 0 or content else "─") + middle + (" " if across == 2 or content else "─")
    return " ● " if content else "   " if look == "chequers" else " · "


def draw(position: Position, look: str, plain: bool, dead: Collection[int] = ()) -> Text:
    """`look` is as `playing.look_of` gives it. The last move stands out, and dead stones are crosses."""
    game = position.game
    if game.draw:
        return Text(repr(position))
    colours, labels = piece_colours(game, PIECES), position.labels()
    last = () if position.action is None else game.clicks(position.action)
    margin, gap = max(map(len, game.row_names)), " " * (look == "hexagons")
    letters = " " * (margin + 2) + gap.join(f"{name:^3}" for name in game.col_names)
    text = Text(no_wrap=True)
    text.append(letters + "\n", "dim")
    for row, contents in enumerate(position.cells().tolist()):
        name = "" if look == "columns" else game.row_names[row]
        text.append(f"{2 * row * gap} {name:>{margin}} ", "dim")
        for col, content in enumerate(contents):
            cell = row * game.cols + col
            glyph = " x " if cell in dead else _glyph(position, look, row, col, content, plain)
            if label := labels[cell][:2]:
                glyph = f"{glyph[1] * (plain and content > 0) + label:^3}"
            ground = DARK_SQUARE if look == "chequers" and (row + col) % 2 else GROUNDS[look]
            if cell in last:
                ground, glyph = LAST_MOVE, f"({glyph[1]})" if plain and not label else glyph
            text.append(glyph, f"{colours.get(content, INK)} on {ground}")
            text.append(gap, f"on {GROUNDS[look]}")
        text.append(f" {name}\n", "dim")
    text.append(2 * (game.rows - 1) * gap + letters, "dim")
    return text

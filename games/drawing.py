"""A position as an SVG picture, for any game and board style."""

import math
from collections.abc import Mapping
from html import escape

from games.contract.game import Game, Position

CELL = 32  # pixels from one cell to the next
WOOD, INK, LAST = "#e3bd77", "#4a3a1c", "#f0503c"
PIECES = {"black": "#1c1c1c", "white": "#fafafa", "red": "#a81f1f", "yellow": "#ffe135", "blue": "#2458c4"}
OTHER_PIECE = "#8a8a8a"


def element(tag: str, content: str = "", /, **attributes: object) -> str:
    """An SVG element around `content`, which is markup. An underscore in a name stands for a hyphen."""
    pairs = "".join(
        f' {name.replace("_", "-")}="{escape(f"{value:.1f}" if isinstance(value, float) else str(value))}"'
        for name, value in attributes.items()
    )
    return f"<{tag}{pairs}>{content}</{tag}>"


def text(words: str, x: float, y: float, **style: object) -> str:
    """`words` as plain text, centred on a point unless `style` says otherwise."""
    printable = "".join(each if each.isprintable() else " " for each in words)
    style = {"font_size": 12, "text_anchor": "middle", "fill": INK} | style
    return element("text", escape(printable), x=x, y=y, dy="0.35em", **style)


def canvas(content: str, width: float, height: float) -> str:
    """A whole picture, which may also stand inside another."""
    frame = {"width": width, "height": height, "viewBox": f"0 0 {width:.1f} {height:.1f}"}
    return element("svg", content, xmlns="http://www.w3.org/2000/svg", font_family="sans-serif", **frame)


def _centre(game: Game, row: int, col: int) -> tuple[float, float]:
    """Row and column -1 hold the coordinates."""
    if game.board == "hexagons":
        return CELL * (col + 1.5 + row / 2), CELL * (1.5 + row * math.sqrt(3) / 2)
    return CELL * (col + 1.5), CELL * (row + 1.5)


def extent(game: Game) -> tuple[float, float]:
    """The width and height of a picture of this game."""
    x, y = _centre(game, game.rows - 1, game.cols - 1)
    return x + CELL, y + CELL


def _outline(game: Game, row: int, col: int) -> str:
    """The part of the grid that belongs to one cell, as a path."""
    (x, y), half = _centre(game, row, col), CELL / 2
    if game.board == "intersections":
        return f"M{x},{y}h{CELL * (col < game.cols - 1)}M{x},{y}v{CELL * (row < game.rows - 1)}"
    if game.board == "hexagons":
        side = CELL / math.sqrt(3)
        corners = (
            (x + side * math.sin(n * math.pi / 3), y + side * math.cos(n * math.pi / 3)) for n in range(6)
        )
        return "M" + "L".join(f"{a:.1f},{b:.1f}" for a, b in corners) + "z"
    return f"M{x - half},{y - half}h{CELL}v{CELL}h{-CELL}z"


def piece_colours(game: Game, palette: Mapping[str, str] = PIECES) -> dict[int, str]:
    """By a cell's content: the players' own colours if both are called after one, or else black and white."""
    names = [name.lower() for name in game.player_names]
    names = names if palette.keys() >= set(names) else ["black", "white"]
    return {player + 1: palette[name] for player, name in enumerate(names)}


def svg(position: Position, rings: Mapping[int, str] | None = None) -> str:
    """The board, with a dot on the last move, and a ring of the given colour on each cell of `rings`."""
    game, (width, height) = position.game, extent(position.game)
    grid = "".join(_outline(game, *divmod(cell, game.cols)) for cell in range(game.area))
    parts = [
        element("rect", width=width, height=height, rx=6, fill=WOOD),
        element("path", d=grid, stroke=INK, fill="none"),
        *(text(name, *_centre(game, -1, col)) for col, name in enumerate(game.col_names)),
        *(text(name, *_centre(game, row, -1)) for row, name in enumerate(game.row_names)),
    ]

    def circle(cell: int, radius: float, **style: object) -> None:
        x, y = _centre(game, *divmod(cell, game.cols))
        parts.append(element("circle", cx=x, cy=y, r=CELL * radius, **style))

    radius = 0.47 if game.board == "intersections" else 0.4
    fills = piece_colours(game)
    for cell, content in enumerate(position.cells().ravel().tolist()):
        if content:
            circle(cell, radius, fill=fills.get(content, OTHER_PIECE), stroke=INK)
    for cell, (content, label) in enumerate(zip(position.cells().flat, position.labels(), strict=True)):
        if label:
            ink = "white" if fills.get(content) in (PIECES["black"], PIECES["red"], PIECES["blue"]) else INK
            parts.append(text(label, *_centre(game, *divmod(cell, game.cols)), fill=ink, font_size=15))
    if position.previous is not None and position.action is not None:
        for cell in touched(position.previous, position.action):
            circle(cell, 0.12, fill=LAST)
    for cell, colour in (rings or {}).items():
        circle(cell, 0.33, fill="none", stroke=colour, stroke_width=4)
    return canvas("".join(parts), width, height)


def touched(position: Position, action: int) -> tuple[int, ...]:
    """The cells that show a move: where its one piece lands, as in Connect Four, or else those clicked."""
    changed = (position._after(action).cells() != position.cells()).ravel().nonzero()[0].tolist()
    return tuple(changed) if len(changed) == 1 else position.game.clicks(action)

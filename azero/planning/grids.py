"""Reading the text files that problems are drawn in."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from games.errors import UserError
from games.paths import user_path

MAX_FILE_BYTES = 100_000_000
MAX_CELLS = 1_000_000
DATA = Path(__file__).parent / "data"

Line = tuple[int, str]  # its number, and its text


def read_file[T](path: str | Path, parse: Callable[[str], T]) -> T:
    """`parse` of the file's text. Raises UserError with the file's name."""
    path = user_path(path)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"the file is larger than {MAX_FILE_BYTES:,} bytes")
        return parse(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path}: save the file as UTF-8 text") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def numbered_lines(text: str) -> list[Line]:
    """The lines that are not blank, stripped and in lower case."""
    return [
        (number, line.strip().lower()) for number, line in enumerate(text.splitlines(), 1) if line.strip()
    ]


def parse_grid(lines: list[Line]) -> np.ndarray:
    """Cells (rows, columns), each "." (free), "#" (a wall, also typed as x), "s" (start) or "g" (goal)."""
    if sum(len(line) for _, line in lines) > MAX_CELLS:
        raise UserError(f"a drawing may have at most {MAX_CELLS:,} cells")
    for number, line in lines:
        if unknown := [cell for cell in line if cell not in ".#xsg"]:
            raise UserError(
                f"line {number}: {unknown[0]!r} is not . (free), # or x (wall), S (start) or G (goal)"
            )
        if len(line) != len(lines[0][1]):
            raise UserError(
                f"line {number} has {len(line)} cells, but line {lines[0][0]} has {len(lines[0][1])}"
            )
    grid = np.array([list(line.replace("x", "#")) for _, line in lines], "U1")
    for cell, name in ("s", "start (S)"), ("g", "goal (G)"):
        if not (grid == cell).any():
            raise UserError(f"the drawing has no {name}")
    return grid

"""`azero new-game`: write a working game file to start from."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from azero.cli.settings import parse
from games.errors import UserError
from games.paths import user_path

ABOUT = """
Write a small working game to a new Python file, to be changed into your own:
azero new-game my_game.py
"""


@dataclass
class NewGameSettings:
    path: str = "my_game.py"


def main(arguments: list[str]) -> None:
    path = user_path(parse("new-game", NewGameSettings, arguments, ABOUT, positional="path").path)
    package = find_spec("games")  # found, not imported: Numba takes a moment to load
    assert package and package.origin
    template = Path(package.origin).with_name("contract").joinpath("template.py").read_text(encoding="utf-8")
    name = re.sub(r"[^\w-]+", "_", path.stem)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(template.replace('name="my_game"', f'name="{name}"'))
    except FileExistsError:
        raise UserError(f"{path} already exists; choose another name") from None
    shown = str(path) if re.fullmatch(r"[\w./\\:-]+", str(path)) else f'"{path}"'
    print(f"Wrote {path}. Edit it, or train it as it is:\n  azero selfplay game=file game.path={shown}")

"""`azero new-game`: write a working file to start from."""

import re
from dataclasses import dataclass
from importlib.resources import files

from azero.cli.settings import parse
from games.errors import UserError
from games.paths import user_path

ABOUT = """
Write a small working game to a new Python file, to be changed into your own:
azero new-game my_game.py template=dice

  stones     placing stones: four in a row        pieces     moving pieces: a race of pawns
  counters   seeds in pits: Kalah                 dice       chance: Pig
  class      plain Python, not compiled: Nim

Any other example that the guides name is a template too, as in template=own_loss.
"""
GAMES = {"stones": "four_in_a_row", "pieces": "pawns", "counters": "kalah", "dice": "pig", "class": "nim"}


@dataclass
class NewGameSettings:
    path: str = "my_game.py"
    template: str = "stones"


def main(arguments: list[str]) -> None:
    settings = parse("new-game", NewGameSettings, arguments, ABOUT, positional="path")
    path, stem = user_path(settings.path), GAMES.get(settings.template, settings.template)
    entries = (
        each for each in files("azero.examples").iterdir() if re.fullmatch(r"[a-z]\w*\.(py|ipynb)", each.name)
    )
    examples = {each.name.partition(".")[0]: each for each in entries}
    if stem not in examples:
        others = sorted(examples.keys() - set(GAMES.values()))
        raise UserError(f"template must be one of {', '.join([*GAMES, *others])}, not {settings.template!r}")
    text, name = examples[stem].read_text(encoding="utf-8"), re.sub(r"[^\w-]+", "_", path.stem)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(re.sub(rf'(name ?= ?)"({stem}|my_game)"', rf'\1"{name}"', text))
    except FileExistsError:
        raise UserError(f"{path} already exists; choose another name") from None
    shown = str(path) if re.fullmatch(r"[\w./\\:-]+", str(path)) else f'"{path}"'
    advice = f" Edit it, or train it as it is:\n  azero selfplay game.path={shown}"
    print(f"Wrote {path}.{advice if 'def make(' in text else ''}")

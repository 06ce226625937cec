"""A model from a CSV file of transitions."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from azero.planning.grids import read_file
from azero.planning.models import Model, Transition
from games.errors import UserError

COLUMNS = ("state", "action", "probability", "next_state", "reward")


def read_table(path: str | Path, gamma: float = 1.0, starts: Iterable[str] | None = None) -> Model:
    """A file with the columns state, action, probability, next_state and reward, in any order.

    Episodes start in the first row's state, unless `starts` names others. They end at a next state that is
    blank or has no rows of its own. Commas, semicolons or tabs separate the columns.
    """

    def parse(text: str) -> Model:
        model = Model.from_transitions(_transitions(text), starts, gamma)
        _refuse_lookalikes(model.state_names)
        _refuse_lookalikes(model.action_names)
        return model

    return read_file(path, parse)


def _refuse_lookalikes(names: Iterable[str]) -> None:
    """A slip in a next state's name would otherwise end the episode, unnoticed."""
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name:
            raise UserError(f"{other!r} and {name!r} look like one name; spell them alike, or further apart")


def _transitions(text: str) -> Iterator[Transition]:
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = ([cell.strip() for cell in row] for row in reader if "".join(row).strip())
        header = ["_".join(name.lower().replace("-", " ").split()) for name in next(rows, [])]
        if any(header.count(name) != 1 for name in COLUMNS):
            raise UserError(f"the first line must name these columns, once each: {', '.join(COLUMNS)}")
        places = [header.index(name) for name in COLUMNS]
        for row in rows:
            line = reader.line_num
            if len(row) <= max(places) or any(row[len(header) :]):
                raise UserError(f"line {line} has {len(row)} cells, but there are {len(header)} columns")
            state, action, probability, successor, reward = (row[place] for place in places)
            if not (state and action):
                raise UserError(f"line {line} has no state or no action")
            yield state, action, _number(probability, line), successor or None, _number(reward, line)
    except csv.Error as error:
        raise UserError(f"line {reader.line_num}: {error}") from None


def _number(cell: str, line: int) -> float:
    top, slash, bottom = cell.replace("−", "-").partition("/")
    try:
        return float(top) / float(bottom) if slash else float(top)
    except (ValueError, ZeroDivisionError):
        raise UserError(f"line {line}: write {cell!r} as a number such as -2, 0.25 or 1/3") from None

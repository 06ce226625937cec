"""A game against a network, or any other player, in the terminal."""

import difflib
import itertools
import random
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from azero.arena.agent import Agent
from azero.arena.levels import LevelPlayer, at_level
from azero.arena.match import RESIGN
from azero.frontends import playing
from azero.frontends.terminal_board import draw
from azero.search.player import Analysis, Budget, Player
from games import Game, Position, customs
from games.errors import UserError
from games.paths import user_path

COMMANDS = ("hint", "undo", "moves", "level", "strength", "switch", "resign", "new", "save", "help", "quit")
RESULTS = Path("results")
HINT_SIMULATIONS = 1_000  # or the opponent's, if that is more
SHOWN_MOVES = 5
LISTED_MOVES = 12  # as many legal moves as a message spells out


def side_named(game: Game, name: str) -> int:
    """The player meant by first, second or one of the game's own names. Raises UserError."""
    sides = {each.lower(): player for player, each in enumerate(game.player_names)}
    sides |= {"first": 0, "second": 1}
    if name.lower() not in sides:
        raise UserError(f"side must be one of {', '.join(sides)}, not {name!r}")
    return sides[name.lower()]


def _squeezed(name: str) -> str:
    """A move without what people vary: case, spaces, and the dash or x between two cells."""
    return re.sub(r"[\s,-]|(?<=\d)x(?=[a-z])", "", name.lower())


def typed_move(position: Position, typed: str) -> str | None:
    """The one legal move that `typed` can mean."""
    for form in (str, str.lower, _squeezed):
        if len(found := [move for move in position.legal_moves() if form(move) == form(typed)]) == 1:
            return found[0]
    return None


def _rate(value: float) -> str:
    return f"{(1 + value) / 2:.0%}"


class TerminalGame:
    """Reads moves and commands from standard input until it ends, or the person quits."""

    def __init__(
        self, start: Position, opponent: Player, adviser: Player, human: int, seed: int | None
    ) -> None:
        """The `adviser` gives hints and helps to count."""
        self.opponent, self.adviser, self.game, self.human = opponent, adviser, start.game, human
        self.console = Console(markup=False, highlight=False, emoji=False)  # a user's names stay text
        self.budget, self.rng = opponent.budget, random.Random(seed)
        self.start = self.position = start
        self.ending: customs.Ending | None = None
        self.look = playing.look_of(self.game)
        self.commands: dict[str, Callable[[str], None]] = {name: getattr(self, name) for name in COMMANDS}

    def run(self) -> None:
        with suppress(ImportError):
            import readline  # noqa: F401  # gives `input` line editing, where the platform has it
        side = self.game.player_names[self.human]
        self.console.print(
            f"You are {side}, against {self.opponent.name}. Type a move, or help.", style="bold"
        )
        self._go_to(self.position)
        while True:
            try:
                self._obey(input("> " if self.ending else f"{self.game.player_names[self.human]}> ").strip())
            except EOFError:
                self.console.print()
                return
            except UnicodeDecodeError:
                self.console.print("That is not text in this terminal's encoding.", style="yellow")
            except (UserError, OSError) as error:
                self.console.print(str(error), style="yellow")

    def _obey(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        if not self.ending and (move := typed_move(self.position, line)):
            self._go_to(self.position.play(move))
        elif command := self.commands.get({"?": "help", "exit": "quit"}.get(word, word.lower())):
            command(rest.strip())
        elif line:
            raise UserError(self._complaint(line))

    def _complaint(self, line: str) -> str:
        if close := difflib.get_close_matches(line.lower()[:40], self.commands, 1, cutoff=0.7):
            return f"Did you mean {close[0]}?"
        if self.ending:
            return "The game is over. Type new, undo, save or quit."
        legal = self.position.legal_moves()
        known = _squeezed(line) in map(_squeezed, self.game.names)
        why = "cannot be played here" if known else "is not a move"
        if len(legal) <= LISTED_MOVES:
            return f"{line[:40]!r} {why}. You can play {', '.join(legal)}."
        return f"{line[:40]!r} {why}. Type one such as {legal[len(legal) // 2]}, or help."

    def _go_to(self, position: Position) -> None:
        """Let the network answer, then show where that leaves the game."""
        self.position, self.ending = position, None
        while not self.position.over and self.position.to_play != self.human:
            analysis = self._think(self.opponent, self.position, self.budget)
            if analysis.move == RESIGN:
                self.ending = customs.resignation(self.position.to_play)
                break
            move = playing.varied_move(self.adviser, self.position, analysis, self.rng)
            mover = self.game.player_names[self.position.to_play]
            self.position = self.position.play(move)
            note = f"  (it gives you {_rate(-analysis.value)})" if analysis.value else ""
            self.console.print(Text.assemble(f"{mover} plays ", (move, "bold"), (note, "dim")))
        if self.position.over:
            self.ending = playing.ending(self.adviser, self.position)
        plain = self.console.color_system is None or self.console.no_color or self.console.options.ascii_only
        board = draw(self.position, self.look, plain, self.ending.dead if self.ending else ())
        self.console.print("", board, "", sep="\n", soft_wrap=True)
        if self.ending:
            self._announce(self.ending)
        elif len(legal := self.position.legal_moves()) == 1 or not self.game.action_planes:
            self.console.print(f"You can play {', '.join(legal)}.")

    def _announce(self, ending: customs.Ending) -> None:
        self.console.print(
            Text.assemble((f"{ending.text(self.game)}.", "bold"), " Type new, undo, save or quit.")
        )

    def _think(self, player: Player, position: Position, budget: Budget) -> Analysis:
        """Search, with its progress on one line. Ctrl-C settles for the best move so far."""
        analysis = None
        with self.console.status("Thinking") as status:
            try:
                for analysis in playing.think(player, position, budget):
                    line = " ".join(analysis.candidates[0].line[:8]) if analysis.candidates else ""
                    status.update(Text(f"{analysis.simulations:,} visits  {_rate(analysis.value)}  {line}"))
            except KeyboardInterrupt:
                if analysis is None:
                    raise
        assert analysis is not None
        return analysis

    def _check_playing(self) -> None:
        if self.ending:
            raise UserError(self._complaint(""))

    def hint(self, _: str) -> None:
        """show the moves that the network would consider"""
        self._check_playing()
        # On a copy, so that a weak opponent does not inherit this search's tree.
        budget = Budget(max(self.budget.simulations or 0, HINT_SIMULATIONS))
        analysis = self._think(self.adviser, replace(self.position), budget)
        table = Table("move", "win", "visits", "policy", "line", box=None, header_style="dim")
        for column in table.columns[1:4]:
            column.justify = "right"
        for each in analysis.candidates[:SHOWN_MOVES]:
            table.add_row(
                each.move,
                _rate(each.value),
                f"{each.visits:,}",
                f"{each.prior:.0%}",
                " ".join(each.line[1:8]),
            )
        self.console.print(table)
        move = playing.best_move(self.adviser, self.position, analysis)
        self.console.print(Text.assemble("Try ", (move, "bold"), "."))

    def undo(self, _: str) -> None:
        """take back your last move"""
        own = [each for each in self.position.line()[:-1] if each.to_play == self.human]
        if self.ending and self.ending.resigned and self.ending.winner != self.human:
            own.append(self.position)
        if not own:
            raise UserError("There is no move of yours to take back.")
        self._go_to(own[-1])

    def moves(self, _: str) -> None:
        """list the legal moves"""
        self._check_playing()
        self.console.print(" ".join(self.position.legal_moves()))

    def level(self, number: str) -> None:
        """`level N` plays the network at a level from 1, for a beginner, to 10"""
        if not isinstance(self.adviser, Agent):
            raise UserError(f"Levels need a network, and {self.game.label} has none here.")
        if not re.fullmatch(r"\d{1,2}", number):
            raise UserError("Give a level from 1 to 10, as in: level 3")
        self.opponent = at_level(self.adviser, int(number), self.rng.getrandbits(32))
        self.budget = self.opponent.budget
        self.console.print(f"The network plays at level {int(number)}.")

    def strength(self, count: str) -> None:
        """`strength N` gives your opponent N simulations a move; 0 is a network's first instinct"""
        if count:
            if not re.fullmatch(r"\d[\d,]{0,20}", count):
                raise UserError("Give a number of simulations, as in: strength 100")
            self.budget = Budget(int(count.replace(",", "")))
            self.opponent = self.opponent.agent if isinstance(self.opponent, LevelPlayer) else self.opponent
        if self.budget.simulations is None:
            raise UserError(f"{self.opponent.name} has no budget in simulations.")
        self.console.print(f"Your opponent searches {self.budget.simulations:,} simulations a move.")

    def switch(self, _: str) -> None:
        """change sides"""
        self._check_playing()
        self.human = 1 - self.human
        self._go_to(self.position)

    def resign(self, _: str) -> None:
        """give up"""
        self._check_playing()
        self.ending = customs.resignation(self.human)
        self._announce(self.ending)

    def new(self, side: str) -> None:
        """start again; `new second` or `new white` picks your side"""
        self.human = side_named(self.game, side) if side else self.human
        self._go_to(self.start)

    def save(self, name: str) -> None:
        """write the game to a new file under results/, or with `save FILE` to that one"""
        names = ("azero", "You") if self.human else ("You", "azero")
        suffix, content = customs.saved(
            self.position, names=names, result=self.ending.result if self.ending else ""
        )
        if name:
            path = user_path(name.strip("'\""))
        else:
            paths = (RESULTS / f"{self.game.label}-{number}{suffix}" for number in itertools.count(1))
            path = next(each for each in paths if not each.exists())
        if path.exists():
            raise UserError(f"{path} exists already; choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        self.console.print(f"Saved {path}", soft_wrap=True)

    def help(self, _: str) -> None:
        """show this list"""
        table = Table.grid(padding=(0, 2))
        for name, command in self.commands.items():
            table.add_row(Text(name, "bold"), command.__doc__)
        self.console.print(table)

    def quit(self, _: str) -> None:
        """leave, as Ctrl-D does"""
        raise EOFError

"""Training from Python, and reading what a run has left."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import games
from azero import configuration, methods
from azero.alphazero.episodes import concatenate
from azero.alphazero.replay import Batch, Replay
from azero.alphazero.settings import ReplaySettings
from azero.arena.agent import Agent, load
from azero.network import checkpoint as checkpoints
from azero.network.encoding import as_floats, new_encoder
from azero.progress import Display
from azero.run_files import flatten
from azero.runs.folder import RunFolder
from azero.runs.ladder import ALONE, Ladder, PuzzleLadder
from azero.runs.state import stored_games
from games import Game, UserError


class Run:
    """A run folder. It is read afresh at each call, so the run may still be training."""

    def __init__(self, path: Path, game: Game | str | Path | None, network: str | Path | None) -> None:
        self.dir, self._folder, self._game, self._network = path, RunFolder(path), game, network

    def __repr__(self) -> str:
        return f"<Run {self.dir}>"

    def agent(self, **options: Any) -> Agent:
        """The newest checkpoint, as a player. The options are those of `azero.load`."""
        return load(self.dir, **{"game": self._game, "network": self._network, **options})

    def ratings(self) -> np.recarray:
        """The Elo curve, oldest first, with the fields checkpoint, minutes, games, elo and margin.

        In a puzzle the last two are the mean score, and the share solved.
        """
        state = self._folder.newest_state()[0]
        ladder = Ladder.of(self._folder, state)
        if any(row[1] == ALONE for row in ladder.results):
            ladder = PuzzleLadder.of(self._folder, state)
        fields = [
            ("checkpoint", "U7"),
            ("minutes", float),
            ("games", int),
            *((name, float) for name in ladder.CURVE[1]),
        ]
        return np.array(ladder.curve(), fields).view(np.recarray)

    def samples(self, count: int, seed: int | None = None) -> Batch:
        """Positions drawn from the stored self-play games, as the learner gets them.

        `planes` is float32 (count, planes, rows, cols), as `agent.planes` gives it.
        """
        if count < 1:
            raise UserError(f"count must be at least 1, not {count}")
        newest, stored = checkpoints.read(checkpoints.find(self.dir)), self._folder.describe()[1]
        game = newest.matching_game(self._game)
        parts = stored_games(self._folder, game)
        if not any(part.rows for part in parts):
            raise UserError(f"{self.dir} holds no self-play games")
        settings = ReplaySettings(
            10**9, 10**9, outcome_weight=stored["replay.outcome_weight"], lam=stored["replay.lam"]
        )
        replay = Replay(new_encoder(game, *newest.net.inputs), settings)
        replay.add(concatenate(parts))
        batch = replay.sample(count, np.random.default_rng(seed))
        return batch._replace(planes=as_floats(batch.planes))


def open_run(
    path: str | Path, *, game: Game | str | Path | None = None, network: str | Path | None = None
) -> Run:
    """A run holds no code, so your own game and network must be named, as for `azero.load`."""
    if not (folder := RunFolder(path)).exists:
        raise UserError(f"{path} is not a run folder")
    return Run(folder.path, game, network)


def train(
    game: str | Game = "go9", settings: Mapping[str, Any] | None = None, *, progress: bool = True
) -> Run:
    """Do what `azero selfplay` does. `settings` has the command line's keys, such as {"run.minutes": 5}.

    The same call again resumes. An interrupt saves the run, and is then raised. Raises UserError.
    """
    from azero.runs import run

    overrides = {key: _as_typed(value) for key, value in flatten(settings or {}).items()}
    if "game" in overrides or (isinstance(game, Game) and any(key.startswith("game.") for key in overrides)):
        raise UserError("the first argument is the game; game.* settings go only with a game's name")
    if isinstance(game, str):
        overrides |= {"game.path": game} if game.endswith(".py") else {"game": game}
    elif game.source is None and not _is_built_in(game):
        raise UserError(f"workers cannot be sent {game.label}: put it in a file, and use games.load(FILE)")
    else:
        overrides["game"] = game.name if game.source is None else "file"
    method = methods.of_self_play(overrides)
    chosen = configuration.settings_of(configuration.compose(method.command, method.settings, overrides))
    made = chosen.game.make() if isinstance(game, str) else game
    state = run.prepare(chosen, configuration.given_names(overrides), made)
    with Display() as display:
        run.train(state, display.show if progress else lambda *shown: None)
    return Run(state.folder.path, made, chosen.net.path)


def _as_typed(value: Any) -> str:
    """A value as the command line would have it."""
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _is_built_in(game: Game) -> bool:
    try:
        return games.make(game.name, **game.options) is game
    except UserError:
        return False

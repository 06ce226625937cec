"""A trained network as a player."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from azero import hardware, methods
from azero.alphazero.method import Method
from azero.network import checkpoint as checkpoints
from azero.network.checkpoint import Checkpoint
from azero.network.encoding import as_floats, new_encoder, planes_of
from azero.network.inference import Inference
from azero.network.settings import PlayingSettings
from azero.plugins import read_source
from azero.search.mcts.outlook import ownership_of
from azero.search.mcts.overlap import OverlappedMCTS
from azero.search.mcts.search import MCTS
from azero.search.mcts.searcher import Searcher
from azero.search.opinions import opinions
from azero.search.player import Analysis, Budget, Player, check_decision
from azero.search.settings import SearchSettings
from games import Game, Position, UserError

if TYPE_CHECKING:
    from torch import nn

ALL_SYMMETRIES = 8
NEAR_SIZE = 2  # rows more or fewer than a network was trained on, which are not worth a warning
LEAVES_IN_FLIGHT = {"cpu": 16, "cuda": 64}
MOST_ROLLOUT_THREADS = 3  # by default; one thread owns the tree, and cannot feed more


_say_once = cache(logging.getLogger(__name__).warning)


def _distance(checkpoint: Checkpoint, game: Game) -> tuple[int, int]:
    """How far the board is from those that the network learned; and a specialist comes first."""
    return min(abs(game.rows - size) for size in checkpoint.sizes), len(checkpoint.sizes)


def new_search(
    method: Method,
    game: Game,
    inputs: tuple[int, bool, bool],
    network: Inference,
    search: SearchSettings,
    rule: str | None,
) -> MCTS:
    """Without a score head, the result is all that counts. In a puzzle it is the score that counts most."""
    if game.players == 1:  # so a proof of the result settles nothing
        search = replace(search, score_weight=1 - search.score_weight, proofs=False)
    search = search if network.shape.score else replace(search, score_weight=0.0)
    return methods.searching(method, search.name).search(
        game, new_encoder(game, *inputs), network, search, rule
    )


class Agent(Player):
    """Searches with a network. A budget of 0 simulations plays the network's first choice.

    The tree is kept from one call to the next, when the new position follows from the old one. An
    agent serves one thread at a time.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        game: Game,
        *,
        name: str = "azero",
        search: SearchSettings | None = None,
        device: str = "cpu",
        threads: int = 1,
        seed: int | None = None,
        network_source: str | None = None,
        inference: str = "auto",
        method: Method | None = None,
    ) -> None:
        """`inference` is as `net.inference`. A `method` replaces the one that the checkpoint names."""
        self.checkpoint, self.name, self.seed = checkpoint, name, seed
        self.method, self._search = method or methods.named(checkpoint.method), search or SearchSettings()
        # A CPU's threads do best with a batch each. Where the search cannot feed them so, they share one.
        self._lanes = threads if device == "cpu" and self.method.overlaps(self._search) else 1
        self._new_inference = partial(
            self.method.inference,
            device=device,
            threads=threads // self._lanes,
            precision=inference,
            source=network_source,
        )
        self._others: dict[str, Checkpoint] = {}
        self._take_up(game)

    def _take_up(self, game: Game) -> None:
        if self._others:
            self.name = min(self._others, key=lambda name: _distance(self._others[name], game))
            self.checkpoint = self._others[self.name]
        self.game, self.inference = game, self._new_inference(self.checkpoint.shape(game))
        self.inference.load(self.checkpoint.fitted(game))
        self.configure(self._search)
        if _distance(self.checkpoint, game)[0] > NEAR_SIZE + (len(self.checkpoint.sizes) > 1):
            learned = " and ".join(f"{game.name}{size}" for size in self.checkpoint.sizes)
            _say_once(f"This network learned {learned}, and is weaker at {game.label}.")

    def choose_among(self, networks: dict[str, Checkpoint]) -> None:
        """On each new size of board, take up whichever of these was trained nearest to it."""
        self._others = networks

    def switch_to(self, game: Game) -> None:
        """Play on another size of board from now on, if the network can. Raises UserError."""
        if (game.label, game.actions) != (self.game.label, self.game.actions):
            if game.label == self.game.label or not self.checkpoint.suits(game):
                raise UserError(f"{self.name} plays {self.game.label}, not {game.label}")
            budget = self.budget
            self._take_up(game)
            self.budget = budget

    def configure(self, search: SearchSettings) -> None:
        """Search in another way from now on, with its simulations as the default budget. The tree is lost."""
        inference, rule = self.inference, read_source("search.path", search.path)
        if search.rollout_threads is None and self.seed is None:  # threads would make a seed unrepeatable
            spare = hardware.cores() - inference.threads
            search = replace(search, rollout_threads=max(0, min(spare, MOST_ROLLOUT_THREADS)))
        self._mcts = new_search(self.method, self.game, self.checkpoint.net.inputs, inference, search, rule)
        if self._lanes > 1 and self.method.overlaps(search):
            parts = self.game, self._mcts.encoder, inference, self._mcts.settings, rule
            self._mcts = OverlappedMCTS(*parts, threads=self._lanes)
        self._searcher = Searcher(self._mcts, self.seed, LEAVES_IN_FLIGHT[inference.device])
        self._search, self.budget = search, Budget(search.simulations)

    @property
    def evaluations(self) -> int:
        """How many positions the network has been run on since the search was configured."""
        return self._mcts.evaluations

    def planes(self, positions: Sequence[Position]) -> np.ndarray:
        """What `module()` and an exported graph take: float32 (positions, planes, rows, cols) in [0, 1]."""
        self._check(positions)
        return as_floats(planes_of(self._mcts.encoder, positions)[:, 0])

    def module(self) -> "nn.Module":
        """A new torch module with the network's weights, on the CPU and in evaluation mode."""
        fitted = self.checkpoint.fitted(self.game)
        return self.method.module(fitted, fitted.shape(self.game), self.inference.source)

    def evaluate(self, positions: Sequence[Position], symmetries: int = 1) -> list[Analysis]:
        """The raw network's policy, value, score and ownership, averaged over up to that many symmetries.

        A finished position is allowed, for its ownership; its policy is empty.
        """
        self._check(positions)
        network = partial(self._mcts.ask, self.inference)
        chunks = (positions[start : start + 256] for start in range(0, len(positions), 256))
        return [each for chunk in chunks for each in opinions(self._mcts.encoder, network, chunk, symmetries)]

    def think(
        self, position: Position, budget: Budget | None = None, every: float = 0.1
    ) -> Iterator[Analysis]:
        """Search while you read: yields the analysis so far `every` so many seconds, and at the end."""
        check_decision(position)
        budget = self.or_default(budget)
        if budget.simulations == 0:
            yield from self.evaluate([position], ALL_SYMMETRIES)
            return
        self._check([position])
        due = time.monotonic() + every
        for _ in self._searcher.run([position], budget):
            if time.monotonic() >= due:
                yield self._analysis(position)
                due = time.monotonic() + every
        yield self._analysis(position)

    def _analysis(self, position: Position) -> Analysis:
        """Whatever the search cannot tell of the score and the ownership is the raw network's."""
        analysis, shape = self._searcher.analysis(0), self.inference.shape
        if shape.ownership and self._mcts.follows_rules and self._mcts.network is self.inference:
            analysis = replace(analysis, ownership=ownership_of(self._mcts, 0))
        if (shape.score and analysis.score is None) or (shape.ownership and analysis.ownership is None):
            (raw,) = self.evaluate([position])
            ownership = raw.ownership if analysis.ownership is None else analysis.ownership
            return replace(analysis, score=analysis.score or raw.score, ownership=ownership)
        return analysis

    def search(self, position: Position, budget: Budget) -> Analysis:
        return next(self.think(position, budget, every=float("inf")))

    def search_many(self, positions: Sequence[Position], budget: Budget) -> list[Analysis]:
        """Several positions share the network's batches. Their analyses have no candidates or ownership."""
        if len(positions) < 2:
            return super().search_many(positions, budget)
        if budget.simulations == 0:
            return self.evaluate(positions, ALL_SYMMETRIES)
        self._check(positions)
        group = max(1, min(128, 200_000 // (budget.simulations or 10_000)))  # bounds the trees' memory
        results = []
        for start in range(0, len(positions), group):
            batch = positions[start : start + group]
            for _ in self._searcher.run(batch, budget):
                pass
            results += [self._searcher.analysis(t, detail=False) for t in range(len(batch))]
        return results

    def _check(self, positions: Sequence[Position]) -> None:
        if len({position.game.label for position in positions}) > 1:
            raise UserError("the positions of one call must be of one game and size")
        if any(position.awaits_roll for position in positions):
            raise UserError("a network does not see a position before a roll: use position.rolled()")
        for position in positions[:1]:
            self.switch_to(position.game)


def load(
    source: str | Path,
    *,
    game: Game | str | Path | None = None,
    network: str | Path | None = None,
    search: SearchSettings | None = None,
    device: str = "auto",
    threads: int | None = None,
    seed: int | None = None,
    inference: str = "auto",
) -> Agent:
    """An agent from a shipped network's name, a checkpoint file, or a run folder's newest checkpoint.

    A checkpoint holds no code, so your own game needs `game=FILE` or a Game, and your own network
    needs `network=FILE`. Raises UserError.
    """
    checkpoint = checkpoints.read(checkpoints.find(source))
    if checkpoint.kind == "file" and network is None:
        raise UserError(f"{source} holds the weights of your own network: name its file with net.path=FILE")
    return Agent(
        checkpoint,
        checkpoint.matching_game(game),
        name=str(source),
        search=search,
        device=hardware.choose_device(device),
        threads=threads or 1,
        seed=seed,
        network_source=read_source("net.path", network) if checkpoint.kind == "file" else None,
        inference=PlayingSettings(inference=inference).inference,
    )

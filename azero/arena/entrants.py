"""Players as the command line names them, such as `uct:10000`, `raw:go9` or `checkpoints/go9@800`."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from azero.arena.gtp import GtpEngine, check_game
from azero.arena.levels import at_level
from azero.arena.tournament import Entrant
from azero.network import checkpoint
from azero.network.settings import PlayingSettings
from azero.search.alphabeta import AlphaBeta
from azero.search.flat_monte_carlo import POLICIES, Random, Rollout
from azero.search.player import Budget, Player
from azero.search.playouts import playout_weights
from azero.search.settings import SearchSettings
from azero.search.uct import UCT
from games import Game
from games.errors import UserError
from games.paths import user_path

if TYPE_CHECKING:
    from azero.arena.agent import Agent


def _switch(text: str) -> bool:
    return bool(("false", "true").index(text.lower()))


_BUDGET: dict[str, Callable[[str], Any]] = {"simulations": int, "depth": int, "seconds": float}
# For each kind of player: how its options are read. A bare number sets the first.
OPTIONS: dict[str, dict[str, Callable[[str], Any]]] = {
    "random": {},
    "uct": {**_BUDGET, "proofs": _switch, "exploration": float, "rollouts": str},
    "rollout": {**_BUDGET, "policy": str},
    "alphabeta": {"depth": int, **_BUDGET, "value": str},
    "network": {**_BUDGET, "search": str, "lam": float, "level": int, "net": str},
    "raw": {"net": str},
    "gtp": {"seconds": float},
}


@dataclass(frozen=True)
class Spec:
    """A player, parsed."""

    text: str
    kind: str  # a key of OPTIONS
    target: str = ""  # a network's source, or an engine's command
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def network(self) -> str | None:
        """The source of the network that this player uses, if it uses one."""
        if self.kind in ("network", "raw"):
            return self.target
        policy = self.options.get("policy")
        return self.options.get("value", None if policy in POLICIES else policy)


def parse(text: str) -> Spec:
    """Raises UserError. Whatever is not a built-in player is taken for a network."""
    if match := re.fullmatch(r"(random|uct|rollout|alphabeta)(?:[:@](.*))?", text.strip()):
        kind, target, options = match[1], "", match[2] or ""
    elif match := re.fullmatch(r"gtp(?:@([^:]*))?:(.*)", text.strip(), re.DOTALL):
        kind, target, options = "gtp", match[2].strip(), match[1] or ""
    else:
        kind, target, options = "raw" if text.startswith("raw:") else "network", text.removeprefix("raw:"), ""
        if "@" in target and not user_path(target).exists():
            target, _, options = target.rpartition("@")
        if not target:
            raise UserError(f"{text!r} names no player; see azero evaluate --help")
    known, values = {**OPTIONS[kind], "name": str}, {}
    for option in filter(None, map(str.strip, re.split("[,@]", options))):
        key, _, value = option.partition("=") if "=" in option else (next(iter(known)), "", option)
        if key not in known or (known[key] is str and "=" not in option):
            raise UserError(f"{text}: {option!r} does not apply; the options are {', '.join(known)}")
        if key in values:
            raise UserError(f"{text}: {key} is given twice (write a number without commas)")
        try:
            values[key] = known[key](value)
        except ValueError:
            raise UserError(f"{text}: {key} cannot be {value!r}") from None
    return Spec(text, kind, target, values)


@dataclass(frozen=True)
class PlayerFactory:
    """Makes a tournament's players, from the settings that they all share."""

    game: Game
    search: SearchSettings
    device: str = "auto"
    timeout: float = 60.0  # for an outside engine's answer, in seconds
    net: PlayingSettings = field(default_factory=PlayingSettings)

    def _network(self, source: str, seed: int, net: str | None = None, **changes: Any) -> "Agent":
        from azero.arena.agent import load  # ONNX is slow to load

        how: dict[str, Any] = {"device": self.device, "inference": self.net.inference, "seed": seed}
        return load(
            source,
            game=self.game,
            network=net or self.net.path,
            search=replace(self.search, **changes),
            **how,
        )

    def make(self, spec: Spec, seed: int) -> Player:
        options = {key: value for key, value in spec.options.items() if key != "name"}
        if spec.kind == "random":
            return Random(seed)
        if spec.kind == "uct":
            options["weights"] = playout_weights(self.game, options.pop("rollouts", "uniform"))
            return UCT(seed=seed, **options)
        if spec.kind == "gtp":
            check_game(self.game)
            return GtpEngine(spec.target, self.timeout, **options)
        if spec.kind == "rollout":
            if spec.network:
                options["policy"] = self._network(spec.network, seed, simulations=0)
            return Rollout(seed=seed, **options)
        if spec.kind == "alphabeta":
            if options.pop("value", None):
                judge = self._network(spec.options["value"], seed)
                options["evaluate"] = lambda positions: [each.value for each in judge.evaluate(positions)]
            return AlphaBeta(seed=seed, **options)
        name = options.pop("search", "apv" if "lam" in options else self.search.name)
        lam = options.pop("lam", self.search.lam)
        player = self._network(spec.target, seed, options.pop("net", None), name=name, lam=lam)
        if "level" in options:
            if len(options) > 1:
                raise UserError("a level has a budget of its own")
            return at_level(player, options["level"], seed)
        if spec.kind == "raw":
            player.budget = Budget(simulations=0)
        elif options:
            player.budget = Budget(**options)
        return player

    def entrant(self, spec: Spec, check: bool = True) -> Entrant:
        """With `check`, the player is made once now, so that a mistake shows before any game is played."""
        if spec.network:  # a run that is still training must not change its player half-way
            found = str(checkpoint.find(spec.network))
            key = next((key for key in ("value", "policy") if key in spec.options), None)
            spec = replace(spec, options={**spec.options, key: found}) if key else replace(spec, target=found)
        name = spec.text
        if check:
            try:
                player = self.make(spec, 0)
            except UserError as error:
                raise UserError(str(error) if spec.kind == "gtp" else f"{spec.text}: {error}") from error
            name = player.name if spec.kind == "gtp" else name
            player.close()
        return Entrant(
            name=spec.options.get("name") or name,
            make=lambda seed: self.make(spec, seed),
            spec=spec.text,
            batches=spec.network is not None,
            outside=spec.kind == "gtp",
        )


def distinct(entrants: Sequence[Entrant]) -> list[Entrant]:
    """The same players, numbered where they share a name."""
    counts, seen = Counter(entrant.name for entrant in entrants), Counter[str]()
    named = []
    for entrant in entrants:
        seen[entrant.name] += 1
        shared = counts[entrant.name] > 1
        named.append(replace(entrant, name=f"{entrant.name} #{seen[entrant.name]}") if shared else entrant)
    return named

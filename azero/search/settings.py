"""Settings of the tree search."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from azero.validation import check_choice, check_ranges

MAX_SIMULATIONS = 10_000_000
# Each search, with the settings that not every search reads.
SEARCHES = {
    "puct": ("noise", "value_bonus"),
    "gumbel": ("candidates", "value_scale"),
    "apv": ("noise", "value_bonus", "lam", "virtual_loss", "expand_after", "rollouts", "rollout_threads"),
}


@dataclass
class SearchSettings:
    """The defaults are tuned for play. Self-play starts from `untuned`, and each recipe has its own."""

    name: str = "puct"  # AlphaZero's (puct), sequential halving at the root (gumbel), or with rollouts (apv)
    simulations: int = 400
    c_puct: float = 0.8
    first_play: float | None = 0.15  # an unvisited move starts this far under its parent; None starts it at 0
    score_weight: float = 0.2  # the score's share of the utility, where the network predicts one
    proofs: bool = True  # back up wins, draws and losses as proven
    policy: bool = True  # off, the priors are uniform
    prior_temperature: float = 1.9  # divides the policy's logits
    value_bonus: float = 6.0  # the move played has the highest N × exp(this × Q); at 0, the most visits
    path: str | None = None  # a Python file with your own select(Q, P, N)
    noise: float = 0.25  # in self-play: Dirichlet noise's share of the root's priors
    candidates: int = 8  # how many moves are sampled at the root
    value_scale: float = 0.5  # the scale in σ(q)
    lam: float = 0.5  # the rollouts' share of a value; the rest is the network's
    virtual_loss: int = 1  # the lost rollouts that a simulation in flight counts as
    expand_after: int = 1  # the visits that a leaf needs before search goes below it
    rollouts: str = "learned"  # by the learned policy where there is one, or uniform
    rollout_threads: int | None = None  # besides the search's own; default the spare cores, or 0 if seeded

    def __post_init__(self) -> None:
        check_choice("search", self.name, SEARCHES)
        check_choice("search.rollouts", self.rollouts, ("learned", "uniform"))
        check_ranges(
            self,
            "search.",
            simulations=(0, MAX_SIMULATIONS),
            c_puct=(0, 100),
            first_play=(0, 2),
            score_weight=(0, 1),
            candidates=(2, 65_536),
            value_scale=(0, 100),
            noise=(0, 1),
            prior_temperature=(0.01, 1e6),
            value_bonus=(0, 100),
            lam=(0, 1),
            virtual_loss=(1, 1000),
            expand_after=(1, MAX_SIMULATIONS),
            rollout_threads=(0, 256),
        )

    def ignored(self, others: Collection[str] = (), exploring: bool = False) -> dict[str, str]:
        """The settings that have no effect, each with the reason, where `others` may search as well."""
        read = {setting for name in (self.name, *others) for setting in SEARCHES.get(name, ())}
        unread = {setting for own in SEARCHES.values() for setting in own} - read
        reasons = dict.fromkeys(unread, f"with search={self.name}")
        if not exploring:
            reasons["noise"] = "outside self-play"
        if not self.policy:
            reasons["prior_temperature"] = "with search.policy=false"
        if self.path is not None:
            reasons["c_puct"] = "with search.path"
        return {f"search.{setting}": reason for setting, reason in reasons.items()}


def untuned(name: str, **changes: Any) -> SearchSettings:
    """A search that takes the network's priors as they are, and plays the most visited move."""
    return SearchSettings(name, **{"c_puct": 1.1, "prior_temperature": 1.0, "value_bonus": 0.0, **changes})

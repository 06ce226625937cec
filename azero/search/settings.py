"""Settings of the PUCT tree."""

from dataclasses import dataclass

from azero.validation import check_choice, check_ranges

MAX_SIMULATIONS = 10_000_000


@dataclass
class SearchSettings:
    """The defaults are for play. Each training recipe has its own, in configs/recipe."""

    name: str = "puct"  # the root: AlphaZero's (puct) or sequential halving (gumbel)
    simulations: int = 400
    c_puct: float = 1.1
    first_play: float | None = 0.15  # an unvisited move starts this far under its parent; None starts it at 0
    score_weight: float = 0.2  # the score's share of the utility, where the network predicts one
    proofs: bool = True  # back up wins, draws and losses as proven
    candidates: int = 8  # gumbel: how many moves are sampled
    value_scale: float = 0.5  # gumbel: the scale in σ(q)
    noise: float = 0.25  # puct, in self-play: Dirichlet noise's share of the root priors
    concentration: float = 10.83  # puct: that noise's α, summed over the legal moves

    def __post_init__(self) -> None:
        check_choice("search", self.name, ("puct", "gumbel"))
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
            concentration=(0.01, 10_000),
        )

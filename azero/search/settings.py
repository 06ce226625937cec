"""Settings of the PUCT tree."""

from dataclasses import dataclass

from azero.validation import check_choice, check_ranges

MAX_SIMULATIONS = 10_000_000


@dataclass
class SearchSettings:
    """The defaults are for play. Each training recipe has its own, in configs/recipe."""

    name: str = "puct"  # AlphaZero's (puct), sequential halving at the root (gumbel), or AlphaGo's (apv)
    simulations: int = 400
    c_puct: float = 1.1
    first_play: float | None = 0.15  # an unvisited move starts this far under its parent; None starts it at 0
    score_weight: float = 0.2  # the score's share of the utility, where the network predicts one
    proofs: bool = True  # back up wins, draws and losses as proven
    candidates: int = 8  # gumbel: how many moves are sampled
    value_scale: float = 0.5  # gumbel: the scale in σ(q)
    noise: float = 0.25  # puct and apv, in self-play: Dirichlet noise's share of the root priors
    concentration: float = 10.83  # that noise's α, summed over the legal moves
    policy: bool = True  # off, the priors are uniform
    prior_temperature: float = 1.0  # divides the policy's logits
    lam: float = 0.5  # apv: the rollouts' share of a value; the rest is the network's
    virtual_loss: int = 1  # apv: the lost rollouts that a simulation in flight counts as
    expand_after: int = 1  # apv: the visits that a leaf needs before search goes below it
    rollouts: str = "learned"  # apv: by the learned policy where there is one, or uniform
    rollout_threads: int | None = None  # apv: besides the search's own; default the spare cores, 0 if seeded

    def __post_init__(self) -> None:
        check_choice("search", self.name, ("puct", "gumbel", "apv"))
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
            concentration=(0.01, 10_000),
            prior_temperature=(0.01, 1e6),
            lam=(0, 1),
            virtual_loss=(1, 1000),
            expand_after=(1, MAX_SIMULATIONS),
            rollout_threads=(0, 256),
        )

"""What the experiments have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from azero.planning.models import Environment, Model
from azero.planning.plots import Curves
from azero.planning.problems import load
from azero.validation import check_counts
from games.errors import UserError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


MAX_RUNS = 1_000_000


@dataclass(frozen=True)
class Report:
    figure: "Figure"
    findings: dict[str, dict[str, float | None]]  # the headline figures: by measure, then by contender
    curves: dict[str, Curves]  # all that was plotted, by panel

    def numbers(self) -> dict[str, Any]:
        """Everything but the figure, ready for JSON."""
        panels = {
            panel: {
                "x_label": curves.x_label,
                "y_label": curves.y_label,
                "x": curves.x.tolist(),
                "means": {name: mean.tolist() for name, mean in curves.means.items()},
            }
            for panel, curves in self.curves.items()
        }
        return {"findings": self.findings, "curves": panels}


@dataclass
class Experiment(ABC):
    runs: int  # to average over

    def __post_init__(self) -> None:
        check_counts(1, MAX_RUNS, runs=self.runs)
        for setting in fields(self):
            if isinstance(values := getattr(self, setting.name), list):
                if not values or not all(isinstance(value, int) for value in values):
                    raise UserError(f"{setting.name} must be a list of one or more whole numbers")
                setattr(self, setting.name, list(dict.fromkeys(values)))

    @abstractmethod
    def run(self, seed: int) -> Report:
        """Run the experiment. Raises UserError for a setting that is out of range."""


@dataclass
class OnProblem(Experiment):
    problem: str  # as `load` takes it
    gamma: float | None  # None keeps the problem's own
    step_limit: int | None  # an episode's; None keeps the problem's own

    def limited[P: Environment](self, problem: P) -> P:
        check_counts(step_limit=self.step_limit)
        problem.step_limit = min(problem.step_limit, self.step_limit or problem.step_limit)
        return problem

    def environment(self) -> Environment:
        return self.limited(load(self.problem, self.gamma))

    def model(self) -> Model:
        if not isinstance(model := self.environment(), Model):
            raise UserError(f"this experiment needs a model, and {self.problem} does not publish one")
        return model


def at_point(curves: Curves, index: int) -> dict[str, float | None]:
    """Each curve's mean at one point."""
    return {name: float(mean[index]) for name, mean in curves.means.items()}

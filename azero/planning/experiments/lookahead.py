"""Experiments in decision-time planning. A run is one episode."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from azero.figures import blank_figure, new_figure
from azero.planning.agents import Agent
from azero.planning.decision import FixedPolicy, HeuristicSearch, Rollout
from azero.planning.dynamic import Solution, value_iteration
from azero.planning.experiments.base import OnProblem, Report, at_point
from azero.planning.mcts import MCTS
from azero.planning.models import Environment, Model
from azero.planning.plots import Curves
from azero.planning.tree_plot import PHASES, draw_phases
from azero.planning.trials import run
from azero.validation import check_counts, check_sizes

BASE_EPISODES = 300
MAX_DRAWN_SIMULATIONS = 100
DRAWN_RANK = 0.97  # the drawn tree starts from a state that is worth more than this share of the others


@dataclass
class ByBudget(OnProblem):
    def score(self, agent: Agent, model: Model, seed: list[int]) -> float:
        return float(run(agent, model, episodes=1, seed=seed).discounted_returns[0])

    def sweep(
        self,
        planners: Mapping[str, Callable[[int], Agent]],
        model: Model,
        unit: str,
        budgets: list[int],
        seed: int,
    ) -> Curves:
        """The return of each planner at each budget."""
        curves = Curves(unit, "return", np.array(sorted(budgets)))
        for name, planner in planners.items():
            agents = [planner(budget) for budget in sorted(budgets)]
            scores = [[self.score(agent, model, [seed, i]) for agent in agents] for i in range(self.runs)]
            curves.runs[name] = np.array(scores)
        return curves


def _report(figure: Any, axes: Any, curves: Curves, levels: dict[str, float], scale: str = "log") -> Report:
    curves.draw_points(axes, scale, levels)
    findings = {
        f"return at {curves.x_label} = {budget:,}": at_point(curves, i) for i, budget in enumerate(curves.x)
    }
    return Report(figure, {**findings, "for comparison": {**levels}}, {"returns": curves})


@dataclass
class _Audit(Agent):
    """Adds up what an agent's moves lose against the best ones, over one episode.

    The optimal value less this loss has the mean of the agent's return, with far less noise.
    """

    agent: Agent
    exact: Solution

    def begin(self, problem: Environment, rng: np.random.Generator) -> None:
        self.agent.begin(problem, rng)
        self.loss, self.discount, self.gamma = 0.0, 1.0, problem.gamma

    def act(self, state: int) -> int:
        action = self.agent.act(state)
        self.loss += self.discount * (self.exact.values[state] - self.exact.q[state, action])
        self.discount *= self.gamma
        return action


@dataclass
class SearchDepth(OnProblem):
    """Heuristic search: the deeper it looks, the less the errors of its heuristic matter."""

    depths: list[int]
    noise: float

    def run(self, seed: int) -> Report:
        check_sizes(noise=self.noise)
        model = self.model()
        exact, depths = value_iteration(model), sorted(self.depths)
        scores, examined = np.empty((2, self.runs, len(depths)))
        for i in range(self.runs):
            heuristic = np.random.default_rng([seed, i]).normal(exact.values, self.noise)
            for j, depth in enumerate(depths):
                agent = HeuristicSearch(depth=depth, values=heuristic)
                audit = _Audit(agent, exact)
                steps = run(audit, model, episodes=1, seed=[seed, i]).lengths[0]
                scores[i, j], examined[i, j] = exact.start_value - audit.loss, agent.examined / steps
        figure, (left, right) = new_figure(2, width=9.0)
        returns = Curves("depth", "return", np.array(depths), {"heuristic search": scores})
        work = Curves("depth", "states examined per move", np.array(depths), {"heuristic search": examined})
        work.draw(right, marker="o")
        right.set(yscale="log", xticks=depths)
        report = _report(figure, left, returns, {"optimal": exact.start_value}, "linear")
        report.curves["work"] = work
        return report


@dataclass
class Rollouts(ByBudget):
    """Rollout: averaging a poor policy's returns gives a much better policy."""

    rollouts: list[int]
    depth: int | None

    def run(self, seed: int) -> Report:
        model = self.model()
        planners = {"rollout": lambda n: Rollout(rollouts=n)}
        if self.depth is not None:
            planners[f"rollout, cut off at {self.depth} steps"] = lambda n: Rollout(
                rollouts=n, depth=self.depth
            )
        base = run(FixedPolicy(), model, BASE_EPISODES, seed=seed)
        levels = {
            "optimal": value_iteration(model).start_value,
            "base policy (random)": float(base.discounted_returns.mean()),
        }
        curves = self.sweep(planners, model, "rollouts per action", self.rollouts, seed)
        return _report(*new_figure(), curves, levels)


@dataclass
class TreeSearch(ByBudget):
    """Monte Carlo tree search under two tree policies, and one of its simulations, phase by phase."""

    simulations: list[int]
    exploration: float
    epsilon: float
    depth: int | None
    drawn_selection: str
    drawn_simulation: int

    def planner(self, selection: str, simulations: int) -> MCTS:
        settings: dict[str, Any] = {
            "exploration": self.exploration,
            "epsilon": self.epsilon,
            "depth": self.depth,
        }
        return MCTS(simulations=simulations, selection=selection, **settings)

    def run(self, seed: int) -> Report:
        check_counts(2, MAX_DRAWN_SIMULATIONS, drawn_simulation=self.drawn_simulation)
        model = self.model()
        exact = value_iteration(model)
        root = int(np.argsort(exact.values)[int(DRAWN_RANK * model.states)])
        # With one seed, the longer search repeats the shorter and then goes on.
        before, after = (
            self.planner(self.drawn_selection, self.drawn_simulation - back).on(model, seed).tree(root)
            for back in (1, 0)
        )
        planners = {
            "UCB": lambda n: self.planner("ucb", n),
            "epsilon-greedy": lambda n: self.planner("epsilon", n),
        }
        curves = self.sweep(planners, model, "simulations", self.simulations, seed)
        figure = blank_figure(10.0, 6.4)
        panels = figure.subplot_mosaic([list(PHASES), [".", "curves", "curves", "."]])
        draw_phases([panels[phase] for phase in PHASES], before, after, model.action_names)
        return _report(figure, panels["curves"], curves, {"optimal": exact.start_value})

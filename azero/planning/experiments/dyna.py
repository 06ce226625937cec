"""Experiments in which agents learn from real steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from azero.figures import blank_figure, new_figure
from azero.planning.agents import DoubleQ, DynaQ, DynaQPlus, PrioritizedSweeping, QLearning
from azero.planning.experiments.base import OnProblem, Report, at_point
from azero.planning.maze import Maze
from azero.planning.models import Environment
from azero.planning.plots import Curves, draw_grid, draw_maze
from azero.planning.trials import Trial, compare
from azero.validation import check_counts, check_sizes
from games.errors import UserError

NEAR = 1.75  # mean steps per episode within this factor of the shortest path count as near it
MAX_MAPS = 4


@dataclass
class Learning(OnProblem):
    alpha: float
    epsilon: float
    stochastic: bool  # the kind of model that is learned

    def shared(self) -> dict[str, Any]:
        """The settings of every agent that learns a model."""
        return {"alpha": self.alpha, "epsilon": self.epsilon, "stochastic": self.stochastic}


@dataclass
class ByEpisode(Learning):
    episodes: int

    def race(self, agents: Mapping[str, QLearning], seed: int, maps: bool) -> Report:
        """Learning curves: steps per episode in a maze, and rewards elsewhere."""
        problem = self.environment()
        measure = "lengths" if isinstance(problem, Maze) else "returns"
        curves = compare(agents, problem, self.runs, self.episodes, measure=measure, seed=seed)
        findings = {f"{curves.y_label}, at the end": at_point(curves, -1)}
        if not isinstance(problem, Maze):
            return Report(curves.plot(), findings, {"learning": curves})
        shortest = problem.steps_to_goal()
        findings[f"episodes until within {NEAR} times the shortest path"] = {
            name: int(near.argmax()) + 1 if (near := mean <= NEAR * shortest).any() else None
            for name, mean in curves.means.items()
        }
        if maps:
            figure = blank_figure(9.0, 5.6)
            panels = figure.subplot_mosaic([["curves"] * len(agents), list(agents)], height_ratios=[3, 2])
            axes = panels["curves"]
            for name, agent in agents.items():  # each agent is as its last run left it
                image = draw_maze(panels[name], problem, agent.q, int(curves.runs[name][-1].sum()))
                panels[name].set_title(name)
            figure.colorbar(image, ax=panels[name], label="value", shrink=0.8)
        else:
            figure, axes = new_figure()
        # The first episode is a random walk for every agent, so it is left out.
        curves.draw(axes, first=min(1, self.episodes - 1), levels={"shortest path": shortest})
        return Report(figure, findings, {"learning": curves})


@dataclass
class DynaMaze(ByEpisode):
    """Figure 8.2: planning makes each real step go further."""

    planning_steps: list[int]

    def run(self, seed: int) -> Report:
        agents = {
            f"{n} planning steps": DynaQ(planning_steps=n, **self.shared()) for n in self.planning_steps
        }
        return self.race(agents, seed, maps=False)


@dataclass
class DoubleAgainstDyna(ByEpisode):
    """Q-learning and Double Q-learning against Dyna-Q, with their value maps and policies."""

    planning_steps: int

    def run(self, seed: int) -> Report:
        agents = {
            "Q-learning": QLearning(alpha=self.alpha, epsilon=self.epsilon),
            "Double Q": DoubleQ(alpha=self.alpha, epsilon=self.epsilon),
            "Dyna-Q": DynaQ(planning_steps=self.planning_steps, **self.shared()),
        }
        return self.race(agents, seed, maps=True)


@dataclass
class ChangingMaze(Learning):
    """Figures 8.4 and 8.5: when the world changes, the model is wrong."""

    steps: int
    planning_steps: int
    kappa: float

    def run(self, seed: int) -> Report:
        problem, settings = self.environment(), {"planning_steps": self.planning_steps, **self.shared()}
        agents = {"Dyna-Q": DynaQ(**settings), "Dyna-Q+": DynaQPlus(kappa=self.kappa, **settings)}
        curves = compare(agents, problem, self.runs, steps=self.steps, seed=seed)
        figure = curves.plot()
        _mark_changes(figure.axes[0], problem, self.steps)
        last = max(1, self.steps // 6)
        pace: dict[str, float | None] = {
            name: float(np.diff(mean, prepend=0)[-last:].sum()) for name, mean in curves.means.items()
        }
        findings = {"cumulative reward": at_point(curves, -1), f"reward in the last {last:,} steps": pace}
        return Report(figure, findings, {"learning": curves})


def _mark_changes(axes: Any, problem: Environment, steps: int) -> None:
    """A line at each change of a maze, and the first few drawings above the curves."""
    if not isinstance(problem, Maze):
        return
    drawings = {step: grid for step, grid in problem.drawings.items() if step < steps}
    for step in list(drawings)[1:]:
        axes.axvline(step, color="0.7", linewidth=1)
    for i, (step, grid) in enumerate(list(drawings.items())[:MAX_MAPS]):
        inset = axes.inset_axes([0.24 * i, 1.04, 0.22, 0.3])
        draw_grid(inset, grid)
        inset.set_title(f"from step {step:,}", size=9)


@dataclass
class Prioritized(Learning):
    """Example 8.4: updates until the greedy path is nearly the shortest, in ever finer mazes."""

    sizes: int
    planning_steps: int
    theta: float
    slack: float
    max_episodes: int

    def run(self, seed: int) -> Report:
        check_counts(1, 20, sizes=self.sizes)
        check_counts(max_episodes=self.max_episodes)
        check_sizes(slack=self.slack)
        if not isinstance(maze := self.environment(), Maze):
            raise UserError(f"this experiment needs a maze, and {self.problem} is not one")
        mazes = [maze.scaled(2 ** (i // 2), 2 ** ((i + 1) // 2)) for i in reversed(range(self.sizes))][::-1]
        settings = {"planning_steps": self.planning_steps, **self.shared()}
        agents = {
            "Dyna-Q": DynaQ(**settings),
            "prioritized sweeping": PrioritizedSweeping(theta=self.theta, **settings),
        }
        curves = Curves(
            "states", "updates until the path is found", np.array([maze.states for maze in mazes])
        )
        unsolved: dict[str, float | None] = {}
        for name, agent in agents.items():
            results = np.array(
                [[self._solve(agent, maze, [seed, i]) for maze in mazes] for i in range(self.runs)]
            )
            curves.runs[name], unsolved[name] = results[..., 0], int((results[..., 1] == 0).sum())
        figure, axes = new_figure()
        axes.set_yscale("log")
        curves.draw_points(axes)
        dyna, prioritized = curves.means.values()
        ratios: dict[str, float | None] = {
            f"{n:,} states": float(ratio) for n, ratio in zip(curves.x, dyna / prioritized, strict=True)
        }
        findings = {"times fewer updates": ratios, "runs that stopped at max_episodes": unsolved}
        return Report(figure, findings, {"updates": curves})

    def _solve(self, agent: DynaQ, maze: Maze, seed: list[int]) -> tuple[int, bool]:
        """The updates made, and whether they were enough."""
        trial = Trial(agent, maze, seed)
        enough = (1 + self.slack) * maze.steps_to_goal()
        for _ in range(self.max_episodes):
            trial.advance(episodes=1)
            if maze.greedy_steps(agent.q) <= enough:
                return agent.updates, True
        return agent.updates, False

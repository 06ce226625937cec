"""Experiments in planning with a given model."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from azero.figures import finish, new_figure
from azero.planning.decision import FixedPolicy
from azero.planning.dynamic import Solution, greedy_start_value, rtdp, value_iteration
from azero.planning.experiments.base import Experiment, OnProblem, Report, at_point
from azero.planning.models import MAX_OUTCOMES, Model
from azero.planning.plots import Curves, draw_grid
from azero.planning.problems import branching_task
from azero.planning.racetrack import Racetrack
from azero.planning.sweeps import Sweeper
from azero.planning.tables import END
from azero.planning.trials import run
from azero.validation import MAX_COUNT, check_counts

POINTS = 200  # on a curve of expected against sample updates
EVALUATION_TOLERANCE = 1e-3
ORDERS = {"on-policy": "trajectory", "uniform": "uniform"}


@dataclass
class ExpectedAgainstSample(Experiment):
    """Figure 8.7: the error left in one action value, by the work spent on it."""

    branching: list[int]

    def run(self, seed: int) -> Report:
        figure, axes = new_figure()
        panels, findings = {}, {}
        for branching in self.branching:
            curves = panels[f"b = {branching:,}"] = self._errors(branching, seed)
            errors = curves.runs["sample"][0]
            axes.plot(curves.x / branching, errors, label=f"sample updates, b = {branching:,}")
            findings[f"b = {branching:,}"] = float(np.interp(branching, curves.x, errors))
        axes.plot([0, 1, 1, 2], [1, 1, 0, 0], color="0.35", linestyle="--", label="expected update")
        axes.set_xticks([0, 1, 2], ["0", "1b", "2b"])
        finish(axes, xlabel="next states looked at", ylabel="RMS error in the value")
        axes.legend(frameon=False)
        return Report(figure, {"error after b sample updates": {**findings}}, panels)

    def _errors(self, branching: int, seed: int) -> Curves:
        """Each run is one state, whose one action has `branching` outcomes of known value."""
        check_counts(1, MAX_OUTCOMES // self.runs, branching=branching)
        worth = np.random.default_rng([seed, branching]).normal(size=(self.runs, branching))
        worth -= worth.mean(axis=1, keepdims=True) + 1  # so an estimate of 0 is wrong by 1
        model = Model(self.runs, 1, np.arange(self.runs)[:, None], 0, 1 / branching, END, worth)
        sweeper = Sweeper(model, update="sample", seed=seed)
        spaced = np.concatenate(
            [np.linspace(0, 2 * branching, POINTS + 1), np.geomspace(1, branching, POINTS // 4)]
        )
        updates = np.unique(spaced.round().astype(int))
        errors = [
            np.sqrt(np.mean((sweeper.plan(more * self.runs).q + 1) ** 2))
            for more in np.diff(updates, prepend=0)
        ]
        runs = {"sample": np.array([errors]), "expected": np.array([updates < branching], float)}
        return Curves("next states looked at", "RMS error", updates, runs)


@dataclass
class TrajectorySampling(Experiment):
    """Figure 8.8: expected updates spread evenly, against those made along the policy's own episodes."""

    states: int
    branching: list[int]
    large_states: int
    large_branching: list[int]
    updates_per_state: int
    checkpoints: int
    epsilon: float

    def run(self, seed: int) -> Report:
        check_counts(states=self.states, large_states=self.large_states)
        check_counts(
            1, MAX_COUNT // max(self.states, self.large_states), updates_per_state=self.updates_per_state
        )
        check_counts(1, 10_000, checkpoints=self.checkpoints)
        figure, both = new_figure(2, width=9.0)
        panels = {}
        sizes = (self.states, self.branching), (self.large_states, self.large_branching)
        for axes, (states, factors) in zip(both, sizes, strict=True):
            for i, branching in enumerate(factors):
                curves = panels[f"{states:,} states, b = {branching}"] = self._curves(states, branching, seed)
                for (name, mean), dashes in zip(curves.means.items(), ("-", "--"), strict=True):
                    axes.plot(curves.x, mean, dashes, color=f"C{i}", label=f"b = {branching}, {name}")
            finish(axes, title=f"{states:,} states", xlabel=curves.x_label, ylabel=curves.y_label)
            axes.legend(
                frameon=False, fontsize=8, ncols=len(factors), loc="lower center", bbox_to_anchor=(0.5, 1.07)
            )
            axes.locator_params("x", nbins=4)
        findings = {f"value at the end, {panel}": at_point(curves, -1) for panel, curves in panels.items()}
        return Report(figure, findings, panels)

    def _curves(self, states: int, branching: int, seed: int) -> Curves:
        share = np.linspace(0, 1, self.checkpoints + 1) ** 2  # closer together where the curves are steep
        updates = (share * states * self.updates_per_state).astype(int)
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # kernels release the GIL
            tasks = pool.map(
                partial(self._task, states, branching, updates), ([seed, i] for i in range(self.runs))
            )
            values = np.stack(list(tasks), axis=1)
        return Curves(
            "expected updates",
            "value of the start, acting greedily",
            updates,
            dict(zip(ORDERS, values, strict=True)),
        )

    def _task(self, states: int, branching: int, updates: np.ndarray, seed: list[int]) -> np.ndarray:
        """(orders, checkpoints): the greedy policy's true value on one random task."""
        model, results = branching_task(states, branching, seed=seed), []
        for order in ORDERS.values():
            sweeper, guess = Sweeper(model, order, epsilon=self.epsilon, seed=seed), np.zeros(states)
            tables = (sweeper.plan(more).q for more in np.diff(updates, prepend=0))
            results.append([greedy_start_value(model, q, guess, EVALUATION_TOLERANCE) for q in tables])
        return np.array(results)


@dataclass
class RealTime(OnProblem):
    """Example 8.6: real-time dynamic programming against value iteration."""

    slip: float
    episodes: int
    tolerance: float
    initial: float
    test_episodes: int

    def run(self, seed: int) -> Report:
        check_counts(test_episodes=self.test_episodes)
        model = self.model()
        if isinstance(model, Racetrack) and self.slip != model.slip:
            model = self.limited(Racetrack(model.grid, self.slip, model.gamma))
        exact = value_iteration(model, self.tolerance, self.initial)
        measures = {"value iteration": [self._measure(model, exact, [seed])], "RTDP": []}
        counts = np.zeros(model.states)
        for i in range(self.runs):
            solution = rtdp(model, self.episodes, self.initial, [seed, i])
            measures["RTDP"].append(self._measure(model, solution, [seed, i]))
            counts += solution.counts / self.runs
        findings: dict[str, dict[str, float | None]] = {
            "value iteration": {"states": model.states, "sweeps": int(exact.counts[0])}
        }
        for key in measures["RTDP"][0]:
            findings[key] = {
                name: float(np.mean([row[key] for row in rows])) for name, rows in measures.items()
            }
        ranked = {"value iteration": exact.counts[None], "RTDP": np.sort(counts)[None, ::-1]}
        curves = Curves("states, most updated first", "updates", np.arange(1, model.states + 1), ranked)
        if isinstance(model, Racetrack):
            figure, (track, axes) = new_figure(2, width=8.0, width_ratios=[2, 3])
            cells, states = np.zeros((2, *model.grid.shape))
            np.add.at(cells, tuple(model.cars[:, :2].T), counts)
            np.add.at(states, tuple(model.cars[:, :2].T), 1)
            shades = np.where(cells > 0, cells / np.maximum(states, 1), np.nan)
            figure.colorbar(
                draw_grid(track, model.grid, shades, cmap="YlOrRd", norm="log"),
                label="RTDP's updates per state",
            )
        else:
            figure, axes = new_figure()
        curves.draw(axes)
        axes.set_yscale("symlog", linthresh=1)
        axes.set_ylim(bottom=0)
        return Report(figure, findings, {"updates": curves})

    def _measure(self, model: Model, solution: Solution, seed: list[int]) -> dict[str, float]:
        history = run(FixedPolicy(solution.policy), model, self.test_episodes, seed=seed)
        finished = history.lengths < model.step_limit
        return {
            "updates": solution.updates,
            "% of states updated at most 100 times": 100 * float(np.mean(solution.counts <= 100)),
            "% of states updated at most 10 times": 100 * float(np.mean(solution.counts <= 10)),
            "% of states never updated": 100 * float(np.mean(solution.counts == 0)),
            "% of greedy episodes cut short": 100 * float(np.mean(~finished)),
            "steps per greedy episode": float(
                history.lengths[finished if finished.any() else ~finished].mean()
            ),
        }

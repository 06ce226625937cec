"""The experiments of `azero plan`. Each is a dataclass of settings, filled from configs/experiment/."""

from azero.planning.experiments.background import ExpectedAgainstSample, RealTime, TrajectorySampling
from azero.planning.experiments.base import Experiment, Report
from azero.planning.experiments.dyna import ChangingMaze, DoubleAgainstDyna, DynaMaze, Prioritized
from azero.planning.experiments.lookahead import Rollouts, SearchDepth, TreeSearch

__all__ = ["EXPERIMENTS", "Experiment", "Report"]

EXPERIMENTS: dict[str, type[Experiment]] = {
    "dyna_maze": DynaMaze,
    "double_q": DoubleAgainstDyna,
    "blocking_maze": ChangingMaze,
    "shortcut_maze": ChangingMaze,
    "prioritized_sweeping": Prioritized,
    "expected_vs_sample": ExpectedAgainstSample,
    "trajectory_sampling": TrajectorySampling,
    "rtdp": RealTime,
    "heuristic_search": SearchDepth,
    "rollout": Rollouts,
    "mcts": TreeSearch,
}

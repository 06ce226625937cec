"""Tabular planning, from Dyna to Monte Carlo tree search (Sutton and Barto, chapter 8). Free of torch."""

from azero.planning.agents import Agent, DoubleQ, DynaQ, DynaQPlus, PrioritizedSweeping, QLearning
from azero.planning.decision import FixedPolicy, HeuristicSearch, Planner, Rollout
from azero.planning.dynamic import Solution, evaluate_policy, rtdp, value_iteration
from azero.planning.gym import GymEnvironment, from_gymnasium
from azero.planning.maze import Maze
from azero.planning.mcts import MCTS
from azero.planning.models import Environment, Model, SampleModel
from azero.planning.plots import Curves, draw_maze
from azero.planning.problems import branching_task, load
from azero.planning.racetrack import Racetrack
from azero.planning.sweeps import Sweeper
from azero.planning.tables import END
from azero.planning.transitions import read_table
from azero.planning.trials import History, Trial, compare, run

__all__ = [
    "END",
    "MCTS",
    "Agent",
    "Curves",
    "DoubleQ",
    "DynaQ",
    "DynaQPlus",
    "Environment",
    "FixedPolicy",
    "GymEnvironment",
    "HeuristicSearch",
    "History",
    "Maze",
    "Model",
    "Planner",
    "PrioritizedSweeping",
    "QLearning",
    "Racetrack",
    "Rollout",
    "SampleModel",
    "Solution",
    "Sweeper",
    "Trial",
    "branching_task",
    "compare",
    "draw_maze",
    "evaluate_policy",
    "from_gymnasium",
    "load",
    "read_table",
    "rtdp",
    "run",
    "value_iteration",
]

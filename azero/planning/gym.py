"""Gymnasium environments with discrete states and actions. Needs the `gym` extra."""

from typing import Any

import numpy as np

from azero.planning.models import Environment, Model
from azero.planning.tables import END
from games.errors import UserError

GAMMA = 0.99
HARMLESS_WRAPPERS = {"TimeLimit", "OrderEnforcing", "PassiveEnvChecker"}  # those that `make` adds


class GymEnvironment(Environment):
    """Steps a live environment. States and actions count from 0, wherever its spaces start."""

    def __init__(self, env: Any, gamma: float = GAMMA) -> None:
        from gymnasium.spaces import Discrete

        for name, space in ("observations", env.observation_space), ("actions", env.action_space):
            if not isinstance(space, Discrete):
                raise UserError(f"the environment's {name} are {type(space).__name__}, not Discrete")
        self.env, self.gamma = env, gamma
        self.states, self.actions = int(env.observation_space.n), int(env.action_space.n)

    def start(self, rng: np.random.Generator) -> int:
        self.truncated = False
        observation, _ = self.env.reset(seed=int(rng.integers(2**31)))
        return int(observation - self.env.observation_space.start)

    def sample(self, state: int, action: int, rng: np.random.Generator) -> tuple[int | None, float]:
        observation, reward, ended, self.truncated, _ = self.env.step(
            action + int(self.env.action_space.start)
        )
        return None if ended else int(observation - self.env.observation_space.start), float(reward)


def from_gymnasium(env: Any, gamma: float = GAMMA, **options: Any) -> Environment:
    """A problem from an environment, or from its id and the `options` of `gymnasium.make`.

    The result is a compiled `Model` if the environment publishes its transitions, as FrozenLake, CliffWalking
    and Taxi do, and no wrapper changes them. Otherwise it is a `GymEnvironment`.
    """
    try:
        import gymnasium
    except ImportError:
        raise UserError("Gymnasium is not installed; install azero with its `gym` extra") from None
    if isinstance(env, str):
        try:
            env = gymnasium.make(env, **options)
        except (gymnasium.error.Error, ImportError) as error:
            raise UserError(str(error)) from None
    live, core = GymEnvironment(env, gamma), env.unwrapped
    wrappers = []
    while env is not core:
        wrappers.append(env)
        env = env.env
    if (
        not (hasattr(core, "P") and hasattr(core, "initial_state_distrib"))
        or any(type(wrapper).__name__ not in HARMLESS_WRAPPERS for wrapper in wrappers)
        or getattr(core, "fickle_passenger", False)  # Taxi leaves this out of its table
        or core.observation_space.start
        or core.action_space.start
    ):
        return live
    rows = [
        (state, action, probability, END if ended else int(successor), reward)
        for state in range(live.states)
        for action in range(live.actions)
        for probability, successor, reward, ended in core.P[state][action]
    ]
    state, action, probability, successor, reward = zip(*rows, strict=True)
    starts = dict(enumerate(core.initial_state_distrib))
    model = Model(live.states, live.actions, state, action, probability, successor, reward, starts, gamma)
    model.step_limit = min(
        getattr(wrapper, "_max_episode_steps", live.step_limit) for wrapper in [core, *wrappers]
    )
    return model

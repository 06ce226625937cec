"""9x9 self-play with pgx and mctx, for throughput.py, which runs this in the peers' environment.

    pgx_selfplay.py BLOCKS CHANNELS SIMULATIONS GAMES SECONDS

Prints the simulations a second. The tower has azero's size, with its batch norm folded away as azero's is.
"""

import sys
import time

import jax
import jax.numpy as jnp
import mctx
import pgx

blocks, channels, simulations, games, seconds = map(int, sys.argv[1:])
env = pgx.make("go_9x9")
shapes = [(3, 3, env.observation_shape[-1], channels)] + [(3, 3, channels, channels)] * (2 * blocks)
shapes += [(channels,), (channels, 2)]
weights = [0.05 * jax.random.normal(jax.random.key(seed), shape) for seed, shape in enumerate(shapes)]


def convolve(x, kernel):
    return jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))


def network(weights, state):
    x = jax.nn.relu(convolve(state.observation.astype(jnp.float32), weights[0]))
    for first, second in zip(weights[1:-2:2], weights[2:-2:2], strict=True):
        x = jax.nn.relu(x + convolve(jax.nn.relu(convolve(x, first)), second))
    whole = x.mean((1, 2)) @ weights[-1]
    logits = jnp.concatenate([(x @ weights[-2]).reshape(len(x), -1), whole[:, :1]], 1)
    return jnp.where(state.legal_action_mask, logits, -1e9), jnp.tanh(whole[:, 1])


def expand(weights, key, action, state):
    following = jax.vmap(env.step)(state, action)
    logits, value = network(weights, following)
    reward, going = following.rewards[jnp.arange(games), state.current_player], ~following.terminated
    return mctx.RecurrentFnOutput(
        reward=reward, discount=-1.0 * going, prior_logits=logits, value=value * going
    ), following


@jax.jit
def move(weights, key, state):
    logits, value = network(weights, state)
    root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
    search = mctx.gumbel_muzero_policy(
        weights,
        key,
        root,
        expand,
        simulations,
        invalid_actions=~state.legal_action_mask,
        max_num_considered_actions=8,
    )
    return jax.vmap(env.step)(state, search.action)


state = jax.vmap(env.init)(jax.random.split(jax.random.key(0), games))
for warm_up in range(2):
    state = jax.block_until_ready(move(weights, jax.random.key(warm_up), state))
moves, started = 0, time.perf_counter()
while time.perf_counter() - started < seconds:
    moves += 1
    state = jax.block_until_ready(move(weights, jax.random.key(2 + moves), state))
print(moves * games * simulations / (time.perf_counter() - started))

"""Random numbers for kernels. The state is an explicit array, so threads and seeds never interfere."""

import math

import numpy as np

from games.jit.compiler import inline_kernel, lean_kernel

CHANCE = -1  # who is to play before a roll


def new_rng(seed: int | list[int] | None) -> np.ndarray:
    """A generator's state: one uint64. `None` seeds it from the operating system."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


@inline_kernel
def mix(value: int | np.uint64) -> np.uint64:
    """Scramble 64 bits (SplitMix64's finaliser)."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline_kernel
def random_bits(rng: np.ndarray) -> np.uint64:
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    return mix(rng[0])


@inline_kernel
def random_below(rng: np.ndarray, bound: int) -> np.int64:
    """Uniform on 0..bound-1."""
    return np.int64(((random_bits(rng) >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@inline_kernel
def random_unit(rng: np.ndarray) -> float:
    """Uniform on the open interval (0, 1)."""
    return (float(random_bits(rng) >> np.uint64(12)) + 0.5) / 2.0**52


@lean_kernel
def random_gamma(rng: np.ndarray, shape: float) -> float:
    """Marsaglia and Tsang's sampler, drawn at shape + 1 and scaled back so that any shape works."""
    d = shape + 2.0 / 3.0
    while True:
        normal = math.sqrt(-2.0 * math.log(random_unit(rng))) * math.cos(math.tau * random_unit(rng))
        v = (1.0 + normal / math.sqrt(9.0 * d)) ** 3
        if v > 0 and math.log(random_unit(rng)) < 0.5 * normal * normal + d - d * v + d * math.log(v):
            return d * v * random_unit(rng) ** (1.0 / shape)


@lean_kernel
def hash_words(words: np.ndarray, seed: int | np.uint64) -> np.uint64:
    """A 64-bit hash of a flat integer array. The terms are independent, so the loop vectorises."""
    total = mix(seed)
    for i in range(len(words)):
        total += mix(np.uint64(words[i]) + np.uint64(i + 1) * np.uint64(0x9E3779B97F4A7C15))
    return total

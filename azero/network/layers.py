"""A network's trunk, as one list of layers with no fixed board size. Every back end interprets it.

    convolution    relu(norm(conv3x3(x)))
    residual       relu(x + norm(conv3x3(relu(norm(conv3x3(x))))))
    pooling        relu(x + shift(relu(squeeze(the mean of x over the board)))), with two dense layers
    dense          as a convolution, and dense_residual as a residual block, for an input of one cell

A new kind needs a module in backends/tower.py, a method in backends/graph.py and, to run in 16 bits,
a step in backends/int16.py.
"""

from typing import NamedTuple

KINDS = ("convolution", "residual", "pooling", "dense", "dense_residual")


class Layer(NamedTuple):
    kind: str
    name: str  # the prefix of its weights' names
    channels: int  # of its output; only a convolution changes their number


def tower(blocks: int, channels: int, pooling: int = 0) -> tuple[Layer, ...]:
    """The paper's residual tower, with `pooling` global-pooling blocks spread evenly among its own."""
    layers = [Layer("convolution", "stem", channels)]
    places = [(number + 1) * blocks // (pooling + 1) for number in range(pooling)]
    for block in range(blocks):
        layers += [Layer("pooling", f"pooling.{n}", channels) for n, at in enumerate(places) if at == block]
        layers.append(Layer("residual", f"blocks.{block}", channels))
    return tuple(layers)


def dense_tower(blocks: int, channels: int) -> tuple[Layer, ...]:
    """The same for a flat list of numbers, which has no neighbours to convolve."""
    kinds = {"convolution": "dense", "residual": "dense_residual"}
    return tuple(layer._replace(kind=kinds[layer.kind]) for layer in tower(blocks, channels))

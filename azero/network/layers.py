"""A network's trunk, as one list of layers with no fixed board size. Every back end interprets it.

    convolution    relu(norm(conv3x3(x)))
    residual       relu(x + norm(conv3x3(relu(norm(conv3x3(x))))))
    pooling        relu(x + shift(relu(squeeze(the mean of x over the board)))), with two dense layers

A new kind needs a module in backends/tower.py, a method in backends/graph.py and a step in backends/int16.py.
"""

from typing import NamedTuple

KINDS = ("convolution", "residual", "pooling")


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

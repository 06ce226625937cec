"""Growing a tower: more blocks, more channels, or pooling. The larger one starts with the same answers."""

from collections.abc import Mapping

import numpy as np

from games.errors import UserError

LAST_GAIN = ".second.norm.weight"  # of a residual block, which is the identity while that is zero


def grown(old: Mapping[str, np.ndarray], fresh: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The `fresh` weights of a new tower, with the `old` one inside. Raises UserError if it does not fit.

    New channels keep their random weights, so that they differ and can learn, and no old channel reads them.
    """
    if not old.keys() <= fresh.keys():
        raise UserError("its network has layers that the new one lacks")
    weights = {}
    for name, array in fresh.items():
        weights[name] = array = array.copy()
        if name not in old:
            array *= not name.endswith(LAST_GAIN)
        elif array.ndim != old[name].ndim or np.less(array.shape, old[name].shape).any():
            raise UserError("its network is wider than the new one")
        else:
            corner = tuple(map(slice, old[name].shape))
            array[corner[:1]] = 0
            array[corner] = old[name]
    return weights

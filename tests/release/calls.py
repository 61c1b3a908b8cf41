"""How each stored program is called."""

import numpy as np

from pullback import Data

STAGES = ["differentiate", "first-order", "lower-convolutions", "assign-layouts", "fuse", "emit-loops"]


def wave(*shape, dtype=np.float64):
    """Numbers without a pattern, which no random generator's version can change."""
    return np.sin(np.arange(1, np.prod(shape) + 1) ** 2.0).reshape(shape).astype(dtype)


CALLS = {
    "convolutions": [
        [wave(*shape, dtype=np.float32) / 4 for shape in [(4, 16, 12, 12), (16, 16, 3, 3), (3, 16, 2, 2)]]
    ],
    "loops": [[wave(7), 5], [wave(2), 0]],
    "structures": [[wave(3), 1.5, True], [wave(4), 1.5, False], [wave(0), 1.5, True]],
    "directives": [[wave(5, 3)]],
}
"""For each program, the arguments of some calls of its `@main`."""


def arrays_in(value):
    """Results as a flat list. A constructor counts as its name."""
    if isinstance(value, Data):
        return [np.array(value.constructor), *arrays_in(value.fields)]
    if isinstance(value, dict):
        return arrays_in(sorted(value.items()))
    if isinstance(value, tuple | list):
        return [array for part in value for array in arrays_in(part)]
    return [np.asarray(value)]

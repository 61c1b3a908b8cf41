"""`freeze`: the user's promise that some arrays will not change."""

from __future__ import annotations

from typing import TypeVar

import numpy as np

from ...dialects.core.errors import Unsupported
from ...runtime.dlpack import viewed_if_foreign
from ...runtime.frozen import frozen
from ..tracing import tree
from ..tracing.trace import is_tracing, located
from ..tracing.tracer import require_plain_class

Tree = TypeVar("Tree")


def freeze(weights: Tree) -> Tree:
    """The same structure, with a read-only view of each array. Its contents must not change while that view is used.

    Compiled code that takes or captures such a view does the work that depends only on frozen arrays once: it packs
    the weights of products, transforms those of convolutions, and folds batch normalisation into them.
    """
    views: dict[int, object] = {}  # tied weights stay one

    def one(x: object) -> object:
        if not isinstance(array := viewed_if_foreign(x), np.ndarray):
            return x
        require_plain_class(array)
        return views[id(x)] if id(x) in views else views.setdefault(id(x), frozen(array))

    with located():
        if is_tracing():
            raise Unsupported("each call would freeze its arrays anew; call `freeze` once, outside the function")
        return tree.map(one, weights)

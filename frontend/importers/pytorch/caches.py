"""The caches of Hugging Face's decoders, which `torch.export` cannot pass, as a tuple of tensors for each layer."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from ....dialects.core.errors import Unsupported
from .library import pytorch


@contextlib.contextmanager
def caches_as_tuples(module: Any, examples: Any) -> Iterator[Any]:
    """For a while, the module takes and gives tuples in place of caches. Gives the examples in that form."""
    if (caches := sys.modules.get("transformers.cache_utils")) is None:
        yield examples
        return
    trees = pytorch().utils._pytree

    def is_cache(x: object) -> bool:
        return isinstance(x, caches.Cache)

    def with_tuples(tree: Any) -> Any:
        holds_one = any(map(is_cache, trees.tree_leaves(tree, is_cache)))
        return trees.tree_map_only(caches.Cache, _layers, tree, is_cache) if holds_one else tree

    def with_caches(_: object, *arguments: Any) -> Any:
        pairs = zip(leaves, structure.flatten_up_to(arguments))
        return structure.unflatten([caches.DynamicCache(x) if is_cache(example) else x for example, x in pairs])

    leaves, structure = trees.tree_flatten(examples, is_cache)
    for cache in (given := list(filter(is_cache, leaves))):
        if type(cache) is not caches.DynamicCache or any(type(x) is not caches.DynamicLayer for x in cache.layers):
            raise Unsupported("a cache can be an argument only if it is a DynamicCache without a sliding window")
    with contextlib.ExitStack() as hooks:
        hooks.enter_context(module.register_forward_hook(lambda _, args, result: with_tuples(result)))
        if given:
            hooks.enter_context(module.register_forward_pre_hook(with_caches, with_kwargs=True, prepend=True))
        yield with_tuples(examples)


def _layers(cache: object) -> tuple[tuple[Any, ...], ...] | None:
    """None for a cache of anything but keys and values."""
    try:
        layers = list(cache) if isinstance(cache, Iterable) else []
    except AttributeError:
        return None
    return tuple(tuple(x for x in layer if x is not None and x.ndim) for layer in layers) or None

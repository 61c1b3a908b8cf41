"""`pure_callback`: the way out, for a function that cannot be traced."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from optree import PyTreeSpec
from xdsl.dialects.builtin import LocationAttr

from ...dialects import tensor as tsr
from ...dialects.core.elements import is_complex
from ...dialects.core.errors import BadType, BadValue, Error
from ...dialects.core.types import Array, DType
from ...dialects.core.value import Val
from ...dialects.graph.callbacks import BATCHINGS, Callback, CallbackOp
from ..tracing import tree
from ..tracing.compiling.staging import name_of
from ..tracing.trace import builder, here, is_tracing, located
from ..tracing.tracer import Tracer, as_tracer


def pure_callback(
    callback: Callable[..., Any], result_shape_dtypes: Any, *args: Any, vmap_method: str | None = None, **kwargs: Any
) -> Any:
    """`callback(*args, **kwargs)`, run by Python on plain arrays whenever the compiled code gets there.

    Its result is like `result_shape_dtypes`, whose leaves are anything with a shape and a dtype. `vmap` calls it for
    each lane, or with the `vmap_method` "expand_dims" or "broadcast_all" once, with one more axis on every array.
    """
    with located():
        if vmap_method not in (None, *BATCHINGS):
            raise BadValue(f"vmap_method is one of {', '.join(BATCHINGS)}, not {vmap_method!r}")
        (given, takes), (likes, gives) = tree.flatten((args, kwargs)), tree.flatten(result_shape_dtypes)
        if not likes:
            raise BadValue("a callback must have a result, since nothing else that it does is sure to happen")
        likes = [x if hasattr(x, "dtype") else np.asarray(x) for x in likes]
        fixed = [_ARRAY if isinstance(x, Tracer | np.ndarray | np.generic) else x for x in given]
        arrays = [x for x, item in zip(given, fixed) if item is _ARRAY]
        dtypes = [np.dtype(x.dtype) for x in arrays], [np.dtype(x.dtype) for x in likes]
        call = _Call(callback, takes, fixed, gives, *dtypes, here())
        if not is_tracing():
            return gives.unflatten(call.checked(arrays, [x.shape for x in likes]))
        op = CallbackOp.of(symbol=Callback.of(call.fill), count=len(likes), batching=vmap_method or BATCHINGS[0])
        operands = [*map(_blank, likes), *(as_tracer(x).value for x in arrays)]
        results = builder().apply(op, [tsr.interleaved(x) if is_complex(x.dtype) else x for x in operands])
        joined = (tsr.deinterleaved(y) if is_complex(dtype) else y for y, dtype in zip(results, dtypes[1]))
        return gives.unflatten(map(Tracer, joined))


_ARRAY = object()


def _blank(like: Any) -> Val:
    shape = (
        like.value.shape if isinstance(like, Tracer) else [n.value if isinstance(n, Tracer) else n for n in like.shape]
    )
    return builder().full(shape, 0, np.dtype(like.dtype))


@dataclass(frozen=True)
class _Call:
    """Between the user's trees and the program's flat arrays, in which complex numbers are pairs and halves are f32."""

    function: Callable[..., Any]
    takes: PyTreeSpec
    fixed: list[object]
    """The leaves of the arguments, with a mark in place of each array."""
    gives: PyTreeSpec
    argument_dtypes: list[DType]
    result_dtypes: list[DType]
    location: LocationAttr

    def fill(self, arguments: Sequence[Array], results: Sequence[Array]) -> None:
        copies = [
            _whole(x.copy(), dtype).astype(dtype, copy=False) for x, dtype in zip(arguments, self.argument_dtypes)
        ]
        places = list(map(_whole, results, self.result_dtypes))
        for place, found in zip(places, self.checked(copies, [x.shape for x in places])):
            place[...] = found

    def checked(self, arrays: Sequence[Any], shapes: Sequence[tuple[int, ...]]) -> list[Array]:
        given = iter(arrays)
        arguments: Any = self.takes.unflatten([next(given) if x is _ARRAY else x for x in self.fixed])
        result, name = self.function(*arguments[0], **arguments[1]), name_of(self.function)
        try:
            found = list(map(np.asarray, tree.matching(self.gives, result)))
            for x, shape, dtype in zip(found, shapes, self.result_dtypes):
                if x.shape != shape or x.dtype != dtype:
                    raise BadType(f"{name} must give {dtype}{list(shape)}, but gives {x.dtype}{list(x.shape)}")
        except Error as error:
            raise error.at(self.location) from None
        return found


def _whole(x: Array, dtype: DType) -> Array:
    return x.view(dtype)[..., 0] if is_complex(dtype) else x

"""ONNX models as traceable functions. Everything below this file needs the `onnx` package."""

from __future__ import annotations

import os
from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from ....dialects.core.errors import Unsupported
from ....dialects.core.types import Array
from ...tracing.trace import located

if TYPE_CHECKING:
    from .model import Model, Source


def _require_onnx() -> None:
    if find_spec("onnx") is None:
        raise Unsupported("ONNX models need the onnx package: `pip install 'pullback[onnx]'`")


def from_onnx(path_or_model: Source) -> tuple[Model, dict[str, Array]]:
    """A function `f(params, *inputs)` that can be traced, and the model's float initializers by name.

    A weight that is left out of `params` keeps its value from the file. `jit(f, dynamic_axes=f.dynamic_axes)` is
    compiled once for all the sizes that the file leaves open.
    """
    with located():
        _require_onnx()
        from .model import Model, read

        model = Model(read(path_or_model))
        return model, model.params()


def save_onnx(path: str | os.PathLike[str], *, like: Source, params: Mapping[str, Array]) -> None:
    """Writes a copy of the model `like` with these weights in place of its own. A failure leaves the old model."""
    with located():
        _require_onnx()
        from .saving import save

        save(path, like, params)


def load_module(path: str) -> ModuleOp:
    _require_onnx()
    from .module import as_module

    return as_module(path)

"""`profile`, for Python functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...runtime import profile as profiler
from ..tracing.compiling.pipelines import rewritten_by
from ..tracing.trace import located
from .jit import Jitted


def profile(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> profiler.Profile:
    """Times each kernel of `f(*args, **kwargs)`: `print(profile(step, params, x))`. `f` may be jitted or not."""
    jitted = f if isinstance(f, Jitted) else Jitted(f)
    with located():
        call = jitted._flatten(args, kwargs)
        staged, traced = jitted._stage(call), call.signature.traced(call.items)
        module = rewritten_by(jitted._pipeline, staged.module, staged.name)
        return profiler.profile(module, staged.name, traced + staged.captured, jitted._options)

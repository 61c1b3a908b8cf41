"""`export`: a Python function as an object file for C."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, FunctionType

from ...dialects.core.errors import BadType, Unsupported
from ...dialects.core.types import Array
from ...dialects.tensor import ConstantOp
from ...lowering.export.interface import Interface
from ...passes.rewriting.call_graph import functions_of
from ...runtime import export as exporter
from ...runtime.files import replace_files
from ..tracing import tree
from ..tracing.compiling.pipelines import rewritten_by
from ..tracing.trace import located
from ..tracing.values.forms import Kind
from .jit import Jitted


def export(
    f: Callable[..., Any],
    args: Sequence[Any],
    path: str | os.PathLike[str],
    header: str | os.PathLike[str] | None = None,
    *,
    prefix: str | None = None,
    target: str | None = None,
    cpu: str | None = None,
    threads: int = 1,
) -> None:
    """Compiles `f` for arguments like the tuple `args`, as an object file that needs only libc and libm.

    In C it is `<prefix>_<name of f>`, and the prefix is by default the file's stem. It takes the traced leaves of the
    arguments and then those of the result. Static arguments and captured arrays are compiled in.
    """
    with located():
        if not isinstance(args, tuple):
            raise BadType(f"expected a tuple of arguments, found a {type(args).__name__}")
        machine = exporter.target_for(target, cpu, threads)
        interface = Interface(exporter.default_prefix(os.fspath(path)) if prefix is None else prefix)
        if isinstance(f, functools.partial) and isinstance(f.func, Jitted) and not f.keywords:  # a jitted method
            f, args = f.func, (*f.args, *args)
        jitted = f if isinstance(f, Jitted) else Jitted(f)
        call = jitted._flatten(args, {})
        staged, signature = jitted._stage(call), call.signature
        if staged.writes and staged.writes.targets:
            raise Unsupported("an exported function cannot assign into its caller's arrays; return a changed .copy()")
        if staged.repeater.values:
            raise Unsupported("an exported function cannot store its values in Python's objects; return them")
        module = staged.shown()
        entry, result = functions_of(module)[staged.name], staged.result
        _embed(entry, staged.captured)
        places = zip(jitted._places(signature.structure), signature.structure.paths(), signature.leaves)
        interface.add(
            entry,
            [f"{name}{''.join(f'[{k!r}]' for k in keys[2:])}" for name, keys, key in places if isinstance(key, Kind)],
            [f"result{keys}" for keys, leaf in zip(tree.paths(result.structure), result.leaves) if leaf.varies],
        )
        exported = exporter.export(
            rewritten_by(jitted._pipeline, module, staged.name), interface, machine, jitted._options
        )
    headers = [] if header is None else [(header, exported.header.encode())]
    replace_files((path, exported.object_code), *headers)


def _embed(entry: func.FuncOp, captured: Sequence[Array]) -> None:
    """Turns the last arguments into constants."""
    block = entry.body.block
    for array in reversed(captured):
        block.insert_op_before(constant := ConstantOp.holding(array), next(iter(block.ops)))
        block.args[-1].replace_all_uses_with(constant.results[0])
        block.erase_arg(block.args[-1])
    entry.function_type = FunctionType.from_lists(block.arg_types, entry.function_type.outputs.data)
    if entry.arg_attrs:
        entry.arg_attrs = ArrayAttr(entry.arg_attrs.data[: len(block.args)])

"""Arguments from the command line, and results on the screen or in files."""

from __future__ import annotations

import ast
import copy
import io
import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Complex
from pathlib import Path
from typing import Any

import numpy as np
from xdsl.dialects.builtin import TensorType, TupleType
from xdsl.ir import Attribute

from ..dialects.core.elements import bfloat16, number_kind
from ..dialects.core.errors import BadFile, BadValue, MissingFile
from ..dialects.core.types import AdtType, Array, layout_of, leaves
from ..dialects.graph.data import Symbols, constructors_of
from ..runtime.function import ProgramFunction
from ..runtime.values import Data
from .console import write_outputs

NAMES = {"true": True, "false": False, "inf": math.inf, "nan": math.nan}
DRAWN_DEPTH = 3
FORMS = "a .npy or .npz file, a number, a list such as [1.0,2.0], a tuple such as (1.0,'x.npy'), or Cons(1.0,Nil())"


def read_arguments(words: Sequence[str]) -> list[Any]:
    """One argument for each word, except that a .npz file gives all its arrays, in order."""
    arguments: list[Any] = []
    for word in words:
        try:
            arguments.append(_literal(ast.parse(word.strip(), mode="eval").body))
        except BadValue:
            raise
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            if not word.lower().endswith((".npy", ".npz")) and not Path(word[:255].replace("\0", "")).is_file():
                raise BadValue(f"cannot read {word[:80]!r}: expected {FORMS}", "--input") from None
            arguments += _load(word)
    return arguments


def draw_arguments(types: Sequence[Attribute], symbols: Symbols, seed: int) -> list[Any]:
    """Floats lie between 0.1 and 0.9, where most functions are defined. Integers are 1 or 2, and every `?` is 3."""
    rng = np.random.default_rng(abs(seed))

    def draw(type: Attribute, depth: int) -> Any:
        if isinstance(type, TupleType):
            return tuple(draw(field, depth) for field in type.types)
        if isinstance(type, TensorType):
            static, dtype = layout_of(type)
            unit = rng.uniform(0.1, 0.9, [3 if n is None else n for n in static])
            return np.asarray(
                {"f": unit, "c": unit + 1j * (1 - unit), "i": unit + 1.5, "b": unit < 0.5}[number_kind(dtype)], dtype
            )
        if not isinstance(type, AdtType) or depth > 4 * DRAWN_DEPTH:
            raise BadValue(f"cannot draw a value of the type {type}; give the arguments", "--input")
        constructors = constructors_of(type, symbols)
        choose = max if depth < DRAWN_DEPTH else min  # first grow, then end
        name = choose(constructors, key=lambda c: sum(isinstance(t, AdtType) for t in leaves(*constructors[c])))
        return Data(name, *(draw(field, depth + 1) for field in constructors[name]))

    return [draw(type, 0) for type in types]


def _literal(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=bool() | int() | float() | complex() as number):
            return number
        case ast.Constant(value=str(path)):
            return arrays[0] if len(arrays := _load(path)) == 1 else tuple(arrays)
        case ast.Name(id=name) if name.lower() in NAMES:
            return NAMES[name.lower()]
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()) if isinstance(number := _literal(node.operand), Complex):
            return -number if isinstance(node.op, ast.USub) else number
        case ast.BinOp(op=ast.Add() | ast.Sub(), right=ast.Constant(value=complex())):
            return ast.literal_eval(node)
        case ast.List(elts=items):
            return [_literal(item) for item in items]
        case ast.Tuple(elts=items):
            return tuple(map(_literal, items))
        case ast.Call(func=ast.Name(id=constructor), args=fields, keywords=[]):
            return Data(constructor, *map(_literal, fields))
    raise ValueError


def _load(path: str) -> list[Array]:
    try:
        with open(path, "rb") as file:
            if not file.read(6).startswith((b"\x93NUMPY", b"PK")):
                raise BadValue("this is not a .npy or .npz file; write one with numpy.save", path)
            file.seek(0)
            loaded = np.load(file, allow_pickle=False)
            arrays = [loaded] if isinstance(loaded, np.ndarray) else [loaded[name] for name in loaded.files]
            return [x.view(bfloat16()) if x.dtype == "V2" else x for x in arrays]  # as NumPy saves that type
    except BadValue:
        raise
    except OSError as error:
        kind = MissingFile if isinstance(error, FileNotFoundError) else BadFile
        raise kind(f"cannot be read: {error.strerror or error}", path) from None
    except Exception as error:  # NumPy passes on whatever zipfile, zlib and its header's parser raise
        raise BadValue(f"the file is damaged, or holds no plain array: {error}", path) from None


def _named(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, tuple):
        for i, field in enumerate(value):
            yield from _named(field, f"{name}_{i}")
    else:
        yield name, value


def named_results(function: ProgramFunction, arguments: Sequence[Any]) -> dict[str, Any]:
    """Calls it. The arguments that a function on memrefs may write count as results too."""
    plain = copy.copy(function.signature)
    plain.written = []  # any form of argument will do, since it is the converted one that is shown
    converted = plain.convert(arguments)
    results = dict(_named(function.run(converted), "result"))
    return results | {f"argument_{i}": converted[i] for i in function.signature.written}


def show_results(results: Mapping[str, Any]) -> None:
    for name, value in results.items():
        if isinstance(value, Data):
            print(f"{name} = {value}")
        else:
            head = f"{name}: {value.dtype}{list(value.shape)} ="
            print(head, np.array2string(value, separator=", "), sep="\n" if value.ndim > 1 else " ")


def save_results(arrays: Mapping[str, Any], path: str) -> None:
    buffer = io.BytesIO()
    for name, value in arrays.items():
        if isinstance(value, Data):
            raise BadValue(f"{name} is a value of a data type, which only prints", path)
    if not path.lower().endswith(".npy"):
        np.savez(buffer, **arrays)
    elif len(arrays) == 1:
        np.save(buffer, *arrays.values())
    else:
        raise BadValue(f"a .npy file holds one array, but there are {len(arrays)}; use .npz", path)
    write_outputs((path, buffer.getvalue()))

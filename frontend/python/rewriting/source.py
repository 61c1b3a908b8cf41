"""From a function's code to its syntax tree, and from a rewritten tree back to code."""

from __future__ import annotations
import __future__

import ast
import contextlib
import linecache
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

from ...tracing.outside.inspection import CONVERTED_NAME
from .syntax import SUPPORT, Definition, Unconvertible, copied

_FUTURE = __future__.annotations.compiler_flag
_IMPORT = re.compile(r"(?m)^(?:import .*|from (?!__future__)\S+ import (?:\([^)]*\)|.*))")
LONGEST_PARSED_WHOLE = 1000
"""Lines. SciPy has files of ten times that, which take half a second."""


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


@lru_cache(maxsize=64)
def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


@lru_cache(maxsize=64)
def _compiled(tree: ast.Module | ast.stmt, file: str, flags: int) -> set[CodeType]:
    module = tree if isinstance(tree, ast.Module) else ast.Module([tree], [])
    with warnings.catch_warnings(action="ignore"):
        return set(_nested(compile(module, file, "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)))


def _is_current(code: CodeType, module: ast.Module) -> bool:
    """Whether the code is what this text compiles to. A notebook compiles each statement of a cell on its own."""
    if any(name.startswith("@py") for inner in (code, *_nested(code)) for name in inner.co_names):
        return True  # pytest rewrote its assertions, so no text compiles to it
    statements = [s for s in module.body if _first_line(s) <= code.co_firstlineno <= (s.end_lineno or 0)]
    return any(code in _compiled(tree, code.co_filename, code.co_flags & _FUTURE) for tree in (module, *statements))


def _first_line(node: ast.stmt | ast.expr) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])


def _defines(node: ast.AST, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        return node.name == code.co_name and _first_line(node) == code.co_firstlineno
    if not (isinstance(node, ast.Lambda) and code.co_name == "<lambda>" and node.lineno == code.co_firstlineno):
        return False
    # Of the lambdas on one line, the one whose body is the smallest to hold all of the code's instructions.
    body = node.body
    spans = [((line, start), (last, end)) for line, last, start, end in code.co_positions() if end]
    return all((body.lineno, body.col_offset) <= a and b <= (body.end_lineno, body.end_col_offset) for a, b in spans)  # pyright: ignore[reportOperatorIssue]


def _definitions(node: ast.AST, code: CodeType, owner: str) -> Iterator[tuple[Definition, str]]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt) or _first_line(child) <= code.co_firstlineno <= (child.end_lineno or 0):
            if _defines(child, code):
                yield child, owner  # pyright: ignore[reportReturnType]
            yield from _definitions(child, code, child.name if isinstance(child, ast.ClassDef) else owner)


def _excerpt(lines: list[str], line: int) -> str:
    """A guess at the outermost definition around a line, in its place, and the imports, on which its code depends."""
    starts = [i for i, text in enumerate(lines) if text.startswith(("def ", "class ", "@"))]
    start = max((i for i in starts if i < line), default=0)
    stop = min((i for i in starts if i > line), default=len(lines))
    return "\n" * start + "".join(lines[start:stop]) + "\n".join(["", *_IMPORT.findall("".join(lines[:start]))])


def definition_of(code: CodeType, namespace: dict[str, object]) -> tuple[Definition, str]:
    """A copy of the function's syntax tree, and the name of the class around it, if there is one."""
    if len(lines := linecache.getlines(code.co_filename, namespace)) > LONGEST_PARSED_WHOLE:
        with contextlib.suppress(Unconvertible):
            return _definition_in(_excerpt(lines, code.co_firstlineno), code)
    try:
        return _definition_in("".join(lines), code)
    except Unconvertible:
        linecache.checkcache(code.co_filename)  # the file may have been edited and loaded again
        return _definition_in("".join(linecache.getlines(code.co_filename, namespace)), code)


def _definition_in(text: str, code: CodeType) -> tuple[Definition, str]:
    if not text:
        raise Unconvertible("its source is not available")
    try:
        module = _parse(text)
        found = list(_definitions(module, code, "")) if _is_current(code, module) else []
    except SyntaxError:
        found = []
    if not found:
        raise Unconvertible("its source has changed since it was loaded")
    if found[-1][0] not in ast.walk(found[0][0]):
        raise Unconvertible("it cannot be told from another lambda on its line")
    return copied(found[-1][0]), found[-1][1]


def code_of(node: Definition, owner: str, original: CodeType) -> CodeType:
    """Compiles a definition where it sees the original's free variables, and mangles private names as it did."""
    lines = [f"def _({', '.join((*original.co_freevars, SUPPORT))}):"]
    if owner:
        lines += [f" global {owner}"] * (owner not in original.co_freevars) + [f" class {owner}:"]
    module = ast.parse("\n".join([*lines, " " * (1 + bool(owner)) + "pass"]))
    holder = next(n for n in ast.walk(module) if isinstance(getattr(n, "body", [None])[-1], ast.Pass))
    if isinstance(node, ast.FunctionDef):
        node.name, node.decorator_list, node.returns = CONVERTED_NAME, [], None  # its name stays what it was outside
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    holder.body = [node if isinstance(node, ast.FunctionDef) else ast.copy_location(ast.Expr(node), node)]  # pyright: ignore[reportAttributeAccessIssue]
    with warnings.catch_warnings(action="ignore"):
        compiled = compile(module, original.co_filename, "exec", original.co_flags & _FUTURE, dont_inherit=True)
    code = next(code for code in _nested(compiled) if code.co_name in (CONVERTED_NAME, "<lambda>"))
    return code.replace(co_name=original.co_name, co_qualname=original.co_qualname)

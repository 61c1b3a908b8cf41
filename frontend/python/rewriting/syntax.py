"""Questions about Python's syntax trees, and short ways to build them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from ...tracing.outside.inspection import SUPPORT as SUPPORT

Definition = ast.FunctionDef | ast.Lambda
Node = TypeVar("Node", bound=ast.AST)

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
JUMPS = (ast.Return, ast.Break, ast.Continue)


class Unconvertible(Exception):
    """A function runs as it is. The message says why, as in "it uses eval"."""


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes that belong to one function: the insides of definitions and comprehensions' targets do not."""
    for node in nodes:
        yield node
        if isinstance(node, ast.comprehension):
            yield from own_nodes([node.iter, *node.ifs])
        elif not isinstance(node, _SCOPES):
            yield from own_nodes(ast.iter_child_nodes(node))


def bound_names(nodes: Iterable[ast.AST]) -> set[str]:
    names: set[str] = set()
    for node in own_nodes(nodes):
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.MatchMapping(rest=str(name)):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case _ if isinstance(node, (*_SCOPES, ast.ExceptHandler, ast.MatchAs, ast.MatchStar)):
                names.update(filter(None, [getattr(node, "name", None)]))
    return names


def jumps(nodes: Iterable[ast.AST], kinds: tuple[type, ...] = JUMPS) -> bool:
    """Whether a `return`, `break` or `continue` may leave these statements."""
    return any(
        jumps(node.body, (ast.Return,)) or jumps(node.orelse, kinds)
        if isinstance(node, ast.For | ast.While)
        else isinstance(node, kinds) or (not isinstance(node, _SCOPES) and jumps(ast.iter_child_nodes(node), kinds))
        for node in nodes
    )


def suspends(nodes: Iterable[ast.AST]) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(nodes))


def assigns_inline(node: ast.AST) -> bool:
    return any(isinstance(inner, ast.NamedExpr) for inner in own_nodes([node]))


def at(node: Node, origin: Any) -> Node:
    """Puts the nodes that have no position yet on the first line of `origin`."""
    if "lineno" in node._attributes and hasattr(node, "lineno"):
        return node
    if "lineno" in node._attributes:
        vars(node).update(lineno=origin.lineno, end_lineno=origin.lineno, col_offset=0, end_col_offset=0)
    for child in ast.iter_child_nodes(node):
        at(child, origin)
    return node


def copied(node: Node) -> Node:
    """Many times faster than `copy.deepcopy`."""

    def copy(x: object) -> object:
        return copied(x) if isinstance(x, ast.AST) else list(map(copy, x)) if type(x) is list else x

    new = type(node).__new__(type(node))
    vars(new).update({name: copy(x) for name, x in vars(node).items()})
    return new


def load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def support(name: str) -> ast.expr:
    return ast.Attribute(load(SUPPORT), name, ast.Load())


def call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(support(name), list(arguments), [])


def _parameters(names: Sequence[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def thunk(body: ast.expr) -> ast.expr:
    return ast.Lambda(_parameters(()), body)


def function_of(parameters: Sequence[str], body: ast.expr) -> ast.expr:
    return ast.Lambda(_parameters(parameters), body)


def define(name: str, parameters: Sequence[str], body: list[ast.stmt]) -> ast.stmt:
    node = ast.parse("def _(): pass").body[0]  # has every field that this version of Python needs
    fields = {**dict(ast.iter_fields(node)), "name": name, "args": _parameters(parameters), "body": body}
    return ast.FunctionDef(**fields)

"""Finds where a function's text reads from outside, so that the rewritten function can tell `outside`.

An object can be put in a variable, passed on, or have one attribute or item taken, and nothing else of it matters.
Every other use may depend on all that it holds.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from ...tracing import outside
from .syntax import Definition, at, bound_names, call, own_nodes, thunk

_IS_OUTER, _USE = "is_outer", "use"
"""The marks that `mark` leaves on nodes for `watched`."""


def mark(definition: Definition, owner: str) -> None:
    """Marks a definition's reads. It mangles private attributes as Python does in the class `owner`."""
    _mark_function(definition)
    for node in ast.walk(definition) if owner.strip("_") else ():
        if isinstance(node, ast.Attribute) and node.attr.startswith("__") and not node.attr.endswith("__"):
            node.attr = f"_{owner.lstrip('_')}{node.attr}"


def before_class(mention: Callable[[], object]) -> dict[str, object]:
    """Stands among the keywords of a class, and adds none."""
    outside.inspected(mention)
    return {}


def watched(original: ast.AST, rewritten: Any) -> Any:
    """The rewritten form of a node, with the calls that its marks ask for."""
    if isinstance(rewritten, ast.ClassDef):
        return _watched_class(rewritten)
    if isinstance(original, ast.Name) and getattr(original, _IS_OUTER, False):
        rewritten = call("variable", thunk(ast.Name(original.id, ast.Load())))
    return call(use, rewritten) if (use := getattr(original, _USE, "")) else rewritten


def _mark_function(function: Definition) -> None:
    body = function.body if isinstance(function, ast.FunctionDef) else [function.body]
    parameters = {node.arg for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)}
    declarations = (node for node in own_nodes(body) if isinstance(node, ast.Global | ast.Nonlocal))
    own = (bound_names(body) | parameters).difference(*(declaration.names for declaration in declarations))
    for node in body:
        _mark(node, function, own)


def _mark(node: ast.AST, parent: ast.AST, own: set[str]) -> None:
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        for outer in _head(node):
            _mark(outer, node, own)
        return _mark_function(node)
    if isinstance(node, ast.Tuple) and _use(node, parent) == "inspected":
        setattr(node, _USE, "inspected")
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Load):
        setattr(node, _USE, _use(node, parent))
        setattr(node, _IS_OUTER, isinstance(node, ast.Name) and node.id not in own)
    own = own.union(*(bound_names([loop.target]) for loop in getattr(node, "generators", ())))
    for child in ast.iter_child_nodes(node):
        _mark(child, node, own)


def _head(function: Definition) -> list[ast.expr]:
    """What is computed where the function is defined."""
    arguments = function.args
    return list(filter(None, (*arguments.defaults, *arguments.kw_defaults, *getattr(function, "decorator_list", ()))))


def _watched_class(node: ast.ClassDef) -> ast.ClassDef:
    """A class's body runs as it is, so all that it mentions is inspected. Its methods are converted when called."""
    parts = list(own_nodes([*node.bases, *node.keywords, *node.decorator_list, *node.body]))
    heads = (outer for part in parts if isinstance(part, ast.FunctionDef | ast.Lambda) for outer in _head(part))
    everything = (*parts, *own_nodes(heads))
    loads = (x for x in everything if isinstance(x, ast.Name | ast.Attribute) and isinstance(x.ctx, ast.Load))
    mention = thunk(ast.Tuple(list(loads), ast.Load()))
    node.keywords.append(at(ast.keyword(None, call("before_class", mention)), node))
    return node


def _use(node: ast.expr, parent: ast.AST) -> str:
    """The function of `support` that an object must pass through here, if any."""
    match parent:
        case ast.Attribute() | ast.Call() | ast.keyword(arg=str()):
            return ""
        case ast.Subscript() if node is parent.value:
            return ""
        case ast.Assign() if not any(isinstance(target, ast.Tuple | ast.List) for target in parent.targets):
            return ""
        case ast.Compare(ops=[ast.In() | ast.NotIn()]) if node is not parent.left:
            return ""
        case ast.Compare(ops=[ast.Is() | ast.IsNot()]):
            return "compared"
        case ast.If(test=test) | ast.IfExp(test=test) | ast.While(test=test) | ast.UnaryOp(ast.Not(), test) if (
            node is test
        ):
            return "tested"
        case ast.Assign(targets=[_]) | ast.For() | ast.Starred() | ast.keyword() | ast.comprehension():
            return "unpacked"
        case ast.FormattedValue() | ast.Match() | ast.BinOp(ast.Constant(str()), ast.Mod()):
            return "inspected"
    return "used"

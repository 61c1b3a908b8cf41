"""Finds where a function's text reads from outside, so that the rewritten function can tell `outside`.

An object can be put in a variable, passed on, or have one attribute or item taken, and nothing else of it matters.
Every other use may depend on all that it holds.
"""

from __future__ import annotations

import ast

from .syntax import Definition, at, bound_names, call, load, own_nodes, thunk

_IS_OUTER, _USE = "is_outer", "use"
"""The marks that `mark` leaves on nodes for `watched`."""


def mark(definition: Definition, owner: str) -> None:
    """Marks a definition's reads. It mangles private attributes as Python does in the class `owner`."""
    _mark_function(definition, set())
    for node in ast.walk(definition) if owner.strip("_") else ():
        if isinstance(node, ast.Attribute) and node.attr.startswith("__") and not node.attr.endswith("__"):
            node.attr = f"_{owner.lstrip('_')}{node.attr}"


def watched(original: ast.AST, rewritten: ast.expr) -> ast.expr:
    """The rewritten form of an expression, with the calls that its marks ask for."""
    if isinstance(original, ast.Name) and getattr(original, _IS_OUTER, False):
        rewritten = call("variable", thunk(ast.Name(original.id, ast.Load())))
    return call(use, rewritten) if (use := getattr(original, _USE, "")) else rewritten


def _mark_function(function: Definition, enclosing: set[str]) -> None:
    body = function.body if isinstance(function, ast.FunctionDef) else [function.body]
    parameters = {node.arg for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)}
    declared = {name for node in own_nodes(body) if isinstance(node, ast.Global) for name in node.names}
    shared = {name for node in own_nodes(body) if isinstance(node, ast.Nonlocal) for name in node.names}
    own = (enclosing | ((bound_names(body) | parameters) - shared)) - declared
    if declared or shared:
        _Updates(declared | shared).generic_visit(function)
    for node in function.body if isinstance(function, ast.FunctionDef) else body:
        _mark(node, function, own)


class _Updates(ast.NodeTransformer):
    """Puts `x = x` before each `x += y` of an outer variable, which has no node for the read."""

    def __init__(self, outer: set[str]) -> None:
        self._outer = outer

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt | list[ast.stmt]:
        if not (isinstance(node.target, ast.Name) and node.target.id in self._outer):
            return node
        return [at(ast.Assign([ast.Name(node.target.id, ast.Store())], load(node.target.id)), node), node]


def _mark(node: ast.AST, parent: ast.AST, own: set[str]) -> None:
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        for outer in filter(None, (*node.args.defaults, *node.args.kw_defaults, *getattr(node, "decorator_list", ()))):
            _mark(outer, node, own)
        return _mark_function(node, own)
    if isinstance(node, ast.Tuple) and _use(node, parent) == "inspected":
        setattr(node, _USE, "inspected")
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Load):
        setattr(node, _USE, _use(node, parent))
        setattr(node, _IS_OUTER, isinstance(node, ast.Name) and node.id not in own)
    own = own.union(*(bound_names([loop.target]) for loop in getattr(node, "generators", ())))
    for child in ast.iter_child_nodes(node):
        _mark(child, node, own)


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
        case ast.Assign(targets=[_]) | ast.For() | ast.Starred() | ast.keyword() | ast.comprehension():
            return "unpacked"
        case ast.FormattedValue() | ast.Match() | ast.BinOp(ast.Constant(str()), ast.Mod()):
            return "inspected"
    return "used"

"""Rewrites a function's expressions so that each call, operator and lookup asks `support` what to do."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

from .liveness import runs_later
from .reads import watched
from .syntax import (
    Definition,
    Unconvertible,
    assigns_inline,
    at,
    bound_names,
    call,
    function_of,
    load,
    own_nodes,
    support,
    suspends,
    thunk,
)

ITEM = "_pb_item"
_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.Pow: "pow", ast.MatMult: "matmul", ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.LShift: "lshift", ast.RShift: "rshift"},
}


def operator_name(op: ast.operator | ast.unaryop) -> ast.expr:
    return ast.Constant(_OPERATORS[type(op)])


def _pattern(target: ast.expr) -> Any:
    """The nesting of an assignment's target, as `destructured` takes it."""
    if isinstance(target, ast.Tuple | ast.List):
        return tuple(map(_pattern, target.elts))
    return ... if isinstance(target, ast.Starred) else None


def assigned_to(target: ast.expr, value: ast.expr) -> ast.expr:
    pattern = _pattern(target)
    return value if pattern is None else call("destructured", value, ast.Constant(pattern))


class Expressions(ast.NodeTransformer):
    def __init__(self, function: Definition) -> None:
        body = function.body if isinstance(function, ast.FunctionDef) else [function.body]
        self.declarations = [n for n in own_nodes(body) if isinstance(n, ast.Global | ast.Nonlocal)]
        self.outer = {name: declaration for declaration in self.declarations for name in declaration.names}
        self.parameters = [node.arg for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)]
        self.locals = (bound_names(body) | set(self.parameters)) - self.outer.keys()
        shared = (n.names for statement in body for n in ast.walk(statement) if isinstance(n, ast.Nonlocal))
        self.shared = {name for names in shared for name in names}

    def nested(self, node: Definition) -> Definition:
        raise NotImplementedError

    def visit(self, node: Any) -> Any:
        new = watched(node, super().visit(node))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            new = call("defined", new)
        return at(new, node) if hasattr(node, "lineno") else new

    def deferred(self, node: ast.expr, as_test: bool = False) -> ast.expr:
        if assigns_inline(node) or suspends([node]):
            raise Unconvertible(f"it has := or yield in a part of line {node.lineno} that may not run")
        return thunk(self.test(node) if as_test else self.visit(node))

    def test(self, node: ast.expr) -> ast.expr:
        """An expression of which only the truth matters."""
        if isinstance(node, ast.BoolOp):
            return at(self.logic(node, as_test=True), node)
        return at(call("truth", self.visit(node)), node)

    def logic(self, node: ast.BoolOp, as_test: bool) -> ast.expr:
        first = self.test(node.values[0]) if as_test else self.visit(node.values[0])
        others = (self.deferred(value, as_test) for value in node.values[1:])
        return call("and_" if isinstance(node.op, ast.And) else "or_", first, *others)

    def index(self, node: ast.expr) -> ast.expr:
        return ast.Subscript(support("index"), self.visit(node), ast.Load())

    def target(self, node: ast.Attribute | ast.Subscript) -> ast.expr:
        if isinstance(node, ast.Attribute):
            return call("AttributeOf", self.visit(node.value), ast.Constant(node.attr))
        return call("ItemOf", self.visit(node.value), self.index(node.slice))

    def before_assigning(self, name: str) -> ast.expr:
        """For a global or nonlocal variable."""
        if isinstance(self.outer[name], ast.Global):
            return call("assigns_global", thunk(ast.Constant(None)), ast.Constant(name))
        return call("assigns_nonlocal", thunk(load(name)))

    def iterable(self, node: ast.expr) -> ast.expr:
        """In the head of a `for`, a call such as `zip(a, b)` may give something that a counted loop can index."""
        if not isinstance(node, ast.Call) or (isinstance(node.func, ast.Name) and not node.args):
            return self.visit(node)
        arguments = [self.iterable(argument) for argument in node.args]
        keywords = [self.visit(keyword) for keyword in node.keywords]
        return at(ast.Call(call("iterating", self.visit(node.func)), arguments, keywords), node)

    # Operators

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        return self.logic(node, as_test=False)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return call("not_", self.test(node.operand))
        return call("unary", operator_name(node.op), self.visit(node.operand))

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        return call("operate", operator_name(node.op), self.visit(node.left), self.visit(node.right))

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        return call("choose", self.test(node.test), self.deferred(node.body), self.deferred(node.orelse))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if len(node.ops) == 1:
            comparison = ast.Constant(type(node.ops[0]).__name__)
            return call("compare", comparison, self.visit(node.left), self.visit(node.comparators[0]))
        links = [
            ast.Tuple([ast.Constant(type(op).__name__), self.deferred(right)], ast.Load())
            for op, right in zip(node.ops, node.comparators)
        ]
        return call("chain", self.visit(node.left), *links)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.expr:
        node.value = self.visit(node.value)
        if node.target.id not in self.outer:
            return node
        both = ast.Tuple([self.before_assigning(node.target.id), node], ast.Load())
        return ast.Subscript(both, ast.Constant(1), ast.Load())

    # Calls and lookups

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = node.func.id if isinstance(node.func, ast.Name) and not node.args else None
        if name == "super":
            node.args = [at(load(name), node) for name in ("__class__", *self.parameters[:1])]
            return node
        if name in ("vars", "dir"):
            raise Unconvertible(f"it uses {name}()")
        if name != "globals":
            self.generic_visit(node)
            node.func = at(call("callee", node.func), node)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return call("subscript", self.visit(node.value), self.index(node.slice))
        return ast.Attribute(self.target(node), "value", node.ctx)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return call("attribute", self.visit(node.value), ast.Constant(node.attr))
        return ast.Attribute(self.target(node), "value", node.ctx)

    def visit_Starred(self, node: ast.Starred) -> ast.expr:
        value = self.visit(node.value)
        node.value = at(call("consumed", value), node) if isinstance(node.ctx, ast.Load) else value
        return node

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        node.value = at(call("shown", self.visit(node.value)), node)
        if isinstance(node.format_spec, ast.JoinedStr):
            self.generic_visit(node.format_spec)
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        self.generic_visit(node)
        return call("formatted", node)

    # New objects

    def made(self, node: ast.expr) -> ast.expr:
        self.generic_visit(node)
        return call("new", node) if isinstance(getattr(node, "ctx", ast.Load()), ast.Load) else node

    visit_List = visit_Dict = visit_Set = visit_DictComp = visit_SetComp = made  # pyright: ignore[reportAssignmentType]

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.iter = at(call("consumed", self.visit(node.iter)), node.iter)
        node.ifs = [self.test(condition) for condition in node.ifs]
        return node

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        return call("listed", self.as_a_loop(node)) if _can_be_a_loop(node) else self.made(node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        return call("Generated", self.as_a_loop(node)) if _can_be_a_loop(node) else self.made(node)

    def as_a_loop(self, node: ast.ListComp | ast.GeneratorExp) -> ast.expr:
        """Each item has variables of its own, unless a closure could tell. Then all items assign to the same ones."""
        bound = _names_in(*(loop.target for loop in node.generators))
        is_shared = not set(bound).isdisjoint(_names_in(*runs_later(ast.iter_child_nodes(node))))
        first = self.iterable(node.generators[0].iter)
        if not is_shared:
            return self.clauses(first, node.generators, node.elt, is_shared)
        loop = _after(call("unbind", _mention(bound)), self.clauses(load(ITEM), node.generators, node.elt, is_shared))
        return ast.Call(function_of([ITEM, *bound], loop), [first, *(ast.Constant(None) for _ in bound)], [])

    def clauses(
        self, items: ast.expr, loops: Sequence[ast.comprehension], element: ast.expr, is_shared: bool
    ) -> ast.expr:
        target, inner = loops[0].target, loops[1:]
        if inner:
            rest = self.clauses(self.iterable(inner[0].iter), inner, element, is_shared)
        else:
            rest = call("Give", self.visit(element))
        for condition in reversed(loops[0].ifs):
            rest = call("When", self.test(condition), thunk(rest))
        if is_shared:
            names = _names_in(target)
            values = ast.Dict([ast.Constant(name) for name in names], [load(name) for name in names])
            rest = _after(call("rebind", _mention(names), _unpacking(target, values)), rest)
        elif isinstance(target, ast.Name):
            return call("Over", items, function_of([target.id], rest))
        return call("Over", items, function_of([ITEM], rest if is_shared else _unpacking(target, rest)))

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        return call("new", self.nested(node))  # pyright: ignore[reportArgumentType]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return self.nested(node)

    def visit_ClassDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_AsyncFunctionDef = visit_ClassDef  # pyright: ignore[reportAssignmentType]


def _can_be_a_loop(node: ast.ListComp | ast.GeneratorExp) -> bool:
    targets = [part for loop in node.generators for part in ast.walk(loop.target)]
    is_unusual = any(isinstance(part, ast.Attribute | ast.Subscript) for part in targets)
    return not (is_unusual or assigns_inline(node) or any(x.is_async for x in node.generators))


def _names_in(*nodes: ast.AST) -> list[str]:
    return sorted({part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)})


def _mention(names: Sequence[str]) -> ast.expr:
    return thunk(ast.Tuple(list(map(load, names)), ast.Load()))


def _after(first: ast.expr, second: ast.expr) -> ast.expr:
    return ast.Subscript(ast.Tuple([first, second], ast.Load()), ast.Constant(1), ast.Load())


def _unpacking(target: ast.expr, body: ast.expr) -> ast.expr:
    """The body, with the present item assigned to the target."""
    clause = ast.comprehension(target, ast.Tuple([assigned_to(target, load(ITEM))], ast.Load()), [], 0)
    return ast.Subscript(ast.ListComp(body, [clause]), ast.Constant(0), ast.Load())

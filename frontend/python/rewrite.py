"""Rewrites a function so that each piece of control flow, call and assignment asks `support` what to do.

A block of statements becomes a nested function. It returns None if it ran to its end, and otherwise an `Exit` that
stands for its `return`, `break` or `continue`.
"""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Sequence
from typing import Any

from .reads import watched
from .syntax import (
    JUMPS,
    Definition,
    Unconvertible,
    assigns_inline,
    at,
    bound_names,
    call,
    define,
    jumps,
    load,
    own_nodes,
    subscripted,
    support,
    thunk,
    written_names,
)

_NEEDS_ITS_FRAME = {"locals", "eval", "exec"}
_UNCONVERTIBLE = (ast.Yield, ast.YieldFrom, ast.Await, ast.TryStar)
_NUMERIC_CLASSES = {"bool", "int", "float", "ndarray", "generic", "number", "floating", "integer", "Number", "Real"}
_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.Pow: "pow", ast.MatMult: "matmul", ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.LShift: "lshift", ast.RShift: "rshift"},
}


def _operator(op: ast.operator | ast.unaryop) -> ast.expr:
    return ast.Constant(_OPERATORS[type(op)])


def _tests_numeric_type(node: ast.AST) -> bool:
    if isinstance(node, ast.MatchClass):
        return ast.unparse(node.cls).rpartition(".")[2] in _NUMERIC_CLASSES
    return isinstance(node, ast.MatchSingleton) and node.value is not None


def rewrite(node: Definition, enclosing: frozenset[str] = frozenset()) -> Definition:
    """Changes the tree in place, unless it raises `Unconvertible`."""
    for inner in own_nodes(node.body if isinstance(node, ast.FunctionDef) else [node.body]):
        if isinstance(inner, _UNCONVERTIBLE):
            raise Unconvertible("it is a generator, or uses await or except*")
        if isinstance(inner, ast.Name) and inner.id in _NEEDS_ITS_FRAME:
            raise Unconvertible(f"it uses {inner.id}")
    if isinstance(node, ast.Lambda):
        node.body = at(call("defined", _Statements(node, enclosing).visit(node.body)), node)
    else:
        node.body = _Statements(node, enclosing).function_body(node)
    return node


class _Expressions(ast.NodeTransformer):
    def __init__(self, function: Definition, enclosing: frozenset[str]) -> None:
        body = function.body if isinstance(function, ast.FunctionDef) else [function.body]
        self.declarations = [n for n in own_nodes(body) if isinstance(n, ast.Global | ast.Nonlocal)]
        self.outer = {name for declaration in self.declarations for name in declaration.names}
        self.parameters = [node.arg for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)]
        self.locals = (bound_names(body) | set(self.parameters)) - self.outer
        self.uncertain = enclosing | bound_names(body) | written_names(body)
        """The variables that may have no single value after traced control flow."""

    def visit(self, node: Any) -> Any:
        new = super().visit(node)
        return at(watched(node, new), node) if hasattr(node, "lineno") else new

    def deferred(self, node: ast.expr, as_test: bool = False) -> ast.expr:
        if assigns_inline(node):
            raise Unconvertible(f"it has := in a part of line {node.lineno} that may not run")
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

    def variables(self, names: set[str]) -> ast.expr:
        return call("Variables", thunk(ast.Tuple([load(name) for name in sorted(names & self.locals)], ast.Load())))

    def index(self, node: ast.expr) -> ast.expr:
        return ast.Subscript(support("index"), self.visit(node), ast.Load())

    def place(self, node: ast.expr) -> ast.expr:
        root, path = subscripted(node)
        is_local = isinstance(root, ast.Name) and root.id in self.locals
        return call("Place", self.variables({root.id}) if is_local else self.visit(root), *map(self.index, path))  # pyright: ignore[reportAttributeAccessIssue]

    def iterable(self, node: ast.expr) -> ast.expr:
        """In the head of a `for`, a call such as `zip(a, b)` may give something that a counted loop can index."""
        if not isinstance(node, ast.Call):
            return self.visit(node)
        arguments = [self.iterable(argument) for argument in node.args]
        keywords = [self.visit(keyword) for keyword in node.keywords]
        return at(ast.Call(call("iterating", self.visit(node.func)), arguments, keywords), node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        return self.logic(node, as_test=False)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return call("not_", self.test(node.operand))
        return call("unary", _operator(node.op), self.visit(node.operand))

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        return call("binary", _operator(node.op), self.visit(node.left), self.visit(node.right))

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

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return call("defined", node) if isinstance(node.ctx, ast.Load) and node.id in self.uncertain else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return call("subscript", self.visit(node.value), self.index(node.slice))
        if isinstance(node.ctx, ast.Store):
            return ast.Attribute(self.place(node), "value", ast.Store())
        return ast.Subscript(call("changed", self.visit(node.value)), self.visit(node.slice), node.ctx)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        owner = self.visit(node.value)
        if isinstance(node.ctx, ast.Load):
            return call("attribute", owner, ast.Constant(node.attr))
        node.value = at(call("changed", owner, ast.Constant(node.attr)), node)
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        return call("new", self.generic_visit(node))  # pyright: ignore[reportArgumentType]

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.iter = at(call("consumed", self.visit(node.iter)), node.iter)
        node.ifs = [self.visit(condition) for condition in node.ifs]
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        return self.nested(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return self.nested(node)

    def nested(self, node: Definition) -> Definition:
        try:
            return rewrite(copy.deepcopy(node), frozenset(self.uncertain))
        except Unconvertible:
            return node

    def visit_ClassDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_AsyncFunctionDef = visit_ClassDef  # pyright: ignore[reportAssignmentType]


class _Statements(_Expressions):
    def __init__(self, function: Definition, enclosing: frozenset[str]) -> None:
        super().__init__(function, enclosing)
        self.counter = itertools.count()

    def function_body(self, node: ast.FunctionDef) -> list[ast.stmt]:
        # An annotation makes a variable local without giving it a value, so that blocks can declare it nonlocal.
        own = [ast.AnnAssign(ast.Name(name, ast.Store()), ast.Constant(None), None, 1) for name in sorted(self.locals)]
        body = self.block([*node.body, at(ast.Return(None), node.body[-1])], outermost=True)
        return [at(statement, node) for statement in (*self.declarations, ast.Expr(support("defined")), *own, *body)]

    def function(self, body: Sequence[ast.stmt], into: list[ast.stmt], *parameters: str) -> ast.expr:
        """Defines a block as a function, and gives its name."""
        bound = bound_names(body)
        return self.defined_as(self.block(body), bound, into, *parameters)

    def defined_as(self, body: list[ast.stmt], bound: set[str], into: list[ast.stmt], *parameters: str) -> ast.expr:
        name, shared = f"_pb_block{next(self.counter)}", sorted(bound & self.locals)
        into.append(define(name, parameters, [*self.declarations, *([ast.Nonlocal(shared)] if shared else []), *body]))
        return load(name)

    def changed_by(self, *statements: ast.AST) -> ast.expr:
        return self.variables(bound_names(statements) | written_names(statements))

    def block(self, statements: Sequence[ast.stmt], outermost: bool = False) -> list[ast.stmt]:
        done: list[ast.stmt] = []
        for i, statement in enumerate(statements):
            new: list[ast.stmt] = []
            if not jumps([statement]):
                self.statement(statement, new)
                done += (at(node, statement) for node in new)
                continue
            if isinstance(statement, JUMPS):
                new.append(ast.Return(self.jump(statement, outermost)))
            else:
                exit = self.followed(statement, list(statements[i + 1 :]), new)
                new.append(ast.Return(call("result", exit) if outermost else exit))
            return done + [at(node, statement) for node in new]
        return done or [ast.Pass()]

    def jump(self, node: ast.stmt, outermost: bool) -> ast.expr:
        if not isinstance(node, ast.Return):
            return support("BREAK" if isinstance(node, ast.Break) else "CONTINUE")
        value = self.visit(node.value) if node.value else ast.Constant(None)
        return value if outermost else call("returns", value)

    def followed(self, node: ast.stmt, rest: list[ast.stmt], into: list[ast.stmt]) -> ast.expr:
        """A statement that may jump, and those after it."""
        if isinstance(node, ast.If) and isinstance(node.body[-1], JUMPS):
            node.orelse, rest = node.orelse + rest, []
        changed = self.changed_by(*rest)
        if isinstance(node, ast.If | ast.While | ast.For):
            exit = self.control(node, into)
        else:
            if isinstance(node, ast.Try) and (jumps(node.finalbody) or (node.orelse and jumps(node.body))):
                raise Unconvertible(f"it jumps from the finally, or past the else, of line {node.lineno}")
            bound, body = bound_names([node]), []
            self.statement(node, body)
            exit = ast.Call(self.defined_as(body, bound, into), [], [])
        return call("then", exit, self.function(rest, into), changed) if rest else exit

    def control(self, node: ast.If | ast.While | ast.For, into: list[ast.stmt]) -> ast.expr:
        if isinstance(node, ast.If):
            changed = self.changed_by(*node.body, *node.orelse)
            arms = self.function(node.body, into), self.function(node.orelse, into)
            return call("branch", self.test(node.test), *arms, changed)
        if isinstance(node, ast.For):
            body = [at(ast.Assign([node.target], load("_pb_item")), node), *node.body]
            changed = self.changed_by(*body)
            loop = call("for_", self.iterable(node.iter), self.function(body, into, "_pb_item"), changed)
        else:
            if assigns_inline(node.test) and not node.orelse:
                leave = at(ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Break()], []), node)
                node.test, node.body = at(ast.Constant(True), node), [leave, *node.body]
            changed = self.changed_by(*node.body)
            loop = call("while_", self.deferred(node.test, as_test=True), self.function(node.body, into), changed)
        if not node.orelse:
            return call("after_loop", loop)
        changed = self.changed_by(*node.orelse)
        return call("after_loop", loop, self.function(node.orelse, into), changed)

    def statement(self, node: ast.stmt, into: list[ast.stmt]) -> None:
        if isinstance(node, ast.If | ast.While | ast.For):
            return into.append(ast.Expr(self.control(node, into)))
        into += (
            ast.Expr(call("assigns_outer", ast.Constant(name), thunk(load(name))))
            for name in bound_names([node]) & self.outer
        )
        match node:
            case ast.Global() | ast.Nonlocal() | ast.AnnAssign(value=None):
                pass
            case ast.AnnAssign(value=ast.expr() as value):
                self.statement(at(ast.Assign([node.target], value), node), into)
            case ast.Assign():
                is_alias = isinstance(node.value, ast.Name)
                self.generic_visit(node)
                node.value = node.value if is_alias else at(call("new", node.value), node)
                into.append(node)
            case ast.AugAssign() if isinstance(node.target, ast.Subscript) or bound_names([node.target]) & self.locals:
                place = self.place(node.target)
                into.append(ast.Expr(call("augment", place, _operator(node.op), self.deferred(node.value))))
            case ast.AugAssign(target=ast.Attribute(value=owner, attr=name)):
                place = call("Field", self.visit(owner), ast.Constant(name))
                into.append(ast.Expr(call("augment", place, _operator(node.op), self.deferred(node.value))))
            case ast.Assert():
                error = ast.Call(load("AssertionError"), [node.msg] if node.msg else [], [])
                check = ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Raise(error, None)], [])
                if __debug__:
                    self.statement(at(check, node), into)
            case ast.Raise(exc=ast.expr() as error):
                node.exc = at(call("raised", self.visit(error)), node)
                into.append(node)
            case ast.With() | ast.Try() | ast.Match():
                into.append(self.compound(node))
            case _:
                into.append(self.visit(node))

    def compound(self, node: ast.With | ast.Try | ast.Match) -> ast.stmt:
        if isinstance(node, ast.Match):
            node.subject = self.visit(node.subject)
            if any(_tests_numeric_type(part) for case in node.cases for part in ast.walk(case.pattern)):
                node.subject = at(call("matched_by_type", node.subject), node)
        elif isinstance(node, ast.With):
            node.items = [self.visit(item) for item in node.items]
        for part in (node, *getattr(node, "cases", ()), *getattr(node, "handlers", ())):
            for field in ("body", "orelse", "finalbody"):
                if getattr(part, field, None):
                    setattr(part, field, [at(new, node) for new in self.block(getattr(part, field))])
        if isinstance(node, ast.Try) and node.handlers:
            # No handler may take a refusal for the failure that it was written for.
            node.body = [at(ast.With([ast.withitem(call("catching"))], node.body), node)]
            node.handlers.insert(0, at(ast.ExceptHandler(support("Error"), None, [ast.Raise()]), node))
        return node

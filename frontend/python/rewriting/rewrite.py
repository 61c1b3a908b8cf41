"""Rewrites a function so that each piece of control flow and each assignment asks `support` what to do.

A block of statements becomes a nested function. It returns None if it ran to its end, and otherwise an `Exit` that
stands for its `return`, `break` or `continue`.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterable, Sequence

from .expressions import ITEM, Expressions, assigned_to, operator_name
from .liveness import LiveVariables
from .syntax import (
    JUMPS,
    Definition,
    Unconvertible,
    assigns_inline,
    at,
    bound_names,
    call,
    copied,
    define,
    jumps,
    load,
    own_nodes,
    support,
    suspends,
    thunk,
)

_VALUE = "_pb_value"
_NEEDS_ITS_FRAME = {"locals", "eval", "exec"}
_NUMERIC_CLASSES = {"bool", "int", "float", "ndarray", "generic", "number", "floating", "integer", "Number", "Real"}


def _tests_numeric_type(node: ast.AST) -> bool:
    if isinstance(node, ast.MatchClass):
        return ast.unparse(node.cls).rpartition(".")[2] in _NUMERIC_CLASSES
    return isinstance(node, ast.MatchSingleton) and node.value is not None


def _mention(names: Iterable[str]) -> ast.expr:
    return thunk(ast.Tuple([load(name) for name in sorted(names)], ast.Load()))


def rewrite(node: Definition) -> Definition:
    """Changes the tree in place, unless it raises `Unconvertible`."""
    for inner in own_nodes(node.body if isinstance(node, ast.FunctionDef) else [node.body]):
        if isinstance(inner, ast.Await | ast.TryStar):
            raise Unconvertible("it uses await or except*")
        if isinstance(inner, ast.Name) and inner.id in _NEEDS_ITS_FRAME:
            raise Unconvertible(f"it uses {inner.id}")
    if isinstance(node, ast.Lambda):
        node.body = at(call("defined", _Statements(node).visit(node.body)), node)
    else:
        node.body.append(at(ast.Return(None), node.body[-1]))
        node.body = _Statements(node).function_body(node)
    return node


class _Statements(Expressions):
    def __init__(self, function: Definition) -> None:
        super().__init__(function)
        self.counter = itertools.count()
        self.liveness = LiveVariables(function.body if isinstance(function, ast.FunctionDef) else [])

    def nested(self, node: Definition) -> Definition:
        try:
            inner = rewrite(copied(node))
        except Unconvertible:
            inner = node
        inner.args.defaults = [self.visit(default) for default in inner.args.defaults]
        inner.args.kw_defaults = [default and self.visit(default) for default in inner.args.kw_defaults]
        if isinstance(inner, ast.FunctionDef):
            inner.decorator_list = [self.visit(decorator) for decorator in inner.decorator_list]
        return inner

    def function_body(self, node: ast.FunctionDef) -> list[ast.stmt]:
        # An annotation makes a variable local without giving it a value, so that blocks can declare it nonlocal.
        own = [ast.AnnAssign(ast.Name(name, ast.Store()), ast.Constant(None), None, 1) for name in sorted(self.locals)]
        first = ast.Expr(call("shares", _mention(shared)) if (shared := self.shared & self.locals) else support("new"))
        keywords = [ast.Expr(call("new", load(node.args.kwarg.arg)))] if node.args.kwarg else []
        body = self.in_generator(node.body) if suspends(node.body) else self.block(node.body, outermost=True)
        return [at(statement, node) for statement in (*self.declarations, *own, first, *keywords, *body)]

    def function(self, body: Sequence[ast.stmt], into: list[ast.stmt], *parameters: str) -> ast.expr:
        """Defines a block as a function, and gives its name."""
        bound = bound_names(body)
        return self.defined_as(self.block(body), bound, into, *parameters)

    def defined_as(self, body: list[ast.stmt], bound: set[str], into: list[ast.stmt], *parameters: str) -> ast.expr:
        name, shared = f"_pb_block{next(self.counter)}", sorted(bound & self.locals)
        into.append(define(name, parameters, [*self.declarations, *([ast.Nonlocal(shared)] if shared else []), *body]))
        return load(name)

    def variables(self, statements: Sequence[ast.stmt], live: frozenset[str] | None) -> ast.expr:
        """Those that the statements assign to, given which are read afterwards."""
        assigned = bound_names(statements) & self.locals
        dead = set[str]() if live is None else assigned - live
        return call("Variables", _mention(assigned - dead), _mention(dead))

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

    def in_generator(self, statements: Sequence[ast.stmt]) -> list[ast.stmt]:
        """What yields or jumps cannot move into a function, so that control flow stays Python's own."""
        done: list[ast.stmt] = []
        for node in statements:
            if not (
                jumps([node])
                or (suspends([node]) and hasattr(node, "cases" if isinstance(node, ast.Match) else "body"))
            ):
                done += self.block([node])
            elif isinstance(node, JUMPS):
                done.append(self.visit(node))
            elif isinstance(node, ast.With | ast.Try | ast.Match):
                done.append(self.compound(node, self.in_generator))
            else:
                assert isinstance(node, ast.If | ast.While | ast.For)
                if isinstance(node, ast.For):
                    node.iter = at(call("consumed", self.iterable(node.iter)), node)
                    node.body.insert(0, at(ast.Assign([node.target], load(ITEM)), node))
                    node.target = at(ast.Name(ITEM, ast.Store()), node)
                else:
                    node.test = self.test(node.test)
                node.body, node.orelse = self.in_generator(node.body), self.in_generator(node.orelse)
                done.append(node)
        return done

    def jump(self, node: ast.stmt, outermost: bool) -> ast.expr:
        if not isinstance(node, ast.Return):
            return support("BREAK" if isinstance(node, ast.Break) else "CONTINUE")
        value = self.visit(node.value) if node.value else ast.Constant(None)
        return value if outermost else call("returns", value)

    def followed(self, node: ast.stmt, rest: list[ast.stmt], into: list[ast.stmt]) -> ast.expr:
        """A statement that may jump, and those after it."""
        after = self.liveness.after
        if isinstance(node, ast.If) and isinstance(node.body[-1], JUMPS) and rest:
            node.orelse, after[node], rest = node.orelse + rest, after[rest[-1]], []
        changed = self.variables(rest, after.get(rest[-1]) if rest else None)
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
        after = self.liveness.after.get(node)
        if isinstance(node, ast.If):
            changed = self.variables([*node.body, *node.orelse], after)
            arms = self.function(node.body, into), self.function(node.orelse, into)
            return call("branch", self.test(node.test), *arms, changed)
        live = self.liveness.between_trips[node] | self.liveness.after[node]
        if isinstance(node, ast.For):
            body = [at(ast.Assign([node.target], load(ITEM)), node), *node.body]
            changed = self.variables(body, live)
            loop = call("for_", self.iterable(node.iter), self.function(body, into, ITEM), changed)
        else:
            if assigns_inline(node.test) and not node.orelse:
                leave = at(ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Break()], []), node)
                node.test, node.body = at(ast.Constant(True), node), [leave, *node.body]
            changed = self.variables(node.body, live)
            loop = call("while_", self.deferred(node.test, as_test=True), self.function(node.body, into), changed)
        if not node.orelse:
            return call("after_loop", loop)
        changed = self.variables(node.orelse, after)
        return call("after_loop", loop, self.function(node.orelse, into), changed)

    def statement(self, node: ast.stmt, into: list[ast.stmt]) -> None:
        if isinstance(node, ast.If | ast.While | ast.For):
            return into.append(ast.Expr(self.control(node, into)))
        into += (ast.Expr(self.before_assigning(name)) for name in sorted(bound_names([node]) & self.outer.keys()))
        match node:
            case ast.Global() | ast.Nonlocal() | ast.AnnAssign(value=None):
                pass
            case ast.AnnAssign(value=ast.expr() as value):
                self.assign([node.target], self.visit(value), into)
            case ast.Assign():
                self.assign(node.targets, self.visit(node.value), into)
            case ast.AugAssign(target=ast.Name(id=name)):
                old = call("defined", call("variable", thunk(load(name))) if name in self.outer else load(name))
                into.append(
                    ast.Assign([node.target], call("in_place", operator_name(node.op), old, self.visit(node.value)))
                )
            case ast.AugAssign(target=ast.Attribute() | ast.Subscript() as target):
                into.append(
                    ast.Expr(call("augment", self.target(target), operator_name(node.op), self.deferred(node.value)))
                )
            case ast.Assert():
                error = ast.Call(load("AssertionError"), [node.msg] if node.msg else [], [])
                check = ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Raise(error, None)], [])
                if __debug__:
                    self.statement(at(check, node), into)
            case ast.Raise(exc=ast.expr() as error):
                node.exc = at(call("raised", self.visit(error)), node)
                into.append(node)
            case ast.With() | ast.Try() | ast.Match():
                into.append(self.compound(node, self.block))
            case ast.FunctionDef():
                into += (
                    self.visit(node),
                    ast.Expr(call("new", load(node.name)) if not node.decorator_list else support("new")),
                )
            case _:
                into.append(self.visit(node))

    def assign(self, targets: Sequence[ast.expr], value: ast.expr, into: list[ast.stmt]) -> None:
        if len(targets) > 1:
            into.append(ast.Assign([ast.Name(_VALUE, ast.Store())], value))
        for target in targets:
            given = assigned_to(target, load(_VALUE) if len(targets) > 1 else value)
            rests = [x.value for x in ast.walk(target) if isinstance(x, ast.Starred) and isinstance(x.value, ast.Name)]
            into.append(ast.Assign([self.visit(target)], given))
            into += (ast.Expr(call("new", load(ast.unparse(rest)))) for rest in rests)

    def compound(
        self, node: ast.With | ast.Try | ast.Match, block: Callable[[list[ast.stmt]], list[ast.stmt]]
    ) -> ast.stmt:
        if isinstance(node, ast.Match):
            is_by_type = any(_tests_numeric_type(part) for case in node.cases for part in ast.walk(case.pattern))
            node.subject = at(call("matched", self.visit(node.subject), ast.Constant(is_by_type)), node)
            for case in node.cases:
                case.guard = case.guard and self.test(case.guard)
        for item in node.items if isinstance(node, ast.With) else ():
            self.generic_visit(item)
            item.context_expr = at(call("Managed", item.context_expr), node)
        for part in (node, *getattr(node, "cases", ()), *getattr(node, "handlers", ())):
            for field in ("body", "orelse", "finalbody"):
                if getattr(part, field, None):
                    setattr(part, field, [at(new, node) for new in block(getattr(part, field))])
        if isinstance(node, ast.Try) and node.handlers:
            node.body = [at(ast.With([ast.withitem(call("catching"))], node.body), node)]
            node.handlers.insert(0, at(ast.ExceptHandler(support("OURS"), None, [ast.Raise()]), node))
        return node

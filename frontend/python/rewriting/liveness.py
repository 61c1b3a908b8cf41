"""Which variables may still be read. Traced control flow need not carry the others."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from .syntax import own_nodes

Names = frozenset[str]
_CONSUMERS = {"sum", "min", "max", "any", "all", "list", "tuple", "sorted"}


def runs_later(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    """The definitions and generator expressions among some code, unless a call uses them up on the spot."""
    own = list(own_nodes(nodes))
    calls = (node for node in own if isinstance(node, ast.Call) and isinstance(node.func, ast.Name))
    used_up = {argument for call in calls if ast.unparse(call.func) in _CONSUMERS for argument in call.args}
    definitions = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda
    return [n for n in own if isinstance(n, definitions) or (isinstance(n, ast.GeneratorExp) and n not in used_up)]


def _read(*nodes: ast.AST) -> Names:
    names: set[str] = set()
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        match node:
            case ast.Name(id=name, ctx=ast.Load() | ast.Del()) | ast.AugAssign(target=ast.Name(id=name)):
                names.add(name)
    return frozenset(names)


def _assigned(*targets: ast.expr) -> Names:
    nested = (_assigned(*target.elts) for target in targets if isinstance(target, ast.Tuple | ast.List))
    return frozenset(target.id for target in targets if isinstance(target, ast.Name)).union(*nested)


class LiveVariables:
    """For each statement of one function, the variables that may be read once it has ended, in whichever way."""

    def __init__(self, body: Sequence[ast.stmt]) -> None:
        self.after: dict[ast.stmt, Names] = {}
        self.between_trips: dict[ast.stmt, Names] = {}
        self._block(body, frozenset(), frozenset(), _read(*runs_later(body)))

    def _block(self, statements: Sequence[ast.stmt], live: Names, after_jump: Names, always: Names) -> Names:
        """What is live before a block, given what is after it, after a `break` or `continue`, and throughout."""
        for node in reversed(statements):
            self.after[node] = live | after_jump | always
            live = self._statement(node, live, after_jump, always)
        return live

    def _statement(self, node: ast.stmt, live: Names, after_jump: Names, always: Names) -> Names:
        match node:
            case ast.Break() | ast.Continue():
                return after_jump
            case ast.Return() | ast.Raise():
                return _read(node)
            case ast.Assign():
                return live - _assigned(*node.targets) | _read(node)
            case ast.If():
                arms = (self._block(arm, live, after_jump, always) for arm in (node.body, node.orelse))
                return _read(node.test).union(*arms)
            case ast.For():
                return self._loop(node, live, after_jump, always) | _read(node.iter)
            case ast.While():
                return self._loop(node, live, after_jump, always)
            case _:  # an exception may lead from any part of a `try` or a `with` to any other, or past it
                live |= _read(node)
                for part in (node, *getattr(node, "cases", ()), *getattr(node, "handlers", ())):
                    for field in ("body", "orelse", "finalbody"):
                        self._block(getattr(part, field, ()), live, after_jump, always | live | after_jump)
                return live | after_jump if isinstance(node, ast.With | ast.Try | ast.Match) else live

    def _loop(self, node: ast.For | ast.While, live: Names, after_jump: Names, always: Names) -> Names:
        head = node.target if isinstance(node, ast.For) else node.test
        between = live | self._block(node.orelse, live, after_jump, always) | _read(head)
        while not (first := self._block(node.body, between, between, always) - _assigned(head)) <= between:
            between |= first
        self.between_trips[node] = between | always
        return between

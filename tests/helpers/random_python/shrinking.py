"""Cuts a failing program down to the few lines that still fail in the same way."""

import ast
import contextlib
import re
import textwrap
from dataclasses import replace

from .comparison import compare


def shrunk(program, seed):
    symptom = _symptom(compare(program, seed))
    while True:
        smaller = (replace(program, body=body) for body in _smaller(program.body))
        if (found := next((p for p in smaller if _symptom(compare(p, seed)) == symptom), None)) is None:
            return program
        program = found


def _symptom(outcome):
    return outcome.verdict, re.sub(r"[^A-Za-z]", "", outcome.reason.partition("Mismatched")[0])[:80]


def _smaller(body):
    """The body without one statement, with a block in place of its head, or with one term of a sum or the other."""
    for place in range(len(list(ast.walk(ast.parse(body))))):
        for choice in range(2):
            tree = ast.parse(body)
            node = list(ast.walk(tree))[place]
            if (parts := _parts(node))[choice:]:
                with contextlib.suppress(SyntaxError):  # such as an empty block, or a `break` outside any loop
                    smaller = ast.unparse(_Replacing(node, parts[choice]).visit(tree))
                    compile(f"def f():\n{textwrap.indent(smaller, ' ')}", "", "exec")
                    yield smaller


def _parts(node):
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return [node.left, node.right]
    if isinstance(node, ast.If | ast.For | ast.While):
        return [[], node.body]
    is_counter = isinstance(node, ast.AugAssign) and ast.unparse(node).startswith("i")  # which ends a `while`
    return [[]] if isinstance(node, ast.stmt) and not (isinstance(node, ast.Return) or is_counter) else []


class _Replacing(ast.NodeTransformer):
    def __init__(self, old, new):
        self.old, self.new = old, new

    def visit(self, node):
        return self.new if node is self.old else self.generic_visit(node)

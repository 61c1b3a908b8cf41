"""Divides TorchDynamo's graph into segments that we compile, and the operators between them that PyTorch runs."""

from __future__ import annotations

import contextlib
import itertools
import logging
import operator
import os
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch  # pyright: ignore[reportMissingImports]
from torch import Tensor, fx  # pyright: ignore[reportMissingImports]
from torch._subclasses import FakeTensor  # pyright: ignore[reportMissingImports]
from torch.fx.experimental.symbolic_shapes import statically_known_false  # pyright: ignore[reportMissingImports]
from torch.fx.node import map_aggregate, map_arg  # pyright: ignore[reportMissingImports]
from torch.utils.checkpoint import checkpoint  # pyright: ignore[reportMissingImports]

from .....lowering.code.target import Target
from .....lowering.stages import Options
from .....runtime.resumable import Setup
from .fallback import FallbackWarning, Runner, guarded
from .glue import Glue
from .recording import Conflict, Recording, Refused, kind_of, storage_of, tensors_in
from .roles import Role, attribute_of, call, example_of, name_of_node, role_of

log = logging.getLogger("pullback")


def compile_graph(
    module: fx.GraphModule, example_inputs: Sequence[Any], options: Mapping[str, bool] | None = None, mode: str = ""
) -> Runner:
    """What `torch.compile` calls for each graph. The `options` are `pb.jit`'s, and every `mode` is the same to us."""
    target, left = Target.host(), set[str]()
    if not os.environ.get("PULLBACK_NUM_THREADS"):  # TorchDynamo compiles again when PyTorch's number changes
        target = replace(target, threads=torch.get_num_threads())
    setup = Setup(Options.given(options or {}), target, prefers_openmp=torch.backends.openmp.is_available())
    runner = _compiled(module, setup, left)
    if left:
        warnings.warn(f"pullback leaves these to PyTorch: {', '.join(sorted(left))}", FallbackWarning, stacklevel=2)
    return runner


def _compiled(module: fx.GraphModule, setup: Setup, left: set[str]) -> Runner:
    """Adds the names of what PyTorch runs to `left`."""
    if barred := {name_of_node(node) for node in module.graph.nodes if role_of(node) is Role.BARRED}:
        left.add(f"the whole graph around {' and '.join(sorted(barred))}")
        return module.forward
    excluded: set[str] = set()
    while True:
        partition = _Partition(module, Glue(setup), excluded)
        try:
            runner = partition.runner()
        except Exception as error:  # a row of the table may not take all of its operator's options
            if (failed := getattr(error, "fx_node", None)) is None or kind_of(failed) in excluded:
                raise
            log.debug("%s cannot be traced", failed.format_node(), exc_info=error)
            excluded.add(kind_of(failed))
        else:
            left |= partition.left
            return runner


class _Partition:
    def __init__(self, module: fx.GraphModule, glue: Glue, excluded: Collection[str]) -> None:
        self.module, self.glue, self.excluded = module, glue, excluded
        self.left: set[str] = set()
        self.outside: dict[fx.Node, Any] = {}
        """What stands for each node in the glue."""
        self.overwritten: set[int] = set()
        """The storages of the examples that compiled code writes."""
        self._passed: set[fx.Node] = set()
        self._modes: dict[fx.Node, Any] = {}
        self._checkpoints = itertools.count()
        self._open()

    def _open(self) -> None:
        self.recording, self.may_differentiate = Recording(self.excluded), torch.is_grad_enabled()
        self.inside: dict[fx.Node, Any] = {}
        self.given: dict[fx.Node, Tensor] = {}
        """The recording's stand-in for each node of the glue that it reads."""
        self.postponed: list[fx.Node] = []
        """Changes of mode. The recording knows of them, so they can wait until its code has run."""

    def runner(self) -> Runner:
        with torch.set_grad_enabled(torch.is_grad_enabled()), self._leaving_autocast():
            for node in self.module.graph.nodes:
                self._visit(node)
                self._passed.add(node)
        examples = [example_of(node) for node in self.module.graph.find_nodes(op="placeholder")]
        storages = {
            i: storage_of(x) for i, x in enumerate(examples) if isinstance(x, Tensor) and x.layout is torch.strided
        }
        written = [i for i, storage in storages.items() if storage in self.overwritten]
        return guarded(fx.GraphModule(self.module, self.glue.graph).forward, self.module.forward, storages, written)

    def _visit(self, node: fx.Node) -> None:
        role = role_of(node)
        if role is Role.MODE:
            self._set_mode(node)
            if self.may_differentiate or not torch.is_grad_enabled():
                return self.postponed.append(node)
            self._close()
        elif role is Role.FORMULA:
            self.inside[node] = example_of(node)
            return
        elif role is Role.GIVEN and self._reads_the_recording(node):
            if node.target is operator.getitem:
                self.inside[node] = call(node, map_arg(node.args, self._operand), {})
                return
            self._close()
        elif role in (Role.OPERATOR, Role.CHECKPOINT, Role.FOREIGN):
            if role is not Role.FOREIGN and self._records(node):
                return
            self.left |= {name_of_node(node)} if role is Role.FOREIGN else set()
            self._close()
        elif role is Role.OUTPUT:
            self._close(is_last=True)
        self._leave(node)

    # Recording

    def _reads_the_recording(self, node: fx.Node) -> bool:
        written = {storage_of(memory.example) for memory in self.recording.inputs if memory.is_overwritten}
        return any(
            x in self.inside or storage_of(example) in written
            for x in node.all_input_nodes
            for example in tensors_in(example_of(x))
        )

    def _records(self, node: fx.Node) -> bool:
        try:
            self.inside[node] = self._recorded(node)
        except Exception as error:  # whatever it is, PyTorch can run the node, or else will say what is wrong
            if isinstance(error, Conflict) and (self.inside or len(self.given) > len(node.all_input_nodes)):
                self._close()
                return self._records(node)
            log.debug("PyTorch will run %s", node.format_node(), exc_info=error)
            if role_of(node) is not Role.CHECKPOINT:
                self.left.add(error.args[0] if isinstance(error, Refused) and error.args else name_of_node(node))
            return False
        return True

    def _recorded(self, node: fx.Node) -> Any:
        recording, example = self.recording, example_of(node)
        with self._fake_mode(node), recording.attempt():
            args, kwargs = map_arg((node.args, node.kwargs), self._operand)
            writes = recording.writes
            with recording:
                result = self._evaluate(node, args, kwargs, {})
            found, expected = tensors_in(result), tensors_in(example)
            if not (found or recording.writes > writes) or (example is not None and not _agree(found, expected)):
                raise Refused
            memories = {recording.view_of(x).memory for x in found}
            is_new = memories.isdisjoint(recording.view_of(x).memory for x in tensors_in((args, kwargs)))
            return recording.conformed(result, example) if is_new and isinstance(example, Tensor) else result

    def _evaluate(self, node: fx.Node, args: Any, kwargs: Any, notes: dict[str, Any]) -> Any:
        if role_of(node) is Role.CHECKPOINT:
            notes = {"ac_graph_id": next(self._checkpoints)} | notes
            return self._evaluate_graph(args[0], args[1:], notes)
        self.recording.notes = {
            key: node.meta[key] for key in ("stack_trace", "nn_module_stack") if key in node.meta
        } | notes
        return call(node, args, kwargs)

    def _evaluate_graph(self, module: fx.GraphModule, arguments: Sequence[Any], notes: dict[str, Any]) -> Any:
        values = dict(zip(module.graph.find_nodes(op="placeholder"), arguments, strict=True))
        for node in module.graph.nodes:
            if role_of(node) in (Role.FOREIGN, Role.BARRED):
                raise Refused
            if node.op == "get_attr":
                values[node] = attribute_of(node)
            elif node.op in ("call_function", "call_method"):
                args, kwargs = map_arg((node.args, node.kwargs), values.get)
                values[node] = self._evaluate(node, args, kwargs, notes)
        return map_arg(module.graph.output_node().args[0], values.get)

    def _operand(self, node: fx.Node) -> Any:
        if node in self.inside:
            return self.inside[node]
        if node.op == "get_attr" and isinstance(x := attribute_of(node), fx.GraphModule):
            return x
        if not isinstance(example := example_of(node), Tensor):
            if example is None or tensors_in(example):
                raise Refused
            return example
        if (home := self.outside[node]) not in self.given:
            self.given[home] = self.recording.input(example)
        return self.given[home]

    def _fake_mode(self, node: fx.Node) -> Any:
        examples = tensors_in([example_of(x) for x in (node, *node.all_input_nodes)])
        return next(x.fake_mode for x in examples if isinstance(x, FakeTensor))

    def _close(self, is_last: bool = False) -> None:
        recording = self.recording
        wanted = {node: x for node, x in self.inside.items() if not self._passed.issuperset(node.users)}
        given = {recording.view_of(x).memory: home for home, x in self.given.items()}
        self.overwritten |= {storage_of(memory.example) for memory in given if memory.is_overwritten}
        views = dict.fromkeys(map(recording.view_of, tensors_in([*wanted.values()])))
        found = self.glue.run(recording, given, [*views], is_last)
        for node, value in wanted.items():
            self.outside[node] = map_aggregate(
                _plain(value), lambda x: found[recording.view_of(x)] if isinstance(x, Tensor) else self.glue.number(x)
            )
        for node in self.postponed:
            self._leave(node)
        self._open()

    # What PyTorch runs

    def _leave(self, node: fx.Node) -> None:
        for x in node.all_input_nodes:
            if x not in self.outside:
                self.outside[x] = map_aggregate(_plain(self.inside[x]), self.glue.number)
        if role_of(node) is Role.CHECKPOINT:
            body = attribute_of(node.all_input_nodes[0])
            run = _compiled(body, self.glue.setup, self.left)
            copy = self.glue.call(_checkpointed(run), *map_arg(node.args[1:], self.outside.get))
        else:
            copy = self.glue.graph.node_copy(node, self.outside.get)
        self.outside[node] = copy
        self.glue.note_symbols(copy, example_of(node))

    def _set_mode(self, node: fx.Node) -> None:
        if node.target is torch.amp.autocast_mode._exit_autocast:
            call(node, [self._modes.pop(node.all_input_nodes[0])], {})
        elif (mode := call(node, node.args, node.kwargs)) is not None:
            self._modes[node] = mode

    @contextlib.contextmanager
    def _leaving_autocast(self) -> Iterator[None]:
        try:
            yield
        finally:
            while self._modes:
                torch.amp.autocast_mode._exit_autocast(self._modes.popitem()[1])


def _plain(value: Any) -> Any:
    """PyTorch's named tuples and sizes as tuples, which a graph can hold."""
    return tuple(value) if isinstance(value, tuple) else value


def _agree(found: Sequence[Tensor], expected: Sequence[Tensor]) -> bool:
    """Autocast, for one, does not reach the parts of an operator that is decomposed below autograd."""
    return len(found) == len(expected) and all(
        x.dtype == y.dtype
        and x.ndim == y.ndim
        and not x.requires_grad
        and not any(statically_known_false(m == n) for m, n in zip(x.shape, y.shape))
        for x, y in zip(found, expected)
    )


def _checkpointed(run: Runner) -> Runner:
    def checkpointed(*args: Any) -> Any:
        return checkpoint(run, *args, use_reentrant=False)

    return checkpointed

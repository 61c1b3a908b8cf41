"""Runs PyTorch's functions on tensors without data, and writes them down as pure operators of our table.

It watches below autograd, where a layer such as `linear` or `lstm` is still one operator. Each tensor is a view of a
`Memory`, so an in-place operator only gives that memory a new value, which the other views read when next used.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch  # pyright: ignore[reportMissingImports]
from torch import Tensor, fx  # pyright: ignore[reportMissingImports]
from torch._dispatch.python import enable_python_dispatcher  # pyright: ignore[reportMissingImports]
from torch._ops import OpOverload  # pyright: ignore[reportMissingImports]
from torch.fx.node import map_aggregate  # pyright: ignore[reportMissingImports]
from torch.utils._python_dispatch import TorchDispatchMode  # pyright: ignore[reportMissingImports]

from ..export import decompositions, name_of
from ..nodes import problem
from ..operators import CREATION, OPERATORS
from .tensors import Layout

aten = torch.ops.aten
SYMBOLIC = torch.SymInt, torch.SymFloat, torch.SymBool
RESHAPES = {aten.view.default, aten._unsafe_view.default, aten.unsqueeze.default, aten.squeeze.dims, aten.alias.default}
RESHAPES |= {aten.detach.default}
SCATTERS = {aten.slice.Tensor: aten.slice_scatter.default, aten.select.int: aten.select_scatter.default}
Arguments = Sequence[Any]
Options = Mapping[str, Any]


class Refused(Exception):
    """PyTorch must run this function."""


class Conflict(Refused):
    """A new recording could take this function."""


class Step(NamedTuple):
    """One operator on the way from a memory to a view of it."""

    op: OpOverload
    args: Arguments
    kwargs: Options
    result: Tensor


@dataclass(eq=False)
class Memory:
    example: Tensor
    value: fx.Node
    """What it holds now."""
    placeholder: fx.Node | None = None
    """What it held at first, if it comes from outside."""

    @property
    def layout(self) -> Layout:
        """An expanded input that has a gradient is copied in full, since each of its elements gets its own."""
        return Layout.of(self.example, may_repeat=self.placeholder is not None and not sources(self.placeholder))

    @property
    def is_overwritten(self) -> bool:
        return self.placeholder is not None and self.value is not self.placeholder


@dataclass(eq=False)
class View:
    memory: Memory
    steps: tuple[Step, ...] = ()
    read: tuple[fx.Node, fx.Node] | None = None
    """The memory's value when this was last read, and what was found."""

    @property
    def example(self) -> Tensor:
        return self.steps[-1].result if self.steps else self.memory.example

    @property
    def is_whole(self) -> bool:
        return all(step.op in RESHAPES or step.op is aten.permute.default for step in self.steps)


def sources(node: fx.Node) -> frozenset[fx.Node]:
    """The placeholders to which a node's gradient flows."""
    return node.meta.get("sources", frozenset())


def kind_of(node: fx.Node) -> str:
    """Its operator, with the options that it is given."""
    return f"{node.target}{fx.map_arg((node.args, node.kwargs), lambda _: '_')}"


def tensors_in(value: Any) -> list[Tensor]:
    found: list[Tensor] = []
    map_aggregate(value, lambda x: found.append(x) if isinstance(x, Tensor) else None)
    return found


def storage_of(x: Tensor) -> int:
    return x.untyped_storage()._cdata


class Recording(TorchDispatchMode):
    def __init__(self, excluded: Collection[str]) -> None:
        """It refuses the `excluded` kinds of nodes."""
        super().__init__()
        self.graph, self.excluded = fx.Graph(), excluded
        self.inputs: list[Memory] = []
        self.constants: dict[fx.Node, Tensor] = {}
        self.numbers: dict[Any, fx.Node] = {}
        """A placeholder for each formula in the dynamic extents."""
        self.notes: dict[str, Any] = {}
        """For the `meta` of the nodes that are made now."""
        self.writes = 0
        self._views: dict[int, View] = {}
        self._before: dict[Memory, fx.Node] = {}
        self._unseen: set[Memory] = set()
        """Those that the current function has made, and that the user has no name for yet."""
        self._depth = 0

    def input(self, example: Tensor) -> Tensor:
        """The stand-in for a tensor from outside."""
        _require_plain(example)
        if any(memory.is_overwritten for memory in self._inputs_within(example)):
            raise Conflict
        node = self._placeholder(x := example.detach())
        node.meta["sources"] = frozenset([node] if example.requires_grad else [])
        self.inputs.append(self._new(Memory(x, node, node)))
        return x

    def view_of(self, x: Tensor) -> View:
        if id(x) not in self._views:
            raise Refused
        return self._views[id(x)]

    def conformed(self, x: Tensor, example: Tensor) -> Tensor:
        """A new tensor as PyTorch gives it: a decomposition may have other strides, or a gradient where it has none."""
        value = self.value(self.view_of(x))
        if Layout.of(x) == Layout.of(example) and (example.requires_grad or not sources(value)):
            return x
        return self._new(Memory(example.detach(), value if example.requires_grad else self._stopped(value))).example

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Records what PyTorch is asked to do. If that fails, every memory is as it was."""
        self._before, self._unseen = {}, set()
        try:
            with torch._C._AutoDispatchBelowAutograd(), enable_python_dispatcher():
                yield
        except BaseException:
            for memory, value in self._before.items():
                memory.value = value
            raise

    def __torch_dispatch__(
        self, op: OpOverload, types: Any, args: Arguments = (), kwargs: Options | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if op.namespace == "prim" or name_of(op).startswith(("sym_", "is_contiguous", "is_strides", "is_non_over")):
            return op(*args, **kwargs)
        self._depth += 1
        try:
            return self._rule(op)(*args, **kwargs)
        except Refused as refusal:
            if self._depth == 1 and not refusal.args:  # the operator that the user knows, not a part of it
                refusal.args = (str(op.overloadpacket),)
            raise
        finally:
            self._depth -= 1

    def _rule(self, op: OpOverload) -> Callable[..., Any]:
        if op is aten.lift_fresh.default:
            return self._constant
        if op is aten.detach_.default:  # only `torch.tensor` gets here, with its new constant
            return lambda x: x
        if op in (aten.native_batch_norm.default, aten._native_batch_norm_legit.default):
            return self._batch_norm
        if op is aten.split_with_sizes.default:
            return self._watched(_split)
        if {torch.Tag.inplace_view, torch.Tag.data_dependent_output} & {*op.tags} or "as_strided" in name_of(op):
            raise Refused
        if op._schema.is_mutable:
            return functools.partial(self._in_place, op)
        if name_of(op) in OPERATORS:
            return functools.partial(self._apply, op)
        if rule := _decompositions().get(op) or (op._can_decompose() and op.decompose):
            return self._watched(rule)
        raise Refused

    def _watched(self, f: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            with self:
                if (result := f(*args, **kwargs)) is NotImplemented:
                    raise Refused
                return result

        return call

    # Operators

    def _apply(self, op: OpOverload, /, *args: Any, **kwargs: Any) -> Any:
        operands = [self.view_of(x) for x in tensors_in((args, kwargs))]
        if isinstance(kwargs.get("generator"), torch.Generator) or _has_data_dependent_shape(op, operands):
            raise Refused
        if (
            op is aten.embedding.default
            and (args[4:] or [kwargs.get("sparse")])[0]
            and sources(self.value(operands[0]))
        ):
            raise Refused("embeddings with sparse gradients")
        result = op(*args, **kwargs)
        for x in tensors_in(result):
            _require_plain(x)
        if op in (aten.view.default, aten._unsafe_view.default):  # without a -1, whose value only a division would tell
            args, kwargs = (args[0], [*result.shape]), {}
        if operands and isinstance(result, Tensor) and storage_of(result) == storage_of(operands[0].example):
            return self._view(operands[0], Step(op, args[1:], kwargs, result))
        node = self._node(op, args, kwargs, result)
        if isinstance(result, Tensor):
            self._unseen.add(self._new(Memory(result, node)))
        elif not isinstance(result, list | tuple) and result is not None:
            raise Refused
        else:
            for i, x in enumerate(result or ()):
                self._new(Memory(x, self._node(operator.getitem, (node, i), {}, x)))
        return result

    def _view(self, parent: View, step: Step) -> Tensor:
        """PyTorch detaches what `torch.zeros` and its kin return. That must not hide later writes from the gradient."""
        if step.op is aten.detach.default and parent.memory in self._unseen and not sources(parent.memory.value):
            self._views[id(step.result)] = View(parent.memory, (*parent.steps, step._replace(op=aten.alias.default)))
        elif step.result is not parent.example:
            stops = [Step(aten.detach.default, (), {}, step.result)] * (not torch.is_grad_enabled())
            view = self._views[id(step.result)] = View(parent.memory, (*parent.steps, step, *stops))
            view.read = parent.memory.value, self._follow(self.value(parent), [step, *stops])
        return step.result

    def _constant(self, x: Tensor) -> Tensor:
        """`torch.tensor([1, 2])` makes a real tensor."""
        _require_plain(example := aten.lift_fresh.default(x))
        if type(x) is not Tensor:
            raise Refused
        self.constants[node := self._placeholder(example)] = x
        return self._new(Memory(example, node)).example

    def _batch_norm(self, x: Tensor, weight: Any, bias: Any, mean: Any, variance: Any, *options: Any) -> Any:
        training, *rates = options
        if mean is None:
            return self._apply(aten._native_batch_norm_legit.no_stats, x, weight, bias, *options)
        operands = x, weight, bias, mean, variance
        if not training:
            return self._apply(aten._native_batch_norm_legit_no_training.default, *operands, *rates)
        *results, new_mean, new_variance = self._apply(
            aten._native_batch_norm_legit_functional.default, *operands, *options
        )
        for old, new in (mean, new_mean), (variance, new_variance):
            self._write(self.view_of(old), self._stopped(self.value(self.view_of(new))))
        return tuple(results)

    def _in_place(self, op: OpOverload, /, *args: Any, **kwargs: Any) -> Tensor:
        if (pure := _pure_twin(op)) is None or not isinstance(x := kwargs.pop("out", args[0]), Tensor):
            raise Refused
        # The dispatcher leaves out an argument that has its default value, and the twin may have another default.
        defaults = {it.name: it.default_value for it in op._schema.arguments[len(args) :] if it.has_default_value()}
        new = self._watched(lambda: pure(*args, **(defaults | kwargs)).to(x.dtype))()
        if new.shape != x.shape:  # `out=` would resize it
            raise Refused
        self._write(self.view_of(x), self.value(self.view_of(new)))
        return x

    # Values

    def value(self, view: View) -> fx.Node:
        if view.read is None or view.read[0] is not view.memory.value:
            view.read = view.memory.value, self._follow(view.memory.value, view.steps)
        return view.read[1]

    def _follow(self, node: fx.Node, steps: Sequence[Step]) -> fx.Node:
        for op, args, kwargs, result in steps:
            node = (
                self._stopped(node)
                if op is aten.detach.default
                else self._node(op, (node, *args), kwargs, result, True)
            )
        return node

    def _write(self, view: View, new: fx.Node) -> None:
        memory, steps = view.memory, view.steps
        is_hidden = not torch.is_grad_enabled() or any(step.op is aten.detach.default for step in steps)
        if is_hidden and (sources(memory.value) or sources(new)):  # the values change, but the gradient does not
            raise Refused
        if memory.placeholder and len(self._inputs_within(memory.example)) > 1:
            raise Conflict
        for depth, step in reversed(list(enumerate(steps))):
            new = self._put_back(View(memory, steps[:depth]), step, new)
        self._before.setdefault(memory, memory.value)
        memory.value = new
        self.writes += 1

    def _put_back(self, parent: View, step: Step, new: fx.Node) -> fx.Node:
        """The parent's value, once the view that this step takes of it holds `new`."""
        like = parent.example
        if step.op in RESHAPES:
            return self._node(aten.view.default, (new, [*like.shape]), {}, like)
        if step.op is aten.permute.default:
            order = [axis % like.ndim for axis in step.args[0]]
            return self._node(step.op, (new, sorted(range(like.ndim), key=order.__getitem__)), {}, like)
        if step.op not in SCATTERS:
            raise Refused
        return self._node(SCATTERS[step.op], (self.value(parent), new, *step.args), step.kwargs, like)

    def _stopped(self, node: fx.Node) -> fx.Node:
        if not sources(node):
            return node
        stopped = self.graph.call_function(aten.detach.default, (node,))
        stopped.meta.update(self.notes, val=node.meta["val"])
        return stopped

    def _node(self, op: Any, args: Arguments, kwargs: Options, example: Any, is_view: bool = False) -> fx.Node:
        """A view is read at any time, so whether it passes gradients on does not depend on the present mode."""
        is_constant = not (is_view or torch.is_grad_enabled()) or name_of(op) in CREATION

        def operand(x: Any) -> Any:
            if isinstance(x, SYMBOLIC):
                return self._number(x)
            x = self.value(self.view_of(x)) if isinstance(x, Tensor) else x
            return self._stopped(x) if is_constant and isinstance(x, fx.Node) else x

        node = self.graph.call_function(op, *map_aggregate((tuple(args), dict(kwargs)), operand))
        node.meta.update(self.notes, val=example)
        if problem(node) or (self.excluded and kind_of(node) in self.excluded):
            raise Refused
        if any(x.is_floating_point() for x in tensors_in(example)):
            node.meta["sources"] = frozenset[fx.Node]().union(*map(sources, node.all_input_nodes))
        return node

    def _number(self, n: torch.SymInt | torch.SymFloat | torch.SymBool) -> Any:
        formula = n.node.expr
        if not formula.free_symbols:
            return n.node.pytype(formula)
        if formula not in self.numbers:
            self.numbers[formula] = self._placeholder(n)
        return self.numbers[formula]

    def _placeholder(self, example: Any) -> fx.Node:
        with self.graph.inserting_before(None):
            node = self.graph.placeholder("x")
        node.meta["val"] = example
        return node

    def _new(self, memory: Memory) -> Memory:
        self._views[id(memory.example)] = View(memory)
        return memory

    def _inputs_within(self, x: Tensor) -> list[Memory]:
        storage = storage_of(x)
        return [memory for memory in self.inputs if storage_of(memory.example) == storage]


@functools.cache
def _decompositions() -> dict[OpOverload, Callable[..., Any]]:
    return decompositions(OPERATORS)


def _split(x: Tensor, sizes: Sequence[Any], dim: int = 0) -> list[Tensor]:
    """As slices, since a `Step` has one result."""
    return [aten.slice.Tensor(x, dim, sum(sizes[:i]), sum(sizes[: i + 1])) for i in range(len(sizes))]


def _pure_twin(op: OpOverload) -> Callable[..., Tensor] | None:
    """`add.Tensor` for `add_.Tensor` or `add.out`: the operator that takes the same operands, and changes none."""
    written = [i for i, parameter in enumerate(op._schema.arguments) if parameter.is_write]
    if op.namespace != "aten" or len(written) > 1 or (written[0] and op._schema.arguments[written[0]].name != "out"):
        return None
    if op is aten.zero_.default:
        return torch.zeros_like
    name = op.overloadpacket.__name__
    pure = f"__{name[3:]}" if name.startswith("__i") else name.removesuffix("_")
    packets = [getattr(aten, twin) for twin in (pure, f"{pure}_functional") if hasattr(aten, twin)]
    overloads = (getattr(packet, overload) for packet in packets for overload in packet.overloads())
    return next((twin for twin in overloads if _takes(twin) == _takes(op) and not twin._schema.is_mutable), None)


def _takes(op: OpOverload) -> list[tuple[str, str]]:
    """The name of the first parameter varies."""
    parameters = (parameter for parameter in op._schema.arguments if not parameter.is_out)
    return [(parameter.name * bool(i), str(parameter.type)) for i, parameter in enumerate(parameters)]


def _has_data_dependent_shape(op: OpOverload, operands: Sequence[View]) -> bool:
    if op is aten.index.Tensor:
        return any(x.example.dtype in (torch.bool, torch.uint8) for x in operands[1:])
    return torch.Tag.dynamic_output_shape in op.tags


def _require_plain(x: Tensor) -> None:
    if not isinstance(x, torch._subclasses.FakeTensor) or x.layout is not torch.strided or x.is_nested:
        raise Refused("operators on sparse tensors or on subclasses of Tensor")
    if x.device.type != "cpu":
        raise Refused(f"operators on the device {x.device.type}")
    if x.is_complex():
        raise Refused("operators on complex numbers")

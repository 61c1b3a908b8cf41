"""`from_torch`: a module as a pure function of its parameters and arguments."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ....dialects.core.errors import BadType, BadValue, Unsupported, suggest
from ....dialects.core.types import Array
from ....runtime.process import give_memory_back
from ...numpy.common import fresh
from ...numpy.typing import Tensor
from ...tracing.trace import is_tracing, located
from ...tracing.tracer import Tracer, as_tracer, traceable
from ...tracing.writing.handed_out import for_scalar
from .arguments import Arguments, checked
from .export import exported
from .library import pytorch
from .nodes import draws, problem, trace_graph
from .operators import OPERATORS
from .weights import Weight, constant_of


def from_torch(
    module: Any, example_args: Any, example_kwargs: Mapping[str, Any] | None = None, *, dynamic_shapes: Any = None
) -> tuple[ImportedModule, dict[str, Array]]:
    """`f` and `params` such that `f(params, *args)` is `module(*args)`. The arguments are `torch.export.export`'s.

    `params` holds copies of `module.named_parameters()`. A weight that is left out of it keeps its present value.
    A module that draws random numbers needs `key=`. With `buffers=`, at first `f.buffers`, the result is a pair: the
    module's own, and the buffers as it leaves them.
    """
    with located():
        program = exported(module, example_args, dict(example_kwargs or {}), dynamic_shapes, OPERATORS)
        if problems := {found for node in program.graph.nodes if (found := problem(node))}:
            raise Unsupported(f"the module uses what is not supported: {', '.join(sorted(problems))}")
        give_memory_back()  # before the weights are there twice
        weights = {name: Weight(name, parameter) for name, parameter in module.named_parameters()}
        return ImportedModule(program, module, weights), {name: weight.array for name, weight in weights.items()}


class ImportedModule:
    """What `from_torch` gives. It keeps neither the module nor its tensors alive."""

    def __init__(self, program: Any, module: Any, weights: Mapping[str, Weight]) -> None:
        self.__name__ = self.__qualname__ = type(module).__name__
        self._graph, self._structures, self._weights = program.graph, program.call_spec, weights
        self._arguments = Arguments(program, module)
        self._parameters: dict[Any, str] = {}
        self._buffers: dict[Any, str] = {}
        self._constants: dict[Any, Array] = {}
        self._read_placeholders(program, module)
        specs = program.graph_signature.output_specs
        self._changed = [_first_name(module, spec.target) for spec in specs if spec.kind.name == "BUFFER_MUTATION"]
        self._draws = any(map(draws, self._graph.nodes))
        for name, is_needed in (("key", self._draws), ("buffers", self._changed)):
            if is_needed and name in self._arguments.keywords:
                raise Unsupported(f"the imported function needs {name}= itself; give the module's own by position")
        self._traceable = traceable(self._trace, self.__name__)

    def _read_placeholders(self, program: Any, module: Any) -> None:
        stored = program.state_dict | program.constants
        for node, spec in zip(self._graph.find_nodes(op="placeholder"), program.graph_signature.input_specs):
            if spec.kind.name == "PARAMETER":
                self._parameters[node] = _first_name(module, spec.target)
            elif pytorch().is_tensor(stored.get(spec.target)):
                self._constants[node] = constant_of(stored[spec.target])
            elif spec.kind.name != "USER_INPUT":
                raise Unsupported(f"the module has an effect or an object that is not a tensor: {node.name}")
            if spec.kind.name == "BUFFER":
                self._buffers[node] = _first_name(module, spec.target)

    @property
    def buffers(self) -> dict[str, Array]:
        """Copies of the buffers that the module changes, as they were at the import."""
        first = {name: self._constants[node].copy() for node, name in self._buffers.items() if name in self._changed}
        return {name: x if x.ndim else for_scalar(x, False) for name, x in first.items()}  # as a step gives them back

    def __repr__(self) -> str:
        return f"<imported {self.__name__}>"

    def __call__(self, params: Mapping[str, Tensor], /, *args: Any, **kwargs: Any) -> Any:
        own = {name: kwargs.pop(name, None) for name in ("key", "buffers") if self._is_own(name, args)}
        if (key := own.get("key")) is not None and not is_tracing():  # or each key would compile anew
            key = np.asarray(key)
        with located():
            return self._traceable(params, own.get("buffers"), key, *self._arguments.like_examples(args, kwargs))

    def _is_own(self, keyword: str, args: tuple[Any, ...]) -> bool:
        """Whether it is for the imported function, and not for the module."""
        return keyword not in self._arguments.expected_by_name(len(args))

    def _trace(self, params: Any, buffers: Any, key: Tensor | None, args: Any, kwargs: Any) -> Any:
        if self._draws and key is None:
            raise BadValue("the module draws random numbers; pass key=, a new integer at each step, or use .eval()")
        if self._changed and buffers is None:
            raise BadValue(
                f"the module changes its buffers, such as '{self._changed[0]}'; pass buffers=, at first f.buffers, and "
                "take the new ones as a second result, or use .eval()"
            )
        values = self._state(params, {} if buffers is None else buffers) | self._arguments.values(args, kwargs)
        results = trace_graph(self._graph, [values.get(node) for node in self._graph.find_nodes(op="placeholder")], key)
        results, count = [fresh(x) if isinstance(x, Tracer) else x for x in results], len(self._changed)
        output = self._structures.out_spec.unflatten(results[count:])
        return output if buffers is None else (output, {**buffers, **dict(zip(self._changed, results))})

    def _state(self, params: Any, buffers: Any) -> dict[Any, Tracer]:
        """The value of each placeholder that is not an argument."""
        _require_names(params, self._weights, "parameter")
        _require_names(buffers, self._buffers.values(), "buffer")
        values = {node: as_tracer(array) for node, array in self._constants.items()}
        for names, given in ((self._parameters, params), (self._buffers, buffers)):
            values |= {
                node: checked(name, given[name], node.meta["val"]) for node, name in names.items() if name in given
            }
        left_out = ((node, name) for node, name in self._parameters.items() if name not in params and node.users)
        return values | {node: as_tracer(self._weights[name].frozen()) for node, name in left_out}


def _first_name(module: Any, name: str) -> str:
    """A tensor that layers share has several names."""
    owner, _, attribute = name.rpartition(".")
    tensor = getattr(module.get_submodule(owner), attribute)
    named = module.named_parameters() if isinstance(tensor, pytorch().nn.Parameter) else module.named_buffers()
    return next((first for first, other in named if other is tensor), name)


def _require_names(given: object, known: Collection[str], kind: str) -> None:
    if not isinstance(given, Mapping):
        raise BadType(f"expected the dict of {kind}s, found {type(given).__name__}")
    for name in sorted(map(str, given.keys() - set(known))):
        raise BadValue(f"'{name}' is not a {kind}{suggest(name, known)}")

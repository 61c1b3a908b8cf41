"""What all operators have in common, and their two families: primitives and composites."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias, TypeVar

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue, SSAValues
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import EffectInstance, IsolatedFromAbove, MemoryEffect

from ..syntax.operations import parse_operands, parse_signature, print_settings, print_signature
from .access import Access, AnyExtent, AnyShape, Expression, Store, iterated
from .errors import BadType, BadValue, Error, named, suggest
from .settings import Setting, decode, encode
from .types import Array, DType, compatible, spell
from .xdsl_internals import LendsItsLocation, no_implicit_builder

if TYPE_CHECKING:
    from ..tensor.affine import Affine
    from .lanes import Batch
    from .value import Shape, Val

T = TypeVar("T")
Cotangents: TypeAlias = "Val | Sequence[Val | Callable[[], Val] | None] | None"
"""One for each operand, or None for zero. Trailing operands that hold no floats may be left out.

One that is costly to build, or that must be refused, can be a function. That is called only if it is wanted.
"""

ValueLike: TypeAlias = SSAValue | Operation
"""A value, or an operation that has one result."""
RegionLike: TypeAlias = Region | Block | Sequence[Operation]

OPERATIONS: dict[str, type[Op]] = {}
"""Every operation by name. Defining a class with a `name` registers it."""


@lru_cache(maxsize=1024)
def _own_settings(cls: type) -> list[str]:
    return [name for name, member in vars(cls).items() if isinstance(member, Setting)]


class Op(LendsItsLocation):
    """An operation of ours: written `name operands {attributes} : type`, with `Setting`s as its attributes.

    It declares no traits, so generic passes assume that it has effects.
    """

    traits = traits_def()
    settings: ClassVar[dict[str, Setting[Any]]] = {}

    def __init_subclass__(cls) -> None:
        names = (name for base in reversed(cls.__mro__) for name in _own_settings(base))
        cls.settings = {name: member for name in names if isinstance(member := getattr(cls, name), Setting)}
        if "name" in vars(cls):
            OPERATIONS[cls.name] = cls

    def __init__(
        self,
        *values: ValueLike,
        operands: Sequence[ValueLike] = (),
        result_types: Sequence[Attribute] = (),
        properties: Mapping[str, Attribute] = {},
        attributes: Mapping[str, Attribute] = {},
        location: LocationAttr | None = None,
        successors: Sequence[Block] = (),
        regions: Sequence[RegionLike] = (),
        **keywords: Any,
    ) -> None:
        """Takes the operands, and the attributes as keywords. Without `result_types` it infers them, and checks."""
        with self.completing():
            given = list(map(value_of, self.bound_operands([*values, *operands], keywords)))
            settings = {key: decode(x) if isinstance(x, Attribute) else x for key, x in keywords.items()}
            attributes = {**attributes, **self.encode_settings(**settings)}
        super().__init__(
            operands=given,
            result_types=result_types,
            properties=properties,
            attributes=attributes,
            location=location,
            successors=successors,
            regions=list(map(region_of, regions)),
        )
        if not result_types and not self.lacks_operands():
            with self.completing():
                self.set_results(self.infer_results())
                self.verify_()

    def lacks_operands(self) -> bool:
        """Whether it has none yet, and only stands for an operator with its attributes."""
        return False

    @contextmanager
    def completing(self) -> Iterator[None]:
        """For a constructor. If it fails, the operation leaves no trace, so that a pattern may try something else."""
        try:
            with no_implicit_builder():
                yield
        except Error as error:
            if self.parent is not None:
                self.detach()
            if "results" in vars(self):
                self.operands = ()
            raise error.at(named(UNKNOWN_LOC, self.name)) from None

    def set_results(self, types: Sequence[Attribute]) -> None:
        self.results = SSAValues(OpResult(type, self, i) for i, type in enumerate(types))

    @classmethod
    def bound_operands(cls, values: Sequence[ValueLike], keywords: dict[str, Any]) -> Sequence[ValueLike]:
        """All the operands. Those that are given by name leave the keywords."""
        return values

    def infer_results(self) -> Sequence[Attribute]:
        """Their types, from the operands, the attributes and the regions."""
        return ()

    @property
    def result(self) -> OpResult:
        if len(self.results) != 1:
            raise AttributeError(f"{self.name} has {len(self.results)} results; use .results")
        return self.results[0]

    @classmethod
    def encode_settings(cls, **settings: object) -> dict[str, Attribute]:
        if unknown := settings.keys() - cls.settings.keys():
            raise BadValue(f"there is no attribute '{min(unknown)}'{suggest(min(unknown), cls.settings)}")
        given = (
            (setting, setting.checked(settings[name])) for name, setting in cls.settings.items() if name in settings
        )
        return {setting.name: encode(value) for setting, value in given if repr(value) != repr(setting.default)}

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        unresolved = parse_operands(parser)
        attributes = parser.parse_optional_attr_dict()
        operands, result_types = parse_signature(parser, unresolved)
        return cls.create(operands=operands, result_types=result_types, attributes=attributes)

    def print(self, printer: Printer) -> None:
        if self.operands:
            printer.print_string(" ")
            printer.print_list(self.operands, printer.print_ssa_value)
        print_settings(printer, self.attributes)
        print_signature(printer, self)

    @classmethod
    def short_name(cls) -> str:
        return cls.name.partition(".")[2]

    def check(self) -> None:
        """The verifier: raises an `Error`, to which the caller adds the source."""

    def verify_(self) -> None:
        try:
            for name in self.settings:
                getattr(self, name)
            self.check()
        except Error as error:
            raise error.at(named(self.location, self.name)) from None


class PureWhileUsed(MemoryEffect):
    """Lets xDSL's passes merge equal operators, but not drop one that may fail."""

    @classmethod
    def get_effects(cls, op: Operation) -> frozenset[EffectInstance] | None:
        return None if _is_unused(op) and isinstance(op, Operator) and op.may_fail() else frozenset()


def _is_unused(op: Operation | None) -> bool:
    """Whether nothing uses its results, or those of a loop or branch around it."""
    if op is None or op.has_trait(IsolatedFromAbove):
        return False
    return all(result.first_use is None for result in op.results) or _is_unused(op.parent_op())


def value_of(value: object) -> SSAValue:
    if isinstance(value, Operation) and len(value.results) == 1:
        return value.results[0]
    if not isinstance(value, SSAValue):
        found = f"{value.name}, which has {len(value.results)}" if isinstance(value, Operation) else repr(value)
        raise BadType(
            f"an operand is a value, or an operation with one result, such as graph.ConstantOp(1.0); not {found}"
        )
    return value


def region_of(content: RegionLike) -> Region:
    return content if isinstance(content, Region) else Region(content if isinstance(content, Block) else Block(content))


class _NamedOperand:
    """`op.a`, for the parameter `a` of `expand` or `infer`: a tuple for `*a`, and None if it is left out."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, op: Operator | None, owner: type[Operator]) -> Self | SSAValue | tuple[SSAValue, ...] | None:
        if op is None:
            return self
        for i, parameter in enumerate(owner.operand_parameters()):
            if parameter.name == self.name:
                rest = tuple(op.operands)[i:]
                return rest if parameter.kind is parameter.VAR_POSITIONAL else next(iter(rest), None)
        raise AttributeError(f"{op.name} has no operand '{self.name}'")


class Operator(Op):
    """A pure function of tensors.

    An instance without operands, a *prototype*, stands for the operator with its attributes: see `of`.
    """

    traits = traits_def(PureWhileUsed())
    cost: ClassVar[float] = math.inf
    """Of one element of the result, where that can be computed alone. `access.py` has the scale."""
    pointwise: ClassVar[bool] = False
    """Whether each element of the result depends only on the operands' elements at its own index."""
    linear: ClassVar[bool] = False
    """Whether it only moves, adds or negates the elements of its float operands."""
    has_no_slope: ClassVar[bool] = False
    """Whether a cotangent of zero would become NaN in it, so that unused elements must be told from such zeros."""
    loops_over_lanes: ClassVar[bool] = False
    """Declares that `vmap` may have to run it lane by lane, even if only floats differ between the lanes."""
    computes: ClassVar[bool] = True
    """Whether it may do arithmetic, for which f16 and bf16 are converted to f32. If not, it gets them as they are."""
    _prototype: Operator | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for parameter in (
            cls.operand_parameters() if "name" in vars(cls) and hasattr(cls, _defining_method(cls)) else ()
        ):
            if not hasattr(cls, parameter.name):
                setattr(cls, parameter.name, _NamedOperand(parameter.name))

    @classmethod
    def operand_parameters(cls) -> list[inspect.Parameter]:
        return _parameters(cls)[issubclass(cls, Composite) and cls.takes_builder() :]

    @classmethod
    def bound_operands(cls, values: Sequence[ValueLike], keywords: dict[str, Any]) -> Sequence[ValueLike]:
        named = (p.name for p in cls.operand_parameters()[len(values) :] if p.kind is not p.VAR_POSITIONAL)
        operands = [*values, *(keywords.pop(name, None) for name in named)]
        while operands and operands[-1] is None:
            operands.pop()
        return operands

    def lacks_operands(self) -> bool:
        return not self.operands and _arity(type(self))[0] > 0

    def infer_results(self) -> Sequence[Attribute]:
        from .builder import infer_types

        return infer_types(self.prototype, tuple(self.operand_types))

    @classmethod
    def of(cls, **settings: object) -> Self:
        """The prototype with these attributes. Call it on `Val`s to build the operation."""
        key = cls, repr(settings)
        if key not in _PROTOTYPES:
            if len(_PROTOTYPES) > 16384:
                _PROTOTYPES.clear()
            _PROTOTYPES[key] = _intern(cls, tuple(cls.encode_settings(**settings).items()))
        return _PROTOTYPES[key]

    @property
    def prototype(self) -> Self:
        if self._prototype is None or self._prototype.attributes != self.attributes:
            self._prototype = _intern(type(self), tuple(self.attributes.items()))
        return self._prototype  # pyright: ignore[reportReturnType]

    def __call__(self, *operands: Val) -> Val:
        (result,) = operands[0].builder.apply(self, operands)
        return result

    def vjp(self, *args: Any, **_: Any) -> Cotangents:
        """`vjp(g, y, *operands)`: the operands' cotangents, given the result `y` and its cotangent `g`.

        With several results, `g` and `y` are tuples. A rule builds only operators that have rules themselves.
        """
        raise NotImplementedError

    def batch(self, *args: Any, **_: Any) -> Batch:
        """`batch(size, *operands)`: the results for so many lanes, given `Lanes` of which at least one is batched.

        Without this, a composite has its expansion batched and keeps its rule, and a primitive runs in a loop.
        """
        return None

    def spread_mask(self, mask: Val, operand: Val) -> Val:
        """Which elements of an operand matter, if only these of the result do. Pointwise and linear ones need none.

        Without this, a gradient takes all of them to matter, and an infinite slope in one that does not gives NaN.
        """
        raise NotImplementedError

    @classmethod
    def spreads_masks(cls) -> bool:
        return cls.spread_mask is not Operator.spread_mask

    @classmethod
    def has_rule(cls) -> bool:
        return cls.vjp is not Operator.vjp

    def may_fail(self) -> bool:
        """Whether, at these types, something is left to check at run time."""
        from .builder import inferred

        return inferred(self.prototype, tuple(self.operand_types)).has_checks

    def check_operand_count(self, count: int) -> None:
        least, most = _arity(type(self))
        if count < least or (most is not None and count > most):
            expected = least if most == least else f"at least {least}" if most is None else f"{least} to {most}"
            raise BadType(f"expected {expected} operand{'s' * (most != 1)}, found {count}")

    def check(self) -> None:
        if unknown := {name for name in self.attributes if "." not in name} - self.settings.keys():
            known = f"; it takes {', '.join(self.settings)}" if self.settings else ""
            raise BadValue(f"there is no attribute '{min(unknown)}'{known}")
        if self.regions or self.properties or self.successors:
            raise BadValue("takes only operands and attributes")
        inferred = self.infer_results()
        if len(inferred) != len(self.results) or not all(map(compatible, inferred, self.result_types)):
            raise BadType(f"the result is {spell(inferred)}, but is declared as {spell(self.result_types)}")


class Primitive(Operator):
    """An operator of the `tsr` dialect, with its own NumPy meaning, gradient rule and lowering.

    With several results, `infer`, `fold` and `evaluate` give tuples.
    """

    access, computes = Access.NONE, False
    addressed: ClassVar[slice] = slice(0)
    """The operands in whose memory it finds its own way. Each must be stored, or be a view of what is."""
    collides: ClassVar[bool] = False
    """Whether two points of an update may write one element."""
    folds_constants: ClassVar[bool] = True
    gains_from_constants: ClassVar[bool] = False
    """Whether its code is better if a float operand is known, rather than passed to the kernel."""

    def infer(self, *args: Any, **_: Any) -> DType | tuple[DType, ...]:
        """`infer(*operands)`: the result's element type. States what it assumes of the operands with `require`."""
        raise NotImplementedError

    def shapes(self, *args: Any, **_: Any) -> Sequence[AnyShape]:
        """`shapes(*operands)`: those of the results, by arithmetic alone, since the operands may be any `Measured`."""
        return [args[0].shape]

    def fold(self, *args: Any, **_: Any) -> Val | tuple[Val, ...] | None:
        """`fold(*operands)`: a simpler way to the same value, if there is one."""
        return None

    def evaluate(self, *args: Any, **_: Any) -> Array | tuple[Array, ...]:
        """`evaluate(*arrays)`: the meaning, for the interpreter and for folding constants."""
        raise NotImplementedError

    def element(self, *args: Any, **_: Any) -> Expression | Affine:
        """`element(index, *inputs)`: that element of the result, if its `access` gives one on demand."""
        raise NotImplementedError

    def store(self, *args: Any, **_: Any) -> Store:
        """`store(point, *inputs)`: where a kernel puts that element of the tensor that it loops over."""
        return Store(args[0])

    def stores(self, *args: Any, **_: Any) -> Sequence[tuple[SSAValue, Store]]:
        """`stores(point, *inputs)`: each tensor that a kernel loops over for this result, with its `store`."""
        return [(iterated(self.results[0]), self.store(*args))]

    def permuted(self, order: Sequence[int]) -> Primitive:
        """For a map or a surround: the same on operands and a result that have their axes in this order."""
        return self

    def reads_part(self) -> bool:
        """Whether an element on demand leaves much of the first operand unread."""
        return False

    flushes_subnormals: ClassVar[bool] = False
    """Whether its kernel may take subnormals for zero, if its first result is f32 and it has many `flops`."""

    def flops(self, *args: Any, **_: Any) -> AnyExtent:
        """`flops(*inputs)`: the arithmetic that a profile counts."""
        return 0


class Routine(Primitive):
    """A primitive that is a kernel by itself. Its code is registered in `lowering/routines`."""

    access, addressed, computes = Access.OPAQUE, slice(None), True
    is_scalar_code: ClassVar[bool] = False
    """Whether its loops are left for LLVM to unroll, vectorise and inline."""

    def note_unused(self) -> None:
        """Called before it becomes a kernel, so that it may spare itself the results that nothing uses."""

    def has_plain_form(self) -> bool:
        return type(self).plain is not Routine.plain

    def plain(self, *args: Any, **_: Any) -> Val | tuple[Val, ...]:
        """`plain(*operands)`: the same results from other primitives and loops, which `lower-to-scf` takes instead."""
        raise NotImplementedError


class Composite(Operator):
    """An operator defined by its expansion, from which it inherits types, checks, gradient, evaluation and code."""

    def expand(self, *args: Any, **_: Any) -> Val | Sequence[Val]:
        """`expand(*operands)`; an operator that can go without operands takes the builder first, as `b`."""
        raise NotImplementedError

    def shapes(self, *args: Any, **_: Any) -> Sequence[Shape] | None:
        """`shapes(*operands)`: those of the results, or None to read them off an expansion that is then dead.

        An operator with a rule of its own states them if it expands into loops, whose checks would keep them alive.
        """
        return None

    @classmethod
    def takes_builder(cls) -> bool:
        return any(p.name == "b" and p.annotation == "Builder" for p in _parameters(cls)[:1])


def class_names(dialect: str) -> list[str]:
    """Those of a dialect's operations, which are what it offers in public."""
    return sorted(cls.__name__ for cls in OPERATIONS.values() if cls.dialect_name() == dialect)


def several(results: T | tuple[T, ...] | list[T]) -> list[T]:
    """What an operator's method gives for one result or for many, as a list."""
    return list(results) if isinstance(results, tuple | list) else [results]


_PROTOTYPES: dict[tuple[type[Operator], str], Any] = {}


@lru_cache(maxsize=16384)
def _intern(cls: type[Operator], attributes: tuple[tuple[str, Attribute], ...]) -> Operator:
    prototype = cls.create(attributes=dict(attributes))
    prototype._prototype = prototype
    return prototype


def _defining_method(cls: type[Operator]) -> str:
    return "expand" if issubclass(cls, Composite) else "infer"


@cache
def _parameters(cls: type[Operator]) -> list[inspect.Parameter]:
    return list(inspect.signature(getattr(cls, _defining_method(cls))).parameters.values())[1:]


@cache
def _arity(cls: type[Operator]) -> tuple[int, int | None]:
    parameters = cls.operand_parameters()
    single = [p for p in parameters if p.kind is not p.VAR_POSITIONAL]
    return sum(p.default is p.empty for p in single), len(single) if len(single) == len(parameters) else None

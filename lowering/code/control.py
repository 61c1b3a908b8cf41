"""Loops, branches and calls. Bodies are Python functions, which run once, while the code is built."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from xdsl.dialects import func, scf
from xdsl.dialects.builtin import DenseArrayBase, SymbolRefAttr, UnitAttr, i32
from xdsl.ir import Block, Operation

from ...dialects import low
from ...dialects.core.types import BOOL, F32, I32, I64
from .blocks import NONE, Attributes, settings
from .kinds import BYTE, INDEX, RegType, kind_of, scalar
from .memory import MemoryAccess
from .reg import Reg, RegLike

Yielded: TypeAlias = "RegLike | Iterable[RegLike] | None"
Fragment = Callable[..., Yielded]
"""Builds the code of a loop's body or of a branch."""

UNLIKELY = "low.unlikely"
_FLUSHING_BITS = {"x86_64": 1 << 15 | 1 << 6, "aarch64": 1 << 24}
"""MXCSR's flush-to-zero and denormals-are-zero; FPCR's FZ, which is both."""
_ONE_DIMENSION = {"operandSegmentSizes": DenseArrayBase.from_list(i32, [1, 1, 1, 0])}


def _listed(returned: Yielded) -> list[RegLike]:
    return [] if returned is None else [returned] if isinstance(returned, Reg | int | float) else list(returned)


def _block(kinds: Sequence[RegType]) -> Block:
    return Block(arg_types=[kind.type for kind in kinds])


class Code(MemoryAccess):
    """Builds the body of one function."""

    _flushing: tuple[Reg, Reg] | None = None
    """Within `flushing_subnormals`: its condition, and the mode that the thread had before."""

    def primitive(self, name: str, *operands: RegLike) -> Reg:
        if name == "erf_plus_one":
            return self.erf_plus_one(*self.alike(*operands))
        family, _, function = name.partition(".")
        return (
            self.special(function, self.alike(*operands)) if family == "special" else super().primitive(name, *operands)
        )

    def erf_plus_one(self, x: Reg) -> Reg:
        from ..elementary.functions import erf_plus_one  # which is written in this language

        return erf_plus_one(self, x) if x.dtype == F32 else self.primitive("erf", x) + 1

    def special(self, function: str, operands: Sequence[Reg]) -> Reg:
        """`tsr.special`."""
        from .. import special  # which is written in this language

        return special.call(self, function, operands)

    def _as_kinds(self, values: Yielded, kinds: Sequence[RegType]) -> list[Reg]:
        values = _listed(values)
        if len(values) != len(kinds):
            raise TypeError(f"expected values of {list(kinds)}, found {values}")
        return [self.as_kind(value, kind) for value, kind in zip(values, kinds)]

    def for_(
        self, start: Reg | int, stop: Reg | int, step: Reg | int, body: Fragment, carried: Sequence[RegLike] = ()
    ) -> list[Reg]:
        """`carried = body(i, *carried)` for `i` in the range. Only a constant step may be negative."""
        start, stop, step = bounds = [self.as_kind(bound, INDEX) for bound in (start, stop, step)]
        initial = [self.reg(value) for value in carried]
        kinds = [value.kind for value in initial]

        def trip(i: Reg, *values: Reg) -> list[Reg]:
            returned = body(i, *values)
            return self._as_kinds(returned, kinds) if kinds else []

        if step.known is not None and step.known < 0:
            return self.for_(-start, -stop, -step, lambda i, *values: trip(-i, *values), initial)
        if all(bound.known is not None for bound in bounds) and stop.known - start.known <= step.known:
            return trip(start, *initial) if start.known < stop.known else initial
        with self._inside(block := _block([INDEX, *kinds])):
            self._add(scf.YieldOp, trip(*self._arguments(block, [INDEX, *kinds])))
        return self._add(scf.ForOp, (*bounds, *initial), kinds, regions=[block])

    def while_(self, condition: Callable[..., RegLike], body: Fragment, carried: Sequence[RegLike] = ()) -> list[Reg]:
        initial = [self.reg(value) for value in carried]
        kinds = [value.kind for value in initial]
        with self._inside(before := _block(kinds)):
            values = self._arguments(before, kinds)
            self._add(scf.ConditionOp, (self.as_kind(condition(*values), scalar(BOOL)), *values))
        with self._inside(after := _block(kinds)):
            returned = body(*self._arguments(after, kinds))
            self._add(scf.YieldOp, self._as_kinds(returned, kinds) if kinds else ())
        return self._add(scf.WhileOp, initial, kinds, regions=[before, after])

    def if_(
        self, condition: Reg | bool, then: Fragment, otherwise: Fragment | None = None, unlikely: bool = False
    ) -> list[Reg]:
        """Has results only if there is an `otherwise`."""
        condition = self.as_kind(condition, scalar(BOOL))
        if condition.known is not None:
            taken = then if condition.known else otherwise
            returned = taken() if taken else None
            return [self.reg(value) for value in _listed(returned)] if otherwise else []
        blocks, yielded = [Block(), Block()], list[list[RegLike]]()
        for block, branch in zip(blocks, (then, otherwise)):
            with self._inside(block):
                returned = branch() if branch else None
                yielded.append(_listed(returned) if otherwise else [])
        kinds = [self._common_kind(a, b) for a, b in zip(*yielded)]
        for block, values in zip(blocks, yielded):
            with self._inside(block):
                self._add(scf.YieldOp, self._as_kinds(values, kinds))
        results = self._add(scf.IfOp, (condition,), kinds, regions=blocks)
        if unlikely and (op := self._block.last_op):
            op.attributes[UNLIKELY] = UnitAttr()
        return results

    def _common_kind(self, a: RegLike, b: RegLike) -> RegType:
        kinds = [x.kind for x in (a, b) if isinstance(x, Reg)]
        return max(kinds, key=lambda kind: kind.lanes) if kinds else self.alike(a, b)[0].kind

    def parallel(self, count: Reg | int, body: Callable[[Reg], object]) -> None:
        """`body(task)` for each task below `count`, in any order and on any threads."""
        bounds = [self.as_kind(bound, INDEX) for bound in (0, count, 1)]
        with self._inside(block := _block([INDEX])):
            with self.flushing_subnormals(self._flushing[0] if self._flushing else False):  # a mode is a thread's own
                body(*self._arguments(block, [INDEX]))
            self._add(scf.ReduceOp)
        self._set_flushing(False)  # the pool may start its threads now, and they inherit this one's mode
        self._add(scf.ParallelOp, bounds, (), _ONE_DIMENSION, [block])
        self._set_flushing(True)

    def ret(self, *values: RegLike) -> None:
        kinds = [kind_of(type) for type in self.function.function_type.outputs]
        self._leave(self._as_kinds(values, kinds))

    def return_if(self, condition: Reg | bool) -> None:
        """Rarely leaves the function or parallel task, with zeros for results."""
        self.if_(condition, self._leave)

    def _leave(self, values: Sequence[Reg] = ()) -> None:
        self._set_flushing(False)
        self._add(low.ReturnOp, values)

    @contextmanager
    def flushing_subnormals(self, condition: Reg | bool) -> Iterator[None]:
        """If the condition holds, subnormal operands and results are zero within, in callees and parallel tasks too.

        Every way out restores the thread's mode. Only arithmetic between a load and a store within is sure to be
        affected, since LLVM may move the rest. It does not nest, other than in a task.
        """
        condition, outer = self.as_kind(condition, scalar(BOOL)), self._flushing
        if condition.known is not None and not condition.known:
            yield
            return

        self._flushing = condition, self.if_(condition, self._float_mode, lambda: 0)[0]
        self._set_flushing(True)
        yield
        self._set_flushing(False)
        self._flushing = outer

    def _set_flushing(self, on: bool) -> None:
        if self._flushing:
            condition, mode = self._flushing
            bits = _FLUSHING_BITS[self.target.architecture] if on else 0
            self.if_(condition, lambda: self._set_float_mode(mode | bits))

    def _float_mode(self) -> Reg:
        if self.target.architecture != "x86_64":
            return self.intrinsic("aarch64.get.fpcr", [], [scalar(I64)])[0]
        self.intrinsic("x86.sse.stmxcsr", [slot := self.stack(I32, 1)])
        return self.cast(self.load(slot, 0), I64)

    def _set_float_mode(self, mode: Reg) -> None:
        if self.target.architecture != "x86_64":
            self.intrinsic("aarch64.set.fpcr", [mode])
        else:
            self.store(self.cast(mode, I32), slot := self.stack(I32, 1), 0)
            self.intrinsic("x86.sse.ldmxcsr", [slot])

    def close(self) -> None:
        """Ends the function with a `func.return`."""
        last, outputs = self._entry.last_op, self.function.function_type.outputs
        if isinstance(last, low.ReturnOp) and len(last.operands) == len(outputs):
            self._entry.add_op(func.ReturnOp.create(operands=last.operands, location=last.location))
            self._entry.erase_op(last)
            return
        if outputs and not any(isinstance(op, low.ReturnOp) for op in self._entry.walk()):
            raise TypeError(f"@{self.function.sym_name.data} does not return its results")
        kinds = map(kind_of, outputs)
        self._add(func.ReturnOp, [self.null(it.dtype) if it.is_buffer else self._const(0, it) for it in kinds])

    def _call(
        self,
        cls: type[Operation],
        arguments: Sequence[RegLike],
        kinds: Sequence[RegType],
        attributes: Attributes = NONE,
    ) -> list[Reg]:
        return self._add(cls, [self.reg(argument) for argument in arguments], kinds, attributes)

    def call(self, name: str, arguments: Sequence[RegLike], kinds: Sequence[RegType] = ()) -> list[Reg]:
        """Calls the unit's function of this name, which may be defined later. If it never is, it is external."""
        signature = self.unit.declare(name, lambda: [self.reg(argument).kind for argument in arguments], kinds)
        operands = self._as_kinds(arguments, signature)
        return self._add(func.CallOp, operands, kinds, {"callee": SymbolRefAttr(name)})

    def call_c(self, name: str, arguments: Sequence[RegLike], kinds: Sequence[RegType] = ()) -> list[Reg]:
        """Calls a symbol of the process, even if the unit has a function of the same name."""
        return self._call(low.CallCOp, arguments, kinds, settings(symbol=name))

    def function_address(self, name: str) -> Reg:
        return self.global_(name, BYTE)

    def call_indirect(self, address: Reg, arguments: Sequence[RegLike], kinds: Sequence[RegType] = ()) -> list[Reg]:
        callee = address if address.is_buffer else self.pointer(address)
        return self._call(low.CallIndirectOp, [callee, *arguments], kinds)

    def vacate_vector_registers(self) -> None:
        """No value stays in a vector register across this point, so the code after it may have them all."""
        self._add(low.VacateOp)

    def barrier(self, *values: Reg) -> None:
        """Keeps LLVM from mixing what computes these values with the loads that follow."""
        self._add(low.BarrierOp, values)

    def intrinsic(self, name: str, arguments: Sequence[RegLike] = (), kinds: Sequence[RegType] = ()) -> list[Reg]:
        """Calls `llvm.<name>`, named without its types. "pause" is the target's hint for a spinning loop."""
        if name == "pause":
            on_x86 = self.target.architecture == "x86_64"
            name, arguments = ("x86.sse2.pause", ()) if on_x86 else ("aarch64.hint", [self.const(1, I32)])
        return self._call(low.IntrinsicOp, arguments, kinds, settings(symbol=name.removeprefix("llvm.")))

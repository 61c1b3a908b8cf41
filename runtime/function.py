"""A function of a module as a Python callable, and the one that the interpreter runs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ..dialects.core.elements import is_complex
from ..dialects.core.errors import Error, OutOfMemory, TooDeep
from ..dialects.core.types import Array
from .interpreter import Interpreter
from .signature import PlainSignature, PlainSum, PlainTensor, flatten, map_tensors, nest


class ProgramFunction(ABC):
    module: ModuleOp | None = None
    """Its source, if it is the user's to call. Traced code that calls it takes a copy."""
    tracer: ClassVar[Callable[[ProgramFunction, Sequence[Any]], tuple[Any, ...] | None] | None] = None
    """Set by the front end. It gives the results of a call on traced values, and None for any other."""

    def __init__(self, signature: PlainSignature) -> None:
        self.signature = signature

    def __call__(self, *arguments: Any) -> Any:
        """The function's one result, or else a tuple of its results."""
        tracer = ProgramFunction.tracer
        if (results := tracer and tracer(self, arguments)) is None:
            results = self.run(converted := self.signature.convert(arguments))
            for i in self.signature.written:
                if converted[i] is not arguments[i]:  # it was not dense
                    np.copyto(arguments[i], converted[i])
        return results[0] if len(results) == 1 else results

    def __repr__(self) -> str:
        return f"<pullback function {self.signature}>"

    @abstractmethod
    def run(self, arguments: Sequence[Any]) -> tuple[Any, ...]:
        """Calls the function on arguments that the signature has converted."""

    @abstractmethod
    def try_call(self, arrays: Sequence[Any]) -> list[Array] | None:
        """The fast path, from flat arguments to flat results. Gives None unless each is exactly the array expected."""


class InterpretedFunction(ProgramFunction):
    def __init__(self, signature: PlainSignature, interpreter: Interpreter) -> None:
        super().__init__(signature)
        self._interpreter = interpreter

    def run(self, arguments: Sequence[Any]) -> tuple[Any, ...]:
        signature = self.signature
        try:
            if signature.is_split:
                arguments = [map_tensors(_interleaved, x, form) for x, form in zip(arguments, signature.inputs)]
            results = self._interpreter.call(signature.name, arguments)
            # The interpreter's results may be views of arguments and constants.
            return tuple(map_tensors(_copy, value, form) for value, form in zip(results, signature.outputs))
        except Error:
            raise
        except RecursionError:
            raise TooDeep("the recursion is too deep").at(signature.location) from None
        except (MemoryError, ValueError) as error:
            if isinstance(error, ValueError) and "too big" not in str(error):  # NumPy's words for a size that overflows
                raise
            raise OutOfMemory(str(error)).at(signature.location) from None

    def try_call(self, arrays: Sequence[Any]) -> list[Array] | None:
        forms = flatten(self.signature.inputs)
        if len(arrays) != len(forms) or not all(map(_is_exactly, arrays, forms)):
            return None
        return flatten(self.run(nest(iter(arrays), self.signature.inputs)))


def _interleaved(array: Array, form: PlainTensor) -> Array:
    return np.stack([array.real, array.imag], -1) if is_complex(form.dtype) else array


def _copy(array: Array, form: PlainTensor) -> Array:
    if np.ndim(array) > len(form.shape):  # interleaved
        return np.array(array, order="C").view(form.dtype)[..., 0]
    return np.array(array, form.dtype, order="C")


def _is_exactly(value: Any, form: PlainTensor | PlainSum) -> bool:
    if type(value) is not np.ndarray or not isinstance(form, PlainTensor):
        return False
    return value.dtype == form.dtype and form.admits(value.shape)

"""Random straight-line programs of primitives, in which views, reductions, products and updates meet in every way."""

import math

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Region

from pullback.dialects import tensor as tsr
from pullback.dialects.core.builder import Builder
from pullback.dialects.core.types import F32, F64, I64, tensor_type

SIZES = [1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 24, 33, 48, 70, 130, 300]


class Program:
    """Keeps each value beside its shape for the chosen arguments, since the types may say only `?`."""

    def __init__(self, seed, largest=60_000):
        self.rng, self.b, self.largest = np.random.default_rng(seed), Builder(), largest
        self.dtype = self.pick([F32, F32, F64])
        self.dynamic = self.pick([0, 0, 0.3, 0.8])
        self.arguments, self.values, self.used = [], [], set()
        self.argument(self.shape())
        for _ in range(self.rng.integers(3, 12)):
            name = self.pick(STEPS)
            x, shape = self.pick(self.values[-3:])
            if (made := getattr(self, name)(x, shape)) and math.prod(made[1]) <= 8 * largest and len(made[1]) <= 6:
                self.values.append((made[0], tuple(map(int, made[1]))))
                self.used.add(name)
        results = [x for x, _ in self.values if self.rng.random() < 0.25] + [self.values[-1][0]]
        self.b.insert(func.ReturnOp(*(x.ssa for x in results)))
        main = func.FuncOp("main", (self.b.block.arg_types, [x.type for x in results]), Region(self.b.block))
        donated = [{"graph.donated": UnitAttr()} if self.rng.random() < 0.4 else {} for _ in self.arguments]
        main.arg_attrs = func.ArrayAttr([func.DictionaryAttr(attributes) for attributes in donated])
        self.module = ModuleOp([main])

    def pick(self, items):
        return items[self.rng.integers(len(items))]

    def shape(self, rank=None):
        while True:
            shape = tuple(self.pick(SIZES) for _ in range(self.rng.integers(1, 5) if rank is None else rank))
            if math.prod(shape) <= self.largest:
                return shape

    def argument(self, shape, array=None):
        array = self.rng.uniform(-1, 1, shape).astype(self.dtype) if array is None else array
        x = self.b.argument(
            tensor_type(tuple(None if self.rng.random() < self.dynamic else n for n in shape), array.dtype)
        )
        self.arguments.append(array)
        if array.dtype == self.dtype:
            self.values.append((x, tuple(shape)))
        return x

    def like(self, shape):
        """Some value of this shape: an old one, or an argument that may be transposed or repeated."""
        if (old := [x for x, other in self.values if other == tuple(shape)]) and self.rng.random() < 0.6:
            return self.pick(old)
        order = [int(axis) for axis in self.rng.permutation(len(shape))][: self.pick([len(shape), len(shape), 1])]
        x = self.argument([shape[axis] for axis in order])
        self.values.pop()
        return tsr.spread(x, order, [x.shape[order.index(a)] if a in order else n for a, n in enumerate(shape)])

    def unary(self, x, shape):
        return self.pick([tsr.tanh, tsr.neg, lambda x: tsr.maximum(x, 0), lambda x: x * 0.5 + 0.25])(x), shape

    def binary(self, x, shape):
        function = self.pick([tsr.add, tsr.mul, tsr.maximum, lambda a, b: tsr.select(a < b, a, b) - a])
        return function(x, tsr.with_shape(self.like(shape), x.shape)), shape

    def stretch(self, x, shape):
        y = self.argument([self.pick([n, 1]) for n in shape])
        return tsr.add(*tsr.broadcast_together(x, y)), shape

    def transpose(self, x, shape):
        order = [int(axis) for axis in self.rng.permutation(len(shape))]
        return tsr.transpose(x, order), [shape[axis] for axis in order]

    def slice(self, x, shape):
        if shape:
            axis, step = self.pick(range(len(shape))), self.pick([1, 1, 2, 3, 5])
            start = self.pick(range(min(3, shape[axis])))
            part = tsr.narrow(x, axis, start, (x.shape[axis] - start + step - 1) // step, step)
            return self.pick([part, tsr.flip(part, axis)]), tsr.replaced(
                shape, axis, len(range(start, shape[axis], step))
            )

    def row(self, x, shape):
        if shape:
            axis = self.pick(range(len(shape)))
            return tsr.pick(x, axis, self.argument((), np.array(self.pick(range(shape[axis]))))), np.delete(shape, axis)

    def reduce(self, x, shape):
        axes = [axis for axis in range(len(shape)) if self.rng.random() < 0.5]
        total = self.pick([x.mean(axes), x.max(axes), (x * x).mean(axes) + x.mean(axes)])
        kept = [axis for axis in range(len(shape)) if axis not in axes]
        return self.pick([(total, [shape[axis] for axis in kept]), (x - tsr.spread(total, kept, x.shape), shape)])

    def pad(self, x, shape):
        low, high = ([self.pick([0, 0, 1, 2]) for _ in shape] for _ in range(2))
        return tsr.pad(x, low, high, self.pick([0, 0.5])), np.add(shape, np.add(low, high))

    def reshape(self, x, shape):
        if len(shape) > 1:
            return tsr.reshape(x, [x.shape[0] * x.shape[1], *x.shape[2:]]), [shape[0] * shape[1], *shape[2:]]
        if shape and shape[0] % 2 == 0:
            return tsr.reshape(x, [x.shape[0] // 2, 2]), [shape[0] // 2, 2]

    def concatenate(self, x, shape):
        if shape:
            axis = self.pick(range(len(shape)))
            return tsr.concatenate([x, self.like(shape)], axis), tsr.replaced(shape, axis, 2 * shape[axis])

    def contract(self, x, shape):
        sizes = dict(zip("abcdef", shape)) | dict(zip("yz", self.shape(self.pick([0, 1, 1, 2]))))
        left = "abcdef"[: len(shape)]
        summed, batch = ([letter for letter in left if self.rng.random() < chance] for chance in (0.45, 0.2))
        right = "".join(self.rng.permutation(sorted({*summed, *batch, *sizes.keys() - set(left)})))
        out = "".join(self.rng.permutation([letter for letter in sizes if letter not in summed]))
        if math.prod(sizes.values()) <= 200 * self.largest and math.prod(sizes[c] for c in right) <= 4 * self.largest:
            product = tsr.contract(f"{left},{right}->{out}", x, self.like([sizes[letter] for letter in right]))
            return product * (1 / math.prod(sizes[letter] for letter in summed)), [sizes[letter] for letter in out]

    def window(self, x, shape):
        """A pooling, and sometimes its adjoint."""
        axis, taps, step = self.pick(range(len(shape) or 1)), self.pick([2, 3]), self.pick([1, 2])
        if shape and shape[axis] >= taps:
            pooled = tsr.replaced(x.shape, axis, (x.shape[axis] - taps) // step + 1)

            def index(*i):
                return tsr.replaced(i[:-1], axis, i[axis] * step + i[-1])

            windows = tsr.view(x, [*pooled, taps], index)
            if self.rng.random() < 0.5:
                return windows.max(-1), tsr.replaced(shape, axis, (shape[axis] - taps) // step + 1)
            return tsr.add_at(self.pick([x, tsr.zeros_like(x)]), index, windows * 0.5), shape

    def assign(self, x, shape):
        if shape:
            first, second = (self.argument((), np.array(self.pick(range(shape[0])))) for _ in range(2))
            kind = self.pick([tsr.set_at, tsr.add_at])
            return kind(x, lambda *i: [first, *i], self.pick([tsr.neg, lambda x: x])(tsr.pick(x, 0, second))), shape

    def index(self, x, shape):
        if shape:
            count, points = self.pick(range(1, min(2, len(shape)) + 1)), (self.pick(SIZES[:10]),)
            by = [self.argument(points, self.rng.integers(n, size=points, dtype=I64)) for n in shape[:count]]
            found = tsr.gather(x, *by)
            changed = self.pick([tsr.scatter, tsr.scatter_add])(
                x, tsr.with_shape(self.like(points + shape[count:]), found.shape), *by
            )
            return self.pick([(found, points + shape[count:]), (changed, shape)])

    def positions(self, x, shape):
        if shape:
            return x + tsr.iota(self.b, x.shape, self.pick(range(len(shape)))).astype(self.dtype) * 0.01, shape

    def shift(self, x, shape):
        """Most of a tensor, moved along by a place or two, as in a stencil."""
        for axis in self.rng.permutation(len(shape))[: self.pick([1, 1, 2])]:
            axis, by = int(axis), self.pick([1, 1, 2])
            if shape[axis] > by:
                start, count = self.pick([0, by]), x.shape[axis] - by
                part = self.pick([tsr.neg, tsr.tanh])(tsr.narrow(x, axis, start, count))
                base, kind = self.pick([x, tsr.zeros_like(x)]), self.pick([tsr.set_at, tsr.add_at])
                written = kind(base, lambda *i, a=axis, to=by - start: tsr.replaced(i, a, i[a] + to), part)
                joined = tsr.concatenate([tsr.narrow(x, axis, count, by), part], axis)
                x = 0.5 * (x + tsr.with_shape(self.pick([written, joined]), x.shape))
        return x, shape

    def columns(self, x, shape):
        """A few functions of the last axis's first and last elements, side by side."""
        if len(shape) > 1:
            a, b = (tsr.narrow(x, len(shape) - 1, at, 1) for at in (0, x.shape[-1] - 1))
            parts = [a * b, a - b, x.max(-1, keepdims=True)][: self.pick([2, 3])]
            return tsr.concatenate(parts, len(shape) - 1), (*shape[:-1], len(parts))

    def winners(self, x, shape):
        """A sum of few terms, as in the gradient through a maximum."""
        if len(shape) > 1:
            top, summed = (self.pick(range(len(shape))) for _ in range(2))
            rounded = tsr.floor(self.argument(shape) * 20)
            wins = tsr.with_shape(tsr.eq(rounded, rounded.max(top, keepdims=True)), x.shape)
            return tsr.select(wins, tsr.tanh(x), 0).mean(summed), np.delete(shape, summed)

    def recurrence(self, x, shape):
        """A loop that stacks what it computes, and adds up outer products."""
        if shape and math.prod(shape) * shape[-1] <= self.largest:

            def body(i, a, total):
                b = tsr.tanh(a + a.mean(-1, keepdims=True))
                left, right = tsr.spread(b, range(x.ndim), total.shape), b.mean(range(x.ndim - 1))
                return [b, total + left * tsr.spread(right, [x.ndim], total.shape), a * b]

            _, total, rows = self.b.for_(0, 8, body, [x, self.b.full([*x.shape, x.shape[-1]], 0, x.dtype)])
            return total.mean(-1) * 0.1 + rows.mean(0), shape

    def loop(self, x, shape):
        other = tsr.with_shape(self.like(shape), x.shape)

        def body(i, a, b):
            return self.b.if_(tsr.eq(i, 1), lambda: [b, a], lambda: [tsr.tanh(a + other), b * 0.5 + a])

        return tsr.add(*self.b.for_(0, 3, body, [x, other])), shape


STEPS = [
    *("unary", "binary", "binary", "stretch", "transpose", "transpose", "slice", "row", "reduce", "reduce", "pad"),
    *("reshape", "concatenate", "contract", "contract", "window", "assign", "index", "positions", "loop"),
    *("shift", "shift", "columns", "winners", "recurrence"),
]

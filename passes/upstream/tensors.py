"""The meaning of upstream `tensor` in primitives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr

from ...dialects import tensor as tsr
from ...dialects.core.types import layout_of
from ...dialects.core.value import Extent, Val
from .elements import as_tensor_type
from .site import Site, means


@means("tensor", "cast")
def _cast(site: Site, x: Val) -> Val:
    return x


@means("tensor", "rank", pointwise=True)
def _rank(site: Site, x: Val) -> Val:
    return site.builder.scalar(x.ndim)


@means("tensor", "dim", pointwise=True)
def _dim(site: Site, x: Val, axis: Val) -> Val:
    if axis.known is None:
        return _extract(site, tsr.to_vector(site.builder, x.shape), axis)
    tsr.require(axis >= 0, "the axis {} is negative", axis)
    return tsr.DimOp.of(axis=int(axis.known))(x)


@means("tensor", "empty")
def _empty(site: Site, *extents: Val) -> Val:
    return site.builder.full(site.shape(*extents), 0, site.result.dtype)


@means("tensor", "splat")
def _splat(site: Site, x: Val, *extents: Val) -> Val:
    return tsr.broadcast(x, site.shape(*extents))


@means("tensor", "from_elements")
def _from_elements(site: Site, *elements: Val) -> Val:
    return (
        tsr.reshape(tsr.concatenate([tsr.broadcast(x, [1]) for x in elements]), site.shape())
        if elements
        else _empty(site)
    )


def elements_at(x: Val, indices: Sequence[Val]) -> Val:
    """The indices are scalars, or tensors of one shape."""
    tsr.require(len(indices) == x.ndim, "expected an index for each axis")
    shape = max((index.shape for index in indices), key=len, default=())
    return tsr.gather(x, *(tsr.broadcast(i, shape) for i in indices)) if shape else tsr.view(x, [], lambda: indices)


@means("tensor", "extract", pointwise=True)
def _extract(site: Site, x: Val, *indices: Val) -> Val:
    return elements_at(x, indices)


@means("tensor", "insert")
def _insert(site: Site, x: Val, base: Val, *indices: Val) -> Val:
    return tsr.set_at(base, lambda: indices, x)


def _slice(site: Site, operands: Iterator[Val]) -> tuple[list[Extent], tsr.IndexFunction]:
    starts, sizes, steps = (site.extents(f"static_{key}", operands) for key in ("offsets", "sizes", "strides"))
    return sizes, lambda *i: [j * step + start for j, step, start in zip(i, steps, starts)]


@means("tensor", "extract_slice")
def _extract_slice(site: Site, x: Val, *numbers: Val) -> Val:
    """A slice may drop axes whose size it states as 1."""
    (sizes, index), kept = _slice(site, iter(numbers)), []
    wanted, _ = layout_of(as_tensor_type(site.op.result_types[0]))
    for size, stated in zip(sizes, site.integers("static_sizes")):
        if stated != 1 or wanted[len(kept) : len(kept) + 1] == (1,):
            kept.append(size)
    return tsr.reshape(tsr.view(x, sizes, index), kept)


@means("tensor", "insert_slice")
def _insert_slice(site: Site, x: Val, base: Val, *numbers: Val) -> Val:
    sizes, index = _slice(site, iter(numbers))
    return tsr.set_at(base, index, tsr.reshape(x, sizes))


@means("tensor", "concat")
def _concat(site: Site, *parts: Val) -> Val:
    return tsr.concatenate(parts, site.integer("dim"))


@means("tensor", "reshape")
def _reshape(site: Site, x: Val, shape: Val) -> Val:
    return tsr.reshape(x, tsr.from_vector(shape))


@means("tensor", "collapse_shape")
def _collapse(site: Site, x: Val) -> Val:
    listed = cast("ArrayAttr[ArrayAttr[IntegerAttr]]", site.setting("reassociation", ArrayAttr))
    groups = [[axis.value.data for axis in group] for group in listed]
    tsr.normalize_axes([axis for group in groups for axis in group], x.ndim)
    return tsr.reshape(x, [tsr.product([x.shape[axis] for axis in group]) for group in groups])


@means("tensor", "expand_shape")
def _expand(site: Site, x: Val, *extents: Val) -> Val:
    return tsr.reshape(x, site.extents("static_output_shape", iter(extents)))


def _generated(site: Site, shape: Sequence[Extent]) -> Val:
    """The tensor whose elements the body gives from their indices."""
    builder, importer = site.builder, site.importer
    if importer.is_pointwise(site.body):
        (elements,) = importer.widened(site.body, [tsr.iota(builder, shape, axis) for axis in range(len(shape))])
        return tsr.broadcast(elements, shape)

    def fill(x: Val, *index: Val) -> list[Val]:
        if len(index) < len(shape):
            return builder.for_(0, shape[len(index)], lambda i, x: fill(x, *index, i), [x])
        return [tsr.set_at(x, lambda: index, *importer.block(site.body, index))]

    return fill(builder.full(shape, 0, site.result.dtype))[0]


@means("tensor", "generate")
def _generate(site: Site, *extents: Val) -> Val:
    return _generated(site, site.shape(*extents))


@means("tensor", "pad")
def _pad(site: Site, x: Val, *numbers: Val) -> Val:
    given = iter(numbers)
    low, high = site.extents("static_low", given), site.extents("static_high", given)
    tsr.require(len(low) == len(high) == x.ndim, "expected {} widths on each side", x.ndim)
    base = _generated(site, [a + n + b for a, n, b in zip(low, x.shape, high)])
    widths = [n for n in (*low, *high) if isinstance(n, int)]
    if len(widths) == 2 * x.ndim and (fill := tsr.repeated_scalar(base)) is not None:
        return tsr.pad(x, widths[: x.ndim], widths[x.ndim :], fill)
    return tsr.set_at(base, lambda *i: [j + start for j, start in zip(i, low)], x)

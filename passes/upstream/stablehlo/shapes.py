"""Operations that move elements."""

from __future__ import annotations

from collections.abc import Sequence

from ....dialects import tensor as tsr
from ....dialects.core.elements import U64
from ....dialects.core.errors import Unsupported
from ....dialects.core.types import I64
from ....dialects.core.value import Extent, Val
from ....dialects.tensor.affine import is_
from ..site import Site, means


def static_shape(x: Val) -> list[int]:
    if None in x.static_shape:
        raise Unsupported(f"the shape must be static, but the type is {x.type}")
    return [n or 0 for n in x.static_shape]


@means("stablehlo", "broadcast_in_dim")
def _broadcast(site: Site, x: Val) -> Val:
    axes, shape = site.integers("broadcast_dimensions"), site.shape()
    tsr.same_shape([m if is_(m, 1) else shape[axis] for axis, m in zip(axes, x.shape, strict=True)], x.shape)
    return tsr.view(x, shape, lambda *i: [0 if is_(n, 1) else i[axis] for axis, n in zip(axes, x.shape)])


@means("stablehlo", "reshape")
def _reshape(site: Site, x: Val) -> Val:
    return tsr.reshape(x, site.shape())


@means("stablehlo", "transpose")
def _transpose(site: Site, x: Val) -> Val:
    return tsr.transpose(x, site.integers("permutation"))


@means("stablehlo", "reverse")
def _reverse(site: Site, x: Val) -> Val:
    return tsr.flip(x, site.integers("dimensions"))


@means("stablehlo", "concatenate")
def _concatenate(site: Site, *parts: Val) -> Val:
    return tsr.concatenate(parts, site.integer("dimension"))


@means("stablehlo", "iota")
def _iota(site: Site) -> Val:
    return site.result.wrap(tsr.iota(site.builder, site.shape(), site.integer("iota_dimension")))


@means("stablehlo", "get_dimension_size")
def _dimension_size(site: Site, x: Val) -> Val:
    return site.builder.scalar(x.shape[site.integer("dimension")], site.result.dtype)


@means("stablehlo", "slice")
def _slice(site: Site, x: Val) -> Val:
    spans = map(range, *(site.integers(key) for key in ("start_indices", "limit_indices", "strides")))
    for axis, span in enumerate(spans):
        x = tsr.narrow(x, axis, span.start, len(span), span.step)
    return x


def padded(x: Val, fill: Val, low: Sequence[int], high: Sequence[int], steps: Sequence[int] = ()) -> Val:
    """With its elements `steps` apart, and `fill` between and around them. A negative width crops."""
    if any(step != 1 for step in steps):
        spaced = [max((n - 1) * step + 1, 0) for n, step in zip(static_shape(x), steps, strict=True)]
        x = tsr.set_at(tsr.broadcast(fill, spaced), lambda *i: [j * step for j, step in zip(i, steps)], x)
    shape = [a + n + b for a, n, b in zip(low, x.shape, high, strict=True)]
    x = tsr.pad(x, [max(n, 0) for n in low], [max(n, 0) for n in high], fill)
    return block_at(x, [max(-n, 0) for n in low], shape)


@means("stablehlo", "pad")
def _pad(site: Site, x: Val, fill: Val) -> Val:
    steps = [n + 1 for n in site.integers("interior_padding")]
    return padded(x, fill, site.integers("edge_padding_low"), site.integers("edge_padding_high"), steps)


def offset_by(starts: Sequence[Extent]) -> tsr.IndexFunction:
    return lambda *i: [j + start for j, start in zip(i, starts, strict=True)]


def block_at(x: Val, starts: Sequence[Extent], sizes: Sequence[Extent]) -> Val:
    return tsr.view(x, sizes, offset_by(starts))


def as_position(index: Val) -> Val:
    return (tsr.minimum(index, tsr.highest(I64)) if index.dtype == U64 else index).astype(I64)


def clamped(start: Val, last: Extent) -> Val:
    return tsr.minimum(tsr.maximum(start, 0), last)


def _starts(site: Site, x: Val, given: Sequence[Val], sizes: Sequence[Extent]) -> list[Extent]:
    """A block that would stick out is moved back inside."""
    axes = zip(given, x.shape, sizes, strict=True)
    return [0 if n == size else clamped(as_position(start), n - size) for start, n, size in axes]


@means("stablehlo", "dynamic_slice")
def _dynamic_slice(site: Site, x: Val, *starts: Val) -> Val:
    sizes = site.integers("slice_sizes")
    return block_at(x, _starts(site, x, starts, sizes), sizes)


@means("stablehlo", "dynamic_update_slice")
def _dynamic_update_slice(site: Site, x: Val, update: Val, *starts: Val) -> Val:
    return tsr.set_at(x, offset_by(_starts(site, x, starts, update.shape)), update)

"""The meaning of `linalg` on tensors. Nearly every operation is a nest of loops with maps and a body."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr
from xdsl.ir.affine import AffineExpr, AffineMap

from ...dialects import tensor as tsr
from ...dialects.core.errors import BadValue
from ...dialects.core.value import Extent, Val
from ...dialects.graph.nn.activations import SoftmaxOp
from ...dialects.upstream.named import NAMED, body_of, maps_of
from .nest import LinalgNest
from .site import Site, means


def _maps(site: Site, operands: Sequence[Val]) -> list[AffineMap]:
    if site.has("indexing_maps"):
        return [map.data for map in site.setting("indexing_maps", ArrayAttr) if isinstance(map, AffineMapAttr)]
    if site.name in NAMED and (spec := NAMED[site.name][0]):
        return maps_of(spec, site.integers("strides", ()), site.integers("dilations", ()))
    every = list(range(max(x.ndim for x in operands)))
    others = [loop for loop in every if loop not in site.integers("dimensions", ())]
    match site.name:
        case "transpose":
            loops = [every, site.integers("permutation")]
        case "broadcast":
            loops = [others, every]
        case "reduce":
            loops = [every] * len(site.op.results) + [others] * len(site.op.results)
        case _:
            loops = [every if x.ndim else [] for x in operands]
    return [AffineMap(len(every), 0, tuple(map(AffineExpr.dimension, each))) for each in loops]


@means("linalg", ["generic", "map", "reduce", "elementwise", *NAMED])
def _structured(site: Site, *operands: Val) -> Sequence[Val]:
    op, is_named = site.op, site.name == "elementwise" or site.name in NAMED
    # A name decides the body. Some of those that xDSL writes are wrong.
    body = body_of(site.name, op.attributes | op.properties, op.operand_types) if is_named else site.body
    return LinalgNest(site, body, operands, _maps(site, operands)).results()


@means("linalg", "index", pointwise=True)
def _index(site: Site) -> Val:
    if site.importer.loop_index is None:
        raise BadValue("must be in the body of a linalg operation")
    return site.importer.loop_index(site.integer("dim"))


@means("linalg", "softmax")
def _softmax(site: Site, x: Val, output: Val) -> Val:
    return SoftmaxOp.of(axis=site.integer("dimension"))(x)


def _tiling(site: Site, packed: Val, rank: int) -> tuple[list[int], list[Extent]]:
    """The axes of a packed tensor in the order in which they merge, and the extents that they merge into."""
    tiled, outer = site.integers("inner_dims_pos"), site.integers("outer_dims_perm", ()) or list(range(rank))
    groups = [[outer.index(axis), *([rank + tiled.index(axis)] if axis in tiled else [])] for axis in range(rank)]
    return [axis for group in groups for axis in group], [tsr.product([packed.shape[a] for a in g]) for g in groups]


@means("linalg", "pack")
def _pack(site: Site, x: Val, packed: Val, *rest: Val) -> Val:
    order, shape = _tiling(site, packed, x.ndim)
    if site.integers("operandSegmentSizes")[2]:
        x = tsr.set_at(tsr.broadcast(rest[0], shape), lambda *i: i, x)
    tiles = tsr.reshape(tsr.with_shape(x, shape), [packed.shape[axis] for axis in order])
    return tsr.transpose(tiles, [order.index(axis) for axis in range(packed.ndim)])


@means("linalg", "unpack")
def _unpack(site: Site, packed: Val, output: Val, *tiles: Val) -> Val:
    order, shape = _tiling(site, packed, output.ndim)
    return tsr.view(tsr.reshape(tsr.transpose(packed, order), shape), output.shape, lambda *i: i)

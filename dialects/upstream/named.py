"""What each named `linalg` operation stands for: a map from the loops to each operand, and a scalar body.

Maps are written as for einsum. A capital slides a window: `H` is `h * stride + y * dilation`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from xdsl.dialects.builtin import AnyFloat, FloatAttr, IndexType, IntegerAttr, f64, i1, i32, i64
from xdsl.ir import Attribute, Block, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap

from ..core.errors import BadValue
from ..syntax.verbatim import word
from .operations import Parts, append, element_of

TAPS = {"D": "z", "H": "y", "W": "x"}
ARITHMETIC = {  # on floats, integers and booleans
    "add": ("addf", "addi", "ori"),
    "sub": ("subf", "subi", "subi"),
    "mul": ("mulf", "muli", "andi"),
    "div": ("divf", "divsi", "divsi"),
    "div_unsigned": ("divf", "divui", "divui"),
    "max_signed": ("maximumf", "maxsi", "maxsi"),
    "min_signed": ("minimumf", "minsi", "minsi"),
    "max_unsigned": ("maximumf", "maxui", "maxui"),
    "min_unsigned": ("minimumf", "minui", "minui"),
}


class ScalarBody:
    """Writes the body of a named operation, whose inputs are converted to the element type of its output."""

    def __init__(self, types: Sequence[Attribute], unsigned: bool) -> None:
        self.block, self.unsigned = Block(arg_types=types), unsigned

    def emit(self, name: str, type: Attribute, *operands: SSAValue, **properties: Attribute) -> SSAValue:
        return append(self.block, name, Parts(operands, [type], properties)).results[0]

    def constant(self, number: float, type: Attribute) -> SSAValue:
        value = FloatAttr(number, type) if isinstance(type, AnyFloat) else IntegerAttr(int(number), i32)
        return self.emit("arith.constant", type, value=value)

    def cast(self, x: SSAValue, type: Attribute | None = None) -> SSAValue:
        source, target, sign = x.type, type or self.block.args[-1].type, "ui" if self.unsigned else "si"
        if source == target:
            return x
        if isinstance(source, IndexType) or isinstance(target, IndexType):
            return self.emit("arith.index_cast", target, x)
        widens = getattr(source, "bitwidth", 0) < getattr(target, "bitwidth", 0)
        if isinstance(source, AnyFloat):
            name = f"fpto{sign}" if not isinstance(target, AnyFloat) else "extf" if widens else "truncf"
        else:
            name = f"{sign}tofp" if isinstance(target, AnyFloat) else f"ext{sign}" if widens else "trunci"
        return self.emit(f"arith.{name}", target, x)

    def apply(self, function: str, *x: SSAValue) -> SSAValue:
        """One of the kinds of `linalg.elementwise`."""
        type = x[-1].type
        match function:
            case "square":
                return self.apply("mul", *x, *x)
            case "reciprocal":
                return self.apply("div", self.constant(1, type), *x)
            case "negf" | "select":
                return self.emit(f"arith.{function}", type, *x)
            case _ if function in ARITHMETIC:
                name = ARITHMETIC[function][0 if isinstance(type, AnyFloat) else 2 if type == i1 else 1]
                return self.emit(f"arith.{name}", type, *x)
        return self.emit("math.absf" if function == "abs" else f"math.{function}", type, *x)


Formula: TypeAlias = Callable[..., SSAValue]
"""Takes a `ScalarBody`, an element of each input and that of the output, and gives the output's next element."""


def elementwise(function: str) -> Formula:
    return lambda body, *x: body.apply(function, *x[:-1])


def _copy(body: ScalarBody, x: SSAValue, _: SSAValue) -> SSAValue:
    return body.cast(x)


def _product(body: ScalarBody, a: SSAValue, b: SSAValue, total: SSAValue) -> SSAValue:
    return body.apply("add", total, body.apply("mul", body.cast(a), body.cast(b)))


def _quantized(body: ScalarBody, a: SSAValue, b: SSAValue, a0: SSAValue, b0: SSAValue, total: SSAValue) -> SSAValue:
    a, b = (body.apply("sub", body.cast(x), body.cast(zero)) for x, zero in ((a, a0), (b, b0)))
    return _product(body, a, b, total)


def _pooling(function: str) -> Formula:
    return lambda body, x, _, total: body.apply(function, total, body.cast(x))


def _random(body: ScalarBody, low: SSAValue, high: SSAValue, state: SSAValue, _: SSAValue) -> SSAValue:
    """Two steps of a linear congruential generator, which mix in the row and the column."""
    for loop in range(2):
        index = body.cast(body.emit("linalg.index", IndexType(), dim=IntegerAttr(loop, i64)), i32)
        state = body.apply("mul", body.apply("add", index, state), body.constant(1103515245, i32))
        state = body.apply("add", state, body.constant(12345, i32))
    scale = body.apply("mul", body.apply("sub", high, low), body.constant(2.3283064e-10, f64))
    offset = body.apply("add", body.constant(2147483647, f64), body.cast(state, f64))
    return body.cast(body.apply("add", body.apply("mul", offset, scale), low))


PRODUCTS = {
    "dot": "k,k->",
    "matvec": "mk,k->m",
    "vecmat": "k,kn->n",
    "matmul": "mk,kn->mn",
    "matmul_transpose_a": "km,kn->mn",
    "matmul_transpose_b": "mk,nk->mn",
    "mmt4d": "mkac,nkbc->mnab",
    "batch_matvec": "bmk,bk->bm",
    "batch_vecmat": "bk,bkn->bn",
    "batch_matmul": "bmk,bkn->bmn",
    "batch_matmul_transpose_a": "bkm,bkn->bmn",
    "batch_matmul_transpose_b": "bmk,bnk->bmn",
    "batch_mmt4d": "gmkac,gnkbc->gmnab",
    "batch_reduce_matmul": "bmk,bkn->mn",
    "conv_1d": "W,x->w",
    "conv_2d": "HW,yx->hw",
    "conv_3d": "DHW,zyx->dhw",
    "conv_1d_ncw_fcw": "ncW,fcx->nfw",
    "conv_1d_nwc_wcf": "nWc,xcf->nwf",
    "conv_2d_nchw_fchw": "ncHW,fcyx->nfhw",
    "conv_2d_nhwc_fhwc": "nHWc,fyxc->nhwf",
    "conv_2d_nhwc_hwcf": "nHWc,yxcf->nhwf",
    "conv_2d_ngchw_fgchw": "ngcHW,fgcyx->ngfhw",
    "conv_2d_ngchw_gfchw": "ngcHW,gfcyx->ngfhw",
    "conv_2d_nhwgc_gfhwc": "nHWgc,gfyxc->nhwgf",
    "conv_3d_ncdhw_fcdhw": "ncDHW,fczyx->nfdhw",
    "conv_3d_ndhwc_dhwcf": "nDHWc,zyxcf->ndhwf",
    "depthwise_conv_1d_ncw_cw": "ncW,cx->ncw",
    "depthwise_conv_1d_nwc_wc": "nWc,xc->nwc",
    "depthwise_conv_1d_nwc_wcm": "nWc,xcm->nwcm",
    "depthwise_conv_2d_nchw_chw": "ncHW,cyx->nchw",
    "depthwise_conv_2d_nhwc_hwc": "nHWc,yxc->nhwc",
    "depthwise_conv_2d_nhwc_hwcm": "nHWc,yxcm->nhwcm",
    "depthwise_conv_3d_ncdhw_cdhw": "ncDHW,czyx->ncdhw",
    "depthwise_conv_3d_ndhwc_dhwc": "nDHWc,zyxc->ndhwc",
    "depthwise_conv_3d_ndhwc_dhwcm": "nDHWc,zyxcm->ndhwcm",
}
_WITH_ZERO_POINTS = "conv_2d_nchw_fchw conv_2d_nhwc_fhwc conv_2d_nhwc_hwcf conv_2d_ngchw_gfchw conv_2d_nhwgc_gfhwc"
_WITH_ZERO_POINTS += " conv_3d_ndhwc_dhwcf depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwcm"
QUANTIZED = {f"{name}_q": name for name in _WITH_ZERO_POINTS.split()}
QUANTIZED |= {f"quantized_{name}": name for name in ("matmul", "batch_matmul")}
POOLINGS = {
    "ncw": ("ncW,x->ncw", "sum max"),
    "nwc": ("nWc,x->nwc", "sum max min max_unsigned min_unsigned"),
    "nchw": ("ncHW,yx->nchw", "sum max"),
    "nhwc": ("nHWc,yx->nhwc", "sum max min max_unsigned min_unsigned"),
    "ndhwc": ("nDHWc,zyx->ndhwc", "sum max min"),
}
_KINDS = {"sum": "add", "max": "max_signed", "min": "min_signed"}
_ELEMENTWISE = "abs ceil erf exp floor log negf reciprocal round rsqrt sqrt square tanh"
_ELEMENTWISE += " add sub mul div div_unsigned max min powf select"

NAMED: dict[str, tuple[str | None, Formula]] = {
    **{name: (maps, _product) for name, maps in PRODUCTS.items()},
    **{name: (PRODUCTS[plain].replace("->", ",,->"), _quantized) for name, plain in QUANTIZED.items()},
    **{
        f"pooling_{layout}_{kind}": (maps, _pooling(_KINDS.get(kind, kind)))
        for layout, (maps, kinds) in POOLINGS.items()
        for kind in kinds.split()
    },
    **{name: (None, elementwise(_KINDS.get(name, name))) for name in _ELEMENTWISE.split()},
    **dict.fromkeys(["copy", "fill", "transpose", "broadcast"], (None, _copy)),
    "contract": (None, _product),
    "fill_rng_2d": (",,->mn", _random),
}
"""Where there are no maps, they are the identity or follow from an attribute."""


def maps_of(spec: str, strides: Sequence[int], dilations: Sequence[int]) -> list[AffineMap]:
    terms = spec.replace("->", ",").split(",")
    loops = list(dict.fromkeys(filter(str.islower, "".join([terms[-1], *terms]))))
    position: dict[str, AffineExpr] = {letter: AffineExpr.dimension(i) for i, letter in enumerate(loops)}
    windows = list(filter(str.isupper, spec))
    strides, dilations = strides or [1] * len(windows), dilations or [1] * len(windows)
    if not len(strides) == len(dilations) == len(windows):
        raise BadValue(f"expected {len(windows)} strides and dilations, found {len(strides)} and {len(dilations)}")
    for letter, stride, dilation in zip(windows, strides, dilations):
        position[letter] = position[letter.lower()] * stride + position[TAPS[letter]] * dilation
    return [AffineMap(len(loops), 0, tuple(position[letter] for letter in term)) for term in terms]


def body_of(name: str, settings: Mapping[str, Attribute], operand_types: Sequence[Attribute]) -> Block:
    """The body of the operation `linalg.name`, given its attributes and properties."""
    formula = elementwise(word(settings["kind"])) if name == "elementwise" else NAMED[name][1]
    unsigned = name.endswith("_unsigned") or ("cast" in settings and word(settings["cast"]) == "cast_unsigned")
    body = ScalarBody([element_of(type) for type in operand_types], unsigned)
    append(body.block, "linalg.yield", Parts([formula(body, *body.block.args)]))
    return body.block

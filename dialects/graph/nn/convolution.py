"""Convolutions and transposed convolutions."""

from __future__ import annotations

from typing import Any

from ... import tensor as tsr
from ...core.settings import Int, Ints, Text
from ...core.value import Val
from .layout import Spatial


class Filtering(Spatial):
    strides, padding, dilation = Ints((1,)), Ints((0,)), Ints((1,))
    groups = Int(1)
    data_layout, kernel_layout = Text(""), Text("")

    @property
    def geometry(self) -> dict[str, Any]:
        return {
            "strides": self.per_axis("strides", self.strides),
            "padding": self.per_side(self.padding),
            "dilation": self.per_axis("dilation", self.dilation),
            "groups": self.groups,
        }


class Convolution(Filtering):
    def expand(self, x: Val, weight: Val) -> Val:
        x, weight = self.from_layout(x, self.data_layout), self.from_layout(weight, self.kernel_layout, "OI")
        return self.to_layout(tsr.ConvOp.of(**self.geometry)(x, weight), self.data_layout)


class Conv1dOp(Convolution):
    """Cross-correlation along one axis. The layouts are NCW and OIW unless given."""

    name, rank = "graph.conv1d", 1


class Conv2dOp(Convolution):
    """Cross-correlation. The layouts are NCHW and OIHW unless given; `padding` is top, left, bottom, right."""

    name, rank = "graph.conv2d", 2


class Conv3dOp(Convolution):
    """Cross-correlation along three axes. The layouts are NCDHW and OIDHW unless given."""

    name, rank = "graph.conv3d", 3


class TransposedConvolution(Filtering):
    output_padding = Ints((0,))

    def expand(self, x: Val, weight: Val) -> Val:
        x, weight = self.from_layout(x, self.data_layout), self.from_layout(weight, self.kernel_layout, "IO")
        conv, extra = tsr.ConvOp.of(**self.geometry), self.per_axis("output_padding", self.output_padding, least=0)
        message = "the input has {} channels, but the weight expects {}"
        tsr.require(tsr.equal(x.shape[1], weight.shape[0]), message, x.shape[1], weight.shape[0])
        axes = zip(x.shape[2:], weight.shape[2:], conv.strides, conv.dilation, conv.low, conv.high, extra)
        space = [(n - 1) * s + (taps - 1) * gap + (1 - low - high + more) for n, taps, s, gap, low, high, more in axes]
        # Each whole stride of output padding makes room for one more input, which is zero.
        x = tsr.pad(x, [0] * x.ndim, [0, 0, *(more // stride for more, stride in zip(extra, conv.strides))])
        y = tsr.ConvInputGradOp.like(conv, x, weight, [x.shape[0], weight.shape[1] * self.groups, *space])
        return self.to_layout(y, self.data_layout)


class Conv1dTransposeOp(TransposedConvolution):
    """The adjoint of `conv1d` in its input. The layouts are NCW and IOW unless given."""

    name, rank = "graph.conv1d_transpose", 1


class Conv2dTransposeOp(TransposedConvolution):
    """The adjoint of `conv2d` in its input; `output_padding` adds to the high sides. The weight is IOHW by default."""

    name, rank = "graph.conv2d_transpose", 2


class Conv3dTransposeOp(TransposedConvolution):
    """The adjoint of `conv3d` in its input. The layouts are NCDHW and IODHW unless given."""

    name, rank = "graph.conv3d_transpose", 3

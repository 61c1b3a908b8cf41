"""`fft`."""

from __future__ import annotations

from ....dialects import graph
from ....dialects import tensor as tsr
from ....dialects.core.errors import BadValue
from ....dialects.core.value import Val
from ....dialects.syntax.verbatim import word
from ..site import Site, means


@means("stablehlo", "fft")
def _fft(site: Site, x: Val) -> Val:
    kind, lengths = word(site.setting("fft_type")), site.integers("fft_length")
    if kind not in ("FFT", "IFFT", "RFFT", "IRFFT"):
        raise BadValue(f"there is no transform {kind}")
    tsr.require(0 < len(lengths) <= x.ndim, "expected 1 to {} lengths, found {}", x.ndim, lengths)
    if kind == "RFFT":
        x = graph.RfftOp.of()(x)
    for axis in range(-len(lengths), -1 if kind.endswith("RFFT") else 0):
        x = graph.FftOp.of(axis=axis, inverse=kind.startswith("I"))(x)
    return graph.IrfftOp.of(n=lengths[-1])(x) if kind == "IRFFT" else x

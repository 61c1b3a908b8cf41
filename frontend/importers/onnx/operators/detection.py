"""What object detectors end in."""

from __future__ import annotations

import numpy as np

from .....dialects.core.types import I64
from ....numpy.creation import arange, full
from ....numpy.typing import Integer, Tensor
from ....tracing.tracer import Tracer
from ....transforms.control import fori_loop, scan, while_loop
from ....transforms.derivatives import stop_gradient
from ..extents import scalar
from ..registry import choice, operator


@operator("NonMaxSuppression", settings=[3, 4])
def non_max_suppression(
    boxes: Tensor,
    scores: Tensor,
    most: Tensor | None = None,
    overlap: Tensor | None = None,
    floor: Tensor | None = None,
    *,
    center_point_box: int = 0,
) -> Tensor:
    """A row of batch, class and box for each box that is kept, the best of each class first."""
    boxes, scores = stop_gradient((boxes, scores))
    a, b = boxes[..., :2], boxes[..., 2:]
    low, high = (a - b / 2, a + b / 2) if center_point_box else (np.minimum(a, b), np.maximum(a, b))
    (batches, classes, count), areas = scores.shape, (high - low).prod(-1)
    limit = np.clip(0 if most is None else scalar(most), 0, count)
    allowed = 0 if overlap is None else overlap.reshape(())

    def select(_: None, row: Tensor) -> tuple[None, Tensor]:
        n, score = row // classes, scores[row // classes, row % classes]

        def keep_best(state: tuple[Tracer, Tracer, Tracer]) -> tuple[Tensor, Tensor, Tensor]:
            i, alive, kept = state
            kept[i] = best = np.argmax(alive & (score == np.max(score, where=alive, initial=-np.inf)))
            shared = np.maximum(np.minimum(high[n], high[n, best]) - np.maximum(low[n], low[n, best]), 0).prod(-1)
            suppressed = shared / (areas[n] + areas[n, best] - shared) > allowed
            return i + 1, alive & ~suppressed & (arange(count) != best), kept

        first = 0, score == score if floor is None else score > floor.reshape(()), full([limit], -1, I64)
        return None, while_loop(lambda state: (state[0] < limit) & state[1].any(), keep_best, first)[2]

    kept = scan(select, None, arange(batches * classes))[1].reshape(batches, classes, limit)
    places = np.nonzero(kept >= 0)
    return np.stack([*places[:2], kept[places]], 1)


@operator("RoiAlign")
def roi_align(
    x: Tensor,
    regions: Tensor,
    batch_indices: Tensor,
    *,
    coordinate_transformation_mode: str = "half_pixel",
    mode: str = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
    opset: int,
) -> Tensor:
    shifts = {"half_pixel": 0.5 * (opset >= 16), "output_half_pixel": 0.0}
    shift = choice("coordinate_transformation_mode", coordinate_transformation_mode, shifts)
    combine, identity = choice("mode", mode, {"avg": (np.add, 0.0), "max": (np.maximum, -np.inf)})

    class Axis:
        def __init__(self, start: Tensor, end: Tensor, bins: int, extent: Integer) -> None:
            self.width = (end - start if shift else np.maximum(end - start, 1)) / bins
            self.starts, self.extent = start + arange(bins, dtype=x.dtype) * self.width, extent
            self.samples = sampling_ratio or np.maximum(scalar(np.ceil(self.width).astype(I64)), 0).item()

        def taps(self, sample: Tensor) -> list[tuple[Tensor, Tensor]]:
            """The two pixels beside one sample of each bin, and their weights."""
            place = self.starts + (sample + 0.5) * self.width / self.samples
            inside, place = (place >= -1) & (place <= self.extent), np.clip(place, 0, self.extent - 1)
            left, share = np.floor(place).astype(I64), place - np.floor(place)
            return [(left, (1 - share) * inside), (np.minimum(left + 1, self.extent - 1), share * inside)]

    def pool(_: None, item: tuple[Tensor, Tensor]) -> tuple[None, Tensor]:
        (left, top, right, bottom), image = item
        rows, columns = Axis(top, bottom, output_height, x.shape[2]), Axis(left, right, output_width, x.shape[3])

        def sample(k: Tensor, total: Tensor) -> Tensor:
            for i, u in rows.taps(k // columns.samples):
                for j, v in columns.taps(k % columns.samples):
                    total = combine(total, x[image][:, i[:, None], j] * (u[:, None] * v))
            return total

        count = rows.samples * columns.samples
        total = fori_loop(0, count, sample, full((x.shape[1], output_height, output_width), identity, x.dtype))
        return None, np.where(count > 0, total / np.maximum(count, 1).item() if mode == "avg" else total, 0)

    return scan(pool, None, (regions * spatial_scale - shift, batch_indices))[1]

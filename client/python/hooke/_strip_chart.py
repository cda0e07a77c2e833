"""The picture of an environment: its latest observations against time."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from hooke._samples import Array

_WIDTH, _HEIGHT = 480, 320
_PIXELS_PER_STEP = 2
_MARGIN = 6
_COLORS = np.array(
    [(0, 114, 178), (213, 94, 0), (0, 158, 115), (204, 121, 167), (230, 159, 0), (86, 180, 233)]
)


class StripChart:
    """A strip for each of the first six observations, scaled to the values that it shows."""

    def __init__(self) -> None:
        self._rows: deque[Array] = deque(maxlen=_WIDTH // _PIXELS_PER_STEP)

    def clear(self) -> None:
        self._rows.clear()

    def add(self, observation: Array) -> None:
        self._rows.append(observation[: len(_COLORS)].copy())

    def draw(self) -> NDArray[np.uint8]:
        picture = np.full((_HEIGHT, _WIDTH, 3), 255, np.uint8)
        curves = np.nan_to_num(np.array(self._rows), posinf=0, neginf=0).T
        for index, curve in enumerate(curves):
            height = _HEIGHT // len(curves)
            strip = picture[index * height : (index + 1) * height]
            strip[-1] = 200
            span = np.ptp(curve)
            depth = (curve.max() - curve) / span if span > 0 else np.full(len(curve), 0.5)
            edges = np.arange(len(curve) * _PIXELS_PER_STEP + 1) / _PIXELS_PER_STEP
            y = _MARGIN + (height - 2 * _MARGIN) * np.interp(edges, np.arange(len(curve)), depth)
            # Each column of pixels is filled between the curve's heights at its two edges.
            rows = np.arange(height)[:, None]
            line = (rows > np.minimum(y[:-1], y[1:]) - 1) & (rows < np.maximum(y[:-1], y[1:]) + 1)
            strip[:, : line.shape[1]][line] = _COLORS[index]
        return picture

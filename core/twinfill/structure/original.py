"""Reading the target's own pixels, and never those under the hole."""

from dataclasses import dataclass

import numpy as np

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.frames import Frame
from twinfill.imaging.pixels import white_of
from twinfill.structure.lookup import compiled

MOST_TAPS = 4
"""Along each side of a shrunk pixel, so that a small picture costs the same from any photo."""
SHARPNESS = -0.75
"""Of the cubic kernel, as in OpenCV."""


@dataclass(frozen=True, eq=False)
class Original:
    target: Image
    hole: Mask
    exclude: Mask | None

    def around(self, frame: Frame) -> tuple[Image, Mask]:
        """The frame's picture, from known pixels alone, and where there were enough of them. Elsewhere it is black."""
        if frame.size == frame.box.size:
            picture, hole = frame.image(self.target), self.hole[frame.box.slices]
            picture[hole] = 0
            return picture, ~hole
        colours, read = self._read(frame.points.reshape(-1, 2), frame.step, self.hole)
        return colours.reshape(*frame.shape, 3), read.reshape(frame.shape)

    def mean_colour(self) -> np.ndarray:
        return self.target[~self.hole].mean(0) / white_of(self.target.dtype)

    def copy(self, points: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
        """The colours of pixels `step` wide at (n, 2) points, and whether each could be read."""
        return self._read(points, step, self.hole if self.exclude is None else self.exclude)

    def _read(self, points: np.ndarray, step: float, barred: Mask) -> tuple[np.ndarray, np.ndarray]:
        target, hole, barred = (_frozen(array) for array in (self.target, self.hole, barred))
        colours, read = _read(target, hole, barred, points, step)
        colours *= np.float32(1 / white_of(target.dtype))
        return colours, read


def _frozen(array: np.ndarray) -> np.ndarray:
    """One kind of array, so that the loop is compiled once for each depth."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@compiled
def _taps(centre: float, step: float, side: int, places: np.ndarray, weights: np.ndarray) -> int:
    """Along one axis: cubic at full size, a box when shrinking. Returns how many there are."""
    first = int(np.floor(centre))
    if step < 1.5 and abs(centre - np.rint(centre)) < 0.01:
        count, places[0], weights[0] = 1, int(np.rint(centre)), 1.0
    elif step < 1.5:
        count = 4
        for tap in range(4):
            d = abs(first + tap - 1 - centre)
            places[tap] = first + tap - 1
            weights[tap] = (
                ((SHARPNESS + 2) * d - SHARPNESS - 3) * d * d + 1 if d < 1 else SHARPNESS * (d - 1) * (d - 2) ** 2
            )
    elif step <= MOST_TAPS - 1:
        first = int(np.floor(centre - step / 2 + 0.5))
        count = min(int(np.ceil(centre + step / 2 + 0.5)) - first, MOST_TAPS)
        for tap in range(count):
            places[tap] = first + tap
            weights[tap] = (
                min(first + tap + 0.5, centre + step / 2) - max(first + tap - 0.5, centre - step / 2)
            ) / step
    else:
        count = MOST_TAPS
        for tap in range(count):
            places[tap], weights[tap] = int(np.rint(centre + step * ((tap + 0.5) / count - 0.5))), 1 / count
    for tap in range(count):
        places[tap] = min(max(places[tap], 0), side - 1)
    return count


@compiled
def _read(photo: Image, hole: Mask, barred: Mask, points: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    colours, read = np.zeros((len(points), 3), np.float32), np.zeros(len(points), np.bool_)
    columns, rows = np.empty(MOST_TAPS, np.int64), np.empty(MOST_TAPS, np.int64)
    across, down = np.empty(MOST_TAPS, np.float32), np.empty(MOST_TAPS, np.float32)
    for n in range(len(points)):
        wide = _taps(points[n, 0], step, photo.shape[1], columns, across)
        red = green = blue = total = np.float32(0)
        for j in range(_taps(points[n, 1], step, photo.shape[0], rows, down)):
            y = np.uint64(rows[j])
            for i in range(wide):
                x = np.uint64(columns[i])
                if not (hole[y, x] | barred[y, x]):
                    weight = across[i] * down[j]
                    red += weight * np.float32(photo[y, x, 0])
                    green += weight * np.float32(photo[y, x, 1])
                    blue += weight * np.float32(photo[y, x, 2])
                    total += weight
        if total > 0.3:
            colours[n, 0], colours[n, 1], colours[n, 2], read[n] = red / total, green / total, blue / total, True
    return colours, read

"""Drawing one window's fill, square by square, so that cost and memory follow the hole and not the photo."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.adjust.finish import grain_pattern
from twinfill.align.window import Window
from twinfill.fusion.weights import Blend
from twinfill.imaging.boxes import Box, Image, Mask, Tile
from twinfill.imaging.filters import dilate, gaussian_blur, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import pixel_grid, transform_points
from twinfill.imaging.pixels import as_float, from_float
from twinfill.imaging.sampling import sample
from twinfill.imaging.threads import parallel_map
from twinfill.networks.device import Runtime
from twinfill.progress import CancelToken
from twinfill.proposals.spec import ProposalSpec
from twinfill.render.compositing import Compositor

SQUARE = {"cpu": 384, "cuda": 2048, "mps": 2048}
OVERLAP = 12
RIM = 4
"""The fill is also drawn this far outside the hole, to measure its step at the rim."""
SEAM_RADIUS = 2.5
SEAM_FADE = 0.1
CHEQUER = 12


@dataclass(frozen=True, eq=False)
class Composite:
    window: Window
    specs: list[ProposalSpec]
    blend: Blend
    single: Tile | None
    """The single-photo fill, at about the scale to be drawn, if it has any weight."""
    finished: bool = True
    """Whether to match sharpness and grain, and hide the step at the rim."""

    def draw(self, scale: float, runtime: Runtime, token: CancelToken) -> Tile:
        """The window's box, in the target's type."""
        box, target = self.window.box, self.window.target
        outer = box.grown(OVERLAP if scale == 1 else 0).clipped(Box.of(target))
        frame = Frame(outer, outer.scaled_size(scale))
        pixels = resize(target[outer.slices], frame.size)
        hole = self.window.hole[outer.slices] if scale == 1 else frame.mask(self.window.hole)
        drawn = pixels.copy()

        def draw_squares(device: str, _: object) -> None:
            compositor = Compositor(self.specs, self.blend, self.window.close.frame, frame.step, device)
            parallel_map(lambda square: draw_square(square, compositor), _squares(hole, SQUARE[device]))

        def draw_square(square: Box, compositor: Compositor) -> None:
            token.check()
            padded = square.grown(OVERLAP).clipped(Box.of(hole))
            filled = self._fill(compositor, frame, padded, as_float(pixels[padded.slices]), hole[padded.slices])
            inner = from_float(filled[square.within(padded).slices], target.dtype)
            np.copyto(drawn[square.slices], inner, where=hole[square.slices][..., None])

        runtime.run(draw_squares)
        return Tile(box, drawn[box.within(outer).slices] if scale == 1 else drawn)

    def _fill(self, compositor: Compositor, frame: Frame, square: Box, target: Image, hole: Mask) -> Image:
        reached = dilate(hole, RIM)
        chosen = np.flatnonzero(reached)
        target_points = transform_points(
            frame.to_photo, pixel_grid(hole.shape).reshape(-1, 2).take(chosen, 0) + np.asarray(square[:2], np.float32)
        )
        colours, shares, own = compositor.paint(target_points)

        def spread(values: np.ndarray) -> np.ndarray:
            picture = np.zeros((hole.size, *values.shape[1:]), np.float32)
            picture[chosen] = values
            return picture.reshape(*hole.shape, -1)

        filled, own, covered = spread(colours), spread(own), spread(own + sum(shares.values()))
        if self.single is not None and own.any():
            from_frame = Frame(self.single.box, self.single.pixels.shape[1::-1]).from_photo @ frame.to_photo
            places = transform_points(from_frame, pixel_grid(hole.shape) + np.asarray(square[:2], np.float32))
            filled += own * np.where(hole[..., None], sample(self.single.pixels, places), target)
        if self.finished and shares:
            known = cv2.copyTo(filled, reached.view(np.uint8), target * ~hole[..., None])
            for source, share in shares.items() if frame.step == 1 else ():
                change = source.finish.refocus(known) - known
                if source.finish.grain:
                    change += source.finish.grain * grain_pattern(hole.shape, square[:2])[..., None]
                filled += spread(share) * change
            filled += _seam(target - filled, reached & ~hole & (covered[..., 0] > 0.99))
        if covered[hole].min() < 0.999:
            squares = ((pixel_grid(hole.shape) + square[:2]) // CHEQUER).sum(-1, keepdims=True) % 2
            filled = np.where(covered > 0.999, filled, 0.45 + 0.2 * squares).astype(np.float32)
        return filled


def _squares(hole: Mask, side: int) -> list[Box]:
    """Tight boxes around the hole's part in each square of a grid."""
    corners = [(left, top) for top in range(0, hole.shape[0], side) for left in range(0, hole.shape[1], side)]
    boxes = (Box.around(hole[top : top + side, left : left + side]).shifted(left, top) for left, top in corners)
    return [box for box in boxes if box.area]


def _seam(step: Image, rim: Mask) -> Image:
    """The step at the rim, carried a few pixels in and faded out."""
    firmness = rim.astype(np.float32)
    carried = gaussian_blur(cv2.copyTo(step, rim.view(np.uint8)), SEAM_RADIUS)
    return carried / cv2.merge([gaussian_blur(firmness, SEAM_RADIUS) + SEAM_FADE] * 3)

"""The user's say, as a mask of where each proposal is allowed (TransFill, Appendix A.2)."""

import numpy as np

from twinfill.imaging.boxes import Mask, Tile
from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.inputs import SINGLE_PHOTO, Steering


def is_enabled(name: str, steering: Steering) -> bool:
    return name not in steering.off and (steering.solo is None or name in (steering.solo, SINGLE_PHOTO))


def allowed_where(names: list[str], valid: list[Mask], steering: Steering, frame: Frame) -> np.ndarray:
    """(proposals, h, w). "Use here" bars the others wherever it is valid."""
    allowed = np.stack([mask & is_enabled(name, steering) for name, mask in zip(names, valid, strict=True)])
    for index, name in enumerate(names):
        if name in steering.not_here:
            allowed[index] &= ~_painted(steering.not_here[name], frame)
    wanted = np.zeros_like(allowed)
    for index, name in enumerate(names):
        if name in steering.use_here:
            wanted[index] = allowed[index] & _painted(steering.use_here[name], frame)
    return np.where(wanted.any(0), wanted, allowed)


def _painted(tile: Tile, frame: Frame) -> Mask:
    """With a pixel to spare, so that it still holds exactly when the weights are enlarged."""
    painted, shared = np.zeros(frame.box.size[::-1], bool), tile.box.clipped(frame.box)
    if shared.area:
        part = shared.within(tile.box)
        rows = np.arange(part.top, part.bottom) * tile.pixels.shape[0] // tile.box.height
        columns = np.arange(part.left, part.right) * tile.pixels.shape[1] // tile.box.width
        painted[shared.within(frame.box).slices] = tile.pixels[rows][:, columns]
    return dilate(Frame(frame.box.within(frame.box), frame.size).mask(painted), 1)

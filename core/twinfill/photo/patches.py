"""A finished fill, as the pixels that it changes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask, Tile
from twinfill.imaging.filters import dilate, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.membrane import membrane
from twinfill.photo.colour import to_samples
from twinfill.photo.icc import at_depth
from twinfill.photo.raster import Photo

ALPHA_WORKING_PIXELS = 500_000
RIM = 3
# A rim with less than this share of half-transparent pixels belongs to a cut-out, whose outline must stay crisp.
CUT_OUT_SOFTNESS = 0.2
CRISPNESS = 40


@dataclass(frozen=True, eq=False)
class Patch:
    """`pixels`, `hole` and `alpha` all have the size of `box`. Only what `hole` marks changes the photo."""

    box: Box
    pixels: Image
    hole: Mask
    alpha: np.ndarray | None = None
    is_swap: bool = False
    """Whether it shows the same person from another shot, whose face tag then stays."""


def cut_patch(tile: Tile, hole: Mask, alpha: np.ndarray | None, *, is_swap: bool = False) -> Patch:
    """From a full-size tile of a result, and the whole photo's hole and alpha."""
    filled = None if alpha is None else filled_alpha(alpha, hole, tile.box)
    return Patch(tile.box, tile.pixels, hole[tile.box.slices].copy(), filled, is_swap)


def filled_alpha(alpha: np.ndarray, hole: Mask, box: Box) -> np.ndarray:
    """The alpha of `box`, with the opacity around the hole continued across it."""
    around = box.grown(RIM).clipped(Box.of(alpha))
    inside = hole[around.slices]
    rim = alpha[around.slices][dilate(inside, 1) & ~inside]
    if not rim.size:
        return alpha[box.slices].copy()
    if rim.min() == rim.max():
        return np.where(hole[box.slices], rim[0], alpha[box.slices])
    frame = Frame.fitting(around, ALPHA_WORKING_PIXELS)
    trust = resize((~inside).astype(np.float32), frame.size)
    known = resize(at_depth(alpha[around.slices], np.float32) * ~inside, frame.size) / np.maximum(trust, 1e-6)
    opacity = resize(membrane(known[..., None], trust)[..., 0], around.size)[box.within(around).slices]
    if np.mean(np.abs(at_depth(rim, np.float32) - 0.5) < 0.45) < CUT_OUT_SOFTNESS:
        opacity = (opacity - 0.5) * CRISPNESS + 0.5
    return np.where(hole[box.slices], at_depth(np.clip(opacity, 0, 1), alpha.dtype), alpha[box.slices])


def composite(photo: Photo, patches: Sequence[Patch]) -> tuple[Image, np.ndarray | None]:
    """The whole photo's RGB and alpha, with the patches applied in order."""
    pixels = photo.pixels.copy()
    for patch in patches:
        np.copyto(pixels[patch.box.slices], patch.pixels, where=patch.hole[..., None])
    return pixels, composite_alpha(photo, patches)


def composite_alpha(photo: Photo, patches: Sequence[Patch]) -> np.ndarray | None:
    alpha = None if photo.alpha is None else photo.alpha.copy()
    for patch in patches:
        if alpha is not None and patch.alpha is not None:
            np.copyto(alpha[patch.box.slices], patch.alpha, where=patch.hole)
    return alpha


def composite_samples(photo: Photo, patches: Sequence[Patch]) -> tuple[np.ndarray, np.ndarray | None]:
    """The same in the file's own channels. Nothing outside the holes goes through a conversion."""
    pixels, alpha = composite(photo, patches)
    original = photo.original
    if original.samples is photo.pixels:
        return pixels, alpha
    samples, changed = original.samples.copy(), patched_part(photo, patches)
    if (box := Box.around(changed)).area:
        filled = to_samples(pixels[box.slices], None if alpha is None else alpha[box.slices], original)
        np.copyto(samples[box.slices], filled, where=changed[box.slices][..., None])
    return samples, alpha


def patched_part(photo: Photo, patches: Sequence[Patch]) -> Mask:
    changed = np.zeros(photo.pixels.shape[:2], bool)
    for patch in patches:
        changed[patch.box.slices] |= patch.hole
    return changed

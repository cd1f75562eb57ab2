"""Masks as people save them, read as one kind of hole."""

from pathlib import Path

import cv2
import numpy as np

from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Mask, Size
from twinfill.imaging.pixels import white_of
from twinfill.photo.atomic import PUBLIC
from twinfill.photo.colour import to_pixels
from twinfill.photo.export import write_picture
from twinfill.photo.formats import ColourModel
from twinfill.photo.raster import Raster
from twinfill.photo.reading import decode_raster, read_file

OWN_MARK = {"Comment": "Twinfill mask: white is the hole"}
GREYS = slice(40, 216)  # Levels that are neither black nor white, even allowing for JPEG noise.
MAX_GREY_SHARE = 0.35  # Of the whole picture. Soft edges stay well below this, and photos well above.
FLAT_SIDE = 7  # A patch of one grey this wide is no soft edge.
# White over this much of the picture and of its border is paper, not paint.
PAPER_SHARE = 0.75


def read_mask(path: Path, size: Size, *, invert: bool = False) -> Mask:
    """True where the file is white, or painted on a transparent layer; with `invert`, everywhere else."""
    raster = decode_raster(read_file(path), str(path))
    if raster.size != tuple(size):
        turned = ": turn it to match the upright photo" if raster.size == tuple(size)[::-1] else ""
        raise InputError(
            f"{path}: the mask is {raster.size[0]}x{raster.size[1]} but the photo is {size[0]}x{size[1]}{turned}"
        )
    is_layer = raster.alpha is not None and raster.alpha.min() < raster.alpha.max() / 2
    levels = _paint_of_layer(raster, path) if is_layer else _brightness(raster)
    if levels.min() == levels.max():
        marks = "covers the whole photo" if bool(levels.max()) != invert else "is empty"
        raise InputError(f"{path}: the mask is one flat colour, so the hole {marks}")
    levels = cv2.normalize(levels, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    if _has_third_tone(levels):
        raise InputError(f"{path}: has more tones than a mask's two: paint the hole white and all else black")
    mask = levels <= 127 if invert else levels > 127
    if not invert and _is_paper(mask) and raster.metadata.text != OWN_MARK:
        raise InputError(
            f"{path}: marks {mask.mean():.0%} of the photo, so it looks inverted: use --invert-mask "
            "(if that much is meant, invert the file too)"
        )
    return mask


def write_mask(mask: Mask, path: Path, *, permissions: int = PUBLIC) -> None:
    write_picture(mask * np.uint8(255), path, text=OWN_MARK, permissions=permissions)


def grow_mask(mask: Mask, pixels: int) -> Mask:
    """By a true distance, so corners come out round. A negative one shrinks, though not from the photo's border."""
    result, box = mask.copy(), Box.around(mask)
    if pixels and box.area:
        around = box.grown(max(pixels, 1)).clipped(Box.of(mask)).slices
        measured = ~mask[around] if pixels > 0 else mask[around]
        distance = cv2.distanceTransform(measured.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        result[around] = distance <= pixels + 0.5 if pixels > 0 else distance > 0.5 - pixels
    return result


def _brightness(raster: Raster) -> np.ndarray:
    if raster.model is ColourModel.GREY:
        return raster.samples[..., 0]
    red, green, blue = cv2.split(to_pixels(raster))
    brightest = np.maximum(np.maximum(red, green), blue)  # Any colour on black.
    darkest = np.minimum(np.minimum(red, green), blue)  # Any colour on white.
    return brightest if np.ptp(brightest) >= np.ptp(darkest) * 0.75 else darkest


def _paint_of_layer(raster: Raster, path: Path) -> np.ndarray:
    """Paint of any one colour counts by its opacity. Where there are both black and white, black is no paint."""
    assert raster.alpha is not None
    opacity = raster.alpha / raster.alpha.max().astype(np.float32)
    brightness = _brightness(raster).astype(np.float32)
    solid = brightness[opacity > 0.5]
    darkest, brightest = np.percentile(solid, (0.1, 99.9))
    if brightest - darkest <= white_of(raster.samples.dtype) / 4:
        return opacity
    tones = (solid - darkest) / (brightest - darkest)
    if np.mean(np.abs(tones - 0.5) < 0.35) > MAX_GREY_SHARE:
        raise InputError(
            f"{path}: is a picture with transparency, so either part could be the hole: "
            "to fill its transparent part, give it as the photo with --mask alpha"
        )
    return brightness * opacity


def _has_third_tone(levels: np.ndarray) -> bool:
    """A photo, or a map of several labels, cannot say which of its parts is the hole."""
    counts = cv2.calcHist([levels], [0], None, [256], [0, 256]).ravel()
    greys, marked = counts[GREYS].sum(), min(counts[: GREYS.start].sum(), counts[GREYS.stop :].sum())
    if greys > MAX_GREY_SHARE * levels.size and greys > 2 * marked:
        return True
    commonest = GREYS.start + int(counts[GREYS].argmax())
    if counts[commonest] <= greys / 4:  # A feathered edge spreads evenly over the levels.
        return False
    flat = cv2.erode((levels == commonest).view(np.uint8), np.ones((FLAT_SIDE, FLAT_SIDE), np.uint8))
    return cv2.countNonZero(flat) > marked / 20


def _is_paper(mask: Mask) -> bool:
    border = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    return bool(border.mean() > PAPER_SHARE and np.count_nonzero(mask) > PAPER_SHARE * mask.size)

"""Between a file's own channels, the RGB that gets filled, and the screen's."""

import cv2
import numpy as np

from twinfill.imaging.boxes import Image
from twinfill.imaging.pixels import as_float, white_of
from twinfill.photo import icc
from twinfill.photo.formats import ColourModel
from twinfill.photo.profiles import ADOBE_RGB, PROPHOTO_RGB
from twinfill.photo.raster import Photo, Raster


def working_profile(raster: Raster) -> bytes | None:
    """The profile of the RGB in which this picture is filled: its own, or one wide enough for its inks."""
    if raster.model is ColourModel.CMYK:
        return ADOBE_RGB
    if raster.model is ColourModel.LAB:
        return PROPHOTO_RGB
    if raster.model is ColourModel.GREY and raster.profile:
        return icc.grey_as_rgb(raster.profile)
    return raster.profile or raster.implied_profile


def to_pixels(raster: Raster) -> Image:
    samples = raster.samples
    if raster.premultiplied and raster.alpha is not None:
        opacity = np.maximum(as_float(raster.alpha), np.float32(1e-6))[..., None]
        samples = icc.at_depth(as_float(samples) / opacity, samples.dtype)
    if samples.dtype.kind == "f":
        samples = _as_light(samples)
    match raster.model:
        case ColourModel.GREY:
            return cv2.cvtColor(samples, cv2.COLOR_GRAY2RGB)
        case ColourModel.CMYK:
            return icc.converted(samples, raster.profile or icc.default_cmyk(), ADOBE_RGB, samples.dtype)
        case ColourModel.LAB:
            lab = samples.view(f"i{samples.itemsize}").astype(np.float32)
            lab[..., 0] = samples[..., 0]
            return icc.from_lab(lab * _lab_steps(samples.dtype), PROPHOTO_RGB)
    return samples


def _as_light(samples: np.ndarray) -> np.ndarray:
    """Floats keep their own range above 1. What is negative or no number counts as black, and infinity as the peak."""
    if samples.min() >= 0 and np.isfinite(samples.max()):
        return samples
    peak = samples.max(initial=1, where=np.isfinite(samples))
    return np.nan_to_num(np.clip(samples, 0, peak), copy=False)


def to_samples(pixels: Image, alpha: np.ndarray | None, like: Raster) -> np.ndarray:
    """The inverse of `to_pixels`."""
    dtype = like.samples.dtype
    match like.model:
        case ColourModel.GREY:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
        case ColourModel.CMYK:
            pixels = icc.converted(pixels, ADOBE_RGB, like.profile or icc.default_cmyk(), dtype)
        case ColourModel.LAB:
            white = white_of(dtype)
            lab = np.rint(icc.to_lab(pixels, PROPHOTO_RGB) / _lab_steps(dtype))
            lowest, highest = (0, -white // 2, -white // 2), (white, white // 2, white // 2)
            return np.clip(lab, lowest, highest).astype(np.int32).astype(dtype)
    if like.premultiplied and alpha is not None:
        return icc.at_depth(as_float(pixels) * as_float(alpha)[..., None], dtype)
    return pixels


def _lab_steps(dtype: np.dtype) -> np.ndarray:
    """TIFF stores L unsigned, from 0 to 100, and a and b signed, from -128 to 127."""
    white = white_of(dtype)
    return np.array([100 / white, 256 / (white + 1), 256 / (white + 1)], np.float32)


def for_display(pixels: Image, photo: Photo, screen_profile: bytes | None = None) -> np.ndarray:
    """Any RGB picture in `photo`'s colour space, as uint8 for an sRGB screen or one with the given profile."""
    if not icc.describes(screen_profile, 3):
        screen_profile = None
    if icc.same_colours(photo.profile, screen_profile):
        return icc.at_depth(pixels, np.uint8)
    return icc.converted(pixels, photo.profile, screen_profile, np.uint8)

"""Between a file's own channels, the RGB that gets filled, a reference's colours and the screen's."""

from contextlib import suppress

import cv2
import numpy as np
import pyvips

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.pixels import as_float, white_of
from twinfill.inputs import Pin, Reference
from twinfill.photo import icc
from twinfill.photo.formats import Model
from twinfill.photo.picture import Photo, Picture, transparent_part
from twinfill.photo.profiles import ADOBE_RGB, PROPHOTO_RGB


def working_profile(picture: Picture) -> bytes | None:
    """The profile of the RGB in which this picture is filled: its own, or one wide enough for its inks."""
    if picture.model is Model.CMYK:
        return ADOBE_RGB
    if picture.model is Model.LAB:
        return PROPHOTO_RGB
    if picture.model is Model.GREY and picture.profile:
        return icc.grey_as_rgb(picture.profile)
    return picture.profile or picture.implied_profile


def to_pixels(picture: Picture) -> Image:
    samples = picture.samples
    if picture.premultiplied and picture.alpha is not None:
        opacity = np.maximum(as_float(picture.alpha), np.float32(1e-6))[..., None]
        samples = icc.at_depth(as_float(samples) / opacity, samples.dtype)
    if samples.dtype.kind == "f":
        samples = np.nan_to_num(np.clip(samples, 0, 1), copy=False)
    match picture.model:
        case Model.GREY:
            return cv2.cvtColor(samples, cv2.COLOR_GRAY2RGB)
        case Model.CMYK:
            return icc.converted(samples, picture.profile or icc.default_cmyk(), ADOBE_RGB, samples.dtype)
        case Model.LAB:
            lab = samples.view(f"i{samples.itemsize}").astype(np.float32)
            lab[..., 0] = samples[..., 0]
            return icc.from_lab(lab * _lab_steps(samples.dtype), PROPHOTO_RGB)
    return samples


def to_samples(pixels: Image, alpha: np.ndarray | None, like: Picture) -> np.ndarray:
    """The inverse of `to_pixels`."""
    dtype = like.samples.dtype
    match like.model:
        case Model.GREY:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
        case Model.CMYK:
            pixels = icc.converted(pixels, ADOBE_RGB, like.profile or icc.default_cmyk(), dtype)
        case Model.LAB:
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


def as_reference(photo: Photo, target: Photo, *, exclude: Mask | None = None, pins: tuple[Pin, ...] = ()) -> Reference:
    """`photo` in the target's colour space, with its transparent pixels marked as never to be copied."""
    pixels = photo.pixels
    # A scanner's or camera's profile may work only one way. The fill matches the colours by itself then.
    with suppress(pyvips.Error):
        if not icc.same_colours(photo.profile, target.profile):
            deep = max(pixels.itemsize, target.pixels.itemsize) > 1
            pixels = icc.converted(pixels, photo.profile, target.profile, np.uint16 if deep else np.uint8)
    if target.is_grey:
        pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if photo.alpha is not None and (transparent := transparent_part(photo)).any():
        exclude = transparent if exclude is None else exclude | transparent
    return Reference(pixels, photo.name, exclude, tuple(pins))


def for_display(pixels: Image, photo: Photo, screen_profile: bytes | None = None) -> np.ndarray:
    """Any RGB picture in `photo`'s colour space, as uint8 for an sRGB screen or one with the given profile."""
    if not icc.describes(screen_profile, 3):
        screen_profile = None
    if icc.same_colours(photo.profile, screen_profile):
        return icc.at_depth(pixels, np.uint8)
    return icc.converted(pixels, photo.profile, screen_profile, np.uint8)

"""Fitting a filled photo into what a format can hold, and saying what that costs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from twinfill.imaging.pixels import white_of
from twinfill.photo import icc, vips
from twinfill.photo.formats import AVIF, BMP, HEIC, JPEG, PNG, RAW, TIFF, WEBP, ColourModel, Format
from twinfill.photo.patches import Patch, composite, composite_samples
from twinfill.photo.profiles import is_hdr
from twinfill.photo.raster import Photo, Raster


def converted_for(
    photo: Photo, patches: Sequence[Patch], kind: Format, *, quality: int | None = None
) -> tuple[Raster, list[str]]:
    """The photo with its patches, in its own channels and depth wherever `kind` has them."""
    original, notes = photo.original, []
    bits = _bits_in(kind, original.bits)
    dtype = {8: np.uint8, 32: np.float32}.get(bits, np.uint16)
    loses_hdr = is_hdr(original.cicp) and not kind.holds_hdr
    foreign = original.model not in kind.models and original.model is not ColourModel.GREY
    # Eight bits would band in a wide or linear space, and whoever asks for them wants a file to pass around.
    to_srgb = kind is BMP or (bits == 8 and (loses_hdr or foreign or original.format is RAW or original.bits == 32))
    to_srgb = to_srgb and (foreign or not icc.same_colours(photo.profile, None))
    as_rgb = (
        to_srgb
        or original.model not in kind.models
        or (original.premultiplied and kind is not TIFF)
        or (
            original.model is ColourModel.GREY
            and (original.implied_profile or (kind is BMP and photo.alpha is not None))
        )
    )
    if as_rgb:
        samples, alpha = composite(photo, patches)
        if to_srgb:
            samples = icc.converted(samples, photo.profile, None, dtype, exact=True)
        profile = None if to_srgb else photo.profile
        raster = replace(original, model=ColourModel.RGB, premultiplied=False, profile=profile, implied_profile=None)
    else:
        samples, alpha = composite_samples(photo, patches)
        raster = original

    if foreign:
        notes.append(f"{kind.name} does not hold {original.model} here, so the colours were converted to RGB.")
    elif loses_hdr:
        notes.append(f"{kind.name} cannot hold HDR, so the highlights are tone-mapped.")
    elif to_srgb:
        notes.append("The colours were converted to sRGB.")
    if bits < original.bits:
        notes.append(f"Its {original.bits} bits a channel were rounded to {bits} for {kind.name}.")
    if alpha is not None and not kind.holds_alpha:
        if alpha.min() < white_of(alpha.dtype):
            samples = _over_paper(samples, alpha, raster.model)
            notes.append(f"{kind.name} cannot hold transparency, so the photo was laid over white.")
        alpha = None
    lossless = kind not in (JPEG, AVIF, HEIC) and (kind is not WEBP or (original.lossless and quality is None))
    return replace(
        raster,
        format=kind,
        samples=icc.at_depth(samples, dtype),
        alpha=None if alpha is None else icc.at_depth(alpha, dtype),
        bits=bits,
        lossless=lossless,
        orientation=1,
        cicp=original.cicp if kind.holds_hdr and not to_srgb and (kind is not PNG or _cicp_rules(original)) else None,
    ), notes


def _over_paper(samples: np.ndarray, alpha: np.ndarray, model: ColourModel) -> np.ndarray:
    image = vips.from_array(icc.at_depth(samples, np.uint8), icc.at_depth(alpha, np.uint8))
    return vips.to_array(image.flatten(background=0 if model is ColourModel.CMYK else 255))


def _bits_in(kind: Format, bits: int) -> int:
    if bits == 8 or kind.bits == 8:
        return 8
    if kind in (AVIF, HEIC):
        return 12 if bits == 12 else 10  # Few viewers open 12.
    return min(max(bits, 16), kind.bits)


def _cicp_rules(raster: Raster) -> bool:
    """In PNG it outranks a profile, and in HEIF it does not."""
    return raster.profile is None or raster.format is PNG

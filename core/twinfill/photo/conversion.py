"""Fitting a filled photo into what a format can hold, and saying what that costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from twinfill.imaging.pixels import white_of
from twinfill.photo import icc, vips
from twinfill.photo.formats import AVIF, BMP, HEIC, JPEG, PNG, RAW, TIFF, WEBP, ColourModel, Format
from twinfill.photo.patches import Patch, composite, composite_alpha, composite_samples
from twinfill.photo.profiles import is_hdr
from twinfill.photo.raster import Photo, Raster


@dataclass(frozen=True, eq=False)
class Conversion:
    header: Raster
    """Describes the new file, but still has the old one's samples."""
    as_rgb: bool
    to_srgb: bool
    over_paper: bool
    notes: list[str]


def plan_conversion(photo: Photo, patches: Sequence[Patch], kind: Format, quality: int | None = None) -> Conversion:
    """The photo keeps its own channels and depth wherever `kind` has them."""
    original, notes = photo.original, []
    bits, is_grey = _bits_in(kind, original.bits), original.model is ColourModel.GREY
    loses_hdr = is_hdr(original.cicp) and not kind.holds_hdr
    foreign = original.model not in kind.models and not is_grey
    # Eight bits would band in a wide or linear space, and whoever asks for them wants a file to pass around.
    to_srgb = kind is BMP or (bits == 8 and (loses_hdr or foreign or original.format is RAW or original.bits == 32))
    to_srgb = to_srgb and (foreign or not icc.same_colours(photo.profile, None))
    as_rgb = (
        to_srgb
        or original.model not in kind.models
        or (original.premultiplied and kind is not TIFF)
        or (is_grey and (original.implied_profile is not None or (kind is BMP and photo.alpha is not None)))
    )
    alpha = None if kind.holds_alpha else composite_alpha(photo, patches)
    over_paper = alpha is not None and bool(alpha.min() < white_of(alpha.dtype))

    if foreign:
        notes.append(f"{kind.name} does not hold {original.model} here, so the colours are converted to RGB.")
    elif loses_hdr:
        notes.append(f"{kind.name} cannot hold HDR, so the highlights are tone-mapped.")
    elif to_srgb:
        notes.append("The colours are converted to sRGB.")
    if bits < original.bits:
        clipped = ", and all above white is clipped" if original.bits == 32 and photo.pixels.max() > 1 else ""
        notes.append(f"Its {original.bits} bits a channel are rounded to {bits} for {kind.name}{clipped}.")
    if over_paper:
        notes.append(f"{kind.name} cannot hold transparency, so the photo is laid over white.")

    lossless = kind not in (JPEG, AVIF, HEIC) and (kind is not WEBP or (original.lossless and quality is None))
    keeps_cicp = kind.holds_hdr and not to_srgb and (kind is not PNG or _cicp_rules(original))
    cicp = original.cicp if keeps_cicp else None
    header = replace(original, format=kind, bits=bits, lossless=lossless, orientation=1, cicp=cicp)
    if as_rgb:
        profile = None if to_srgb else photo.profile
        header = replace(header, model=ColourModel.RGB, premultiplied=False, profile=profile, implied_profile=None)
    return Conversion(header, as_rgb, to_srgb, over_paper, notes)


def converted(photo: Photo, patches: Sequence[Patch], conversion: Conversion) -> Raster:
    header = conversion.header
    dtype = {8: np.uint8, 32: np.float32}.get(header.bits, np.uint16)
    samples, alpha = (composite if conversion.as_rgb else composite_samples)(photo, patches)
    if conversion.to_srgb:
        samples = icc.converted(samples, photo.profile, None, dtype, exact=True)
    if alpha is not None and conversion.over_paper:
        samples = _over_paper(samples, alpha, header.model)
    alpha = icc.at_depth(alpha, dtype) if alpha is not None and header.format.holds_alpha else None
    return replace(header, samples=icc.at_depth(samples, dtype), alpha=alpha)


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

"""From opened photos to what the engine takes, for the command line and the editor alike."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np
import pyvips

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.threads import parallel_map
from twinfill.inputs import NO_GUIDANCE, Guidance, Pin, Reference
from twinfill.photo import icc
from twinfill.photo.raster import Photo, transparent_part

INVISIBLE = 0.02  # Under this opacity a pixel's colour is whatever its editor left there.

ReferenceCache = dict[tuple[int, bytes | None, bool, int], tuple[Photo, Reference]]
"""Conversions into the target's colours, which are slow. It holds those of the last call only."""


@dataclass(frozen=True, eq=False)
class ReferencePhoto:
    photo: Photo
    exclude: Mask | None = None
    pins: tuple[Pin, ...] = ()
    allow: Mask | None = None


@dataclass(frozen=True, eq=False)
class EngineInputs:
    target: Image
    references: list[Reference]
    guidance: Guidance


def engine_inputs(
    target: Photo,
    references: Sequence[ReferencePhoto],
    guidance: Guidance = NO_GUIDANCE,
    *,
    cache: ReferenceCache | None = None,
) -> EngineInputs:
    """The references in the target's colour space, and every transparent pixel marked as never to be copied."""
    cache = {} if cache is None else cache
    keys = [(id(each.photo.pixels), target.profile, target.is_grey, target.pixels.itemsize) for each in references]
    photos = {key: each.photo for key, each in zip(keys, references, strict=True)}
    for unused in cache.keys() - photos.keys():
        del cache[unused]
    # The photo stays beside its conversion, so that no other array can take its id.
    missing = [key for key in photos if key not in cache]
    cache.update(parallel_map(lambda key: (key, (photos[key], as_reference(photos[key], target))), missing))

    converted = []
    for key, each in zip(keys, references, strict=True):
        _, reference = cache[key]
        exclude = _union(each.exclude, reference.exclude)
        converted.append(Reference(reference.image, each.photo.name, exclude, tuple(each.pins), each.allow))
    exclude = _union(guidance.exclude, _transparent(target, below=INVISIBLE))
    return EngineInputs(target.pixels, converted, replace(guidance, exclude=exclude))


def as_reference(photo: Photo, target: Photo) -> Reference:
    """`photo` in the target's colour space, with its transparent pixels marked as never to be copied."""
    pixels = photo.pixels
    # A scanner's or camera's profile may work only one way. The fill matches the colours by itself then.
    with suppress(pyvips.Error):
        if not icc.same_colours(photo.profile, target.profile):
            pixels = _in_colours_of(photo, target)
    if target.is_grey:
        pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return Reference(pixels, photo.name, _transparent(photo))


def _in_colours_of(photo: Photo, target: Photo) -> Image:
    pixels = photo.pixels
    if pixels.dtype.kind == "f" and (peak := pixels.max()) > 1:  # Profiles end at white.
        return icc.converted(pixels / peak, photo.profile, target.profile, np.float32) * peak
    is_deep = max(pixels.itemsize, target.pixels.itemsize) > 1
    return icc.converted(pixels, photo.profile, target.profile, np.uint16 if is_deep else np.uint8)


def _transparent(photo: Photo, **threshold: float) -> Mask | None:
    return part if photo.alpha is not None and (part := transparent_part(photo, **threshold)).any() else None


def _union(first: Mask | None, second: Mask | None) -> Mask | None:
    return second if first is None else first if second is None else first | second

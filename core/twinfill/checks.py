"""Refusing input that cannot be filled, before any work is done."""

import math
from collections.abc import Iterable
from dataclasses import astuple, replace

import numpy as np

from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.inputs import MAX_REFERENCES, Reference, Steering


def check_image(image: Image, name: str) -> None:
    if not isinstance(image, np.ndarray) or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise InputError(f"{name}: must be an RGB array of shape (height, width, 3)")
    if image.dtype not in (np.uint8, np.uint16, np.float32):
        raise InputError(f"{name}: must be uint8, uint16 or float32, not {image.dtype}")
    if image.dtype == np.float32 and not np.isfinite(image.sum()):
        raise InputError(f"{name}: holds values that are not numbers")


def check_mask(mask: Mask | None, image: Image, name: str) -> None:
    if mask is None:
        return
    if not isinstance(mask, np.ndarray) or mask.dtype != bool or mask.ndim != 2:
        raise InputError(f"{name}: must be a boolean array of shape (height, width)")
    if mask.shape != image.shape[:2]:
        sizes = ["{}x{}".format(*Box.of(picture).size) for picture in (mask, image)]
        raise InputError(f"{name}: is {sizes[0]}, but its photo is {sizes[1]}")


def check_hole(hole: Mask, target: Image) -> None:
    check_mask(np.asarray(hole), target, "the hole")
    if not hole.any():
        raise InputError("the hole is empty: paint over what should go")
    if hole.all():
        raise InputError("the hole covers the whole photo, so there is nothing to align on or to copy")


def check_steering(steering: Steering, known: list[str]) -> None:
    """`known` are the names of the fill's proposals."""
    named = {*steering.off, *steering.not_here, *steering.use_here, *steering.nudges, steering.solo} - {None}
    if unknown := sorted(map(str, named - set(known))):
        raise InputError(f"{unknown[0]}: no such proposal; this fill has {', '.join(known)}")
    for name, nudge in steering.nudges.items():
        if not (all(map(math.isfinite, astuple(nudge))) and nudge.scale > 0 and 0 <= nudge.colour <= 1):
            raise InputError(f"{name}: a nudge needs finite numbers, a scale above 0 and a colour from 0 to 1")


def checked_references(references: Iterable[Image | Reference]) -> list[Reference]:
    """Each as a `Reference` with a name."""
    references = list(references)
    if len(references) > MAX_REFERENCES:
        raise InputError(f"{len(references)} references were given; the limit is {MAX_REFERENCES}")
    checked = []
    for number, given in enumerate(references, 1):
        reference = given if isinstance(given, Reference) else Reference(given)
        reference = replace(reference, name=reference.name or f"reference {number}")
        check_image(reference.image, reference.name)
        check_mask(reference.exclude, reference.image, f"what {reference.name} must not give")
        check_mask(reference.allow, reference.image, f"what {reference.name} may give")
        if not np.isfinite(np.asarray(reference.pins, np.float32)).all():
            raise InputError(f"{reference.name}: a pin's position is not a number")
        checked.append(reference)
    return checked

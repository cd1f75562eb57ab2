"""The engine's edge: refusing what cannot be filled, and giving the rest the one form that the stages expect."""

import math
from collections.abc import Iterable
from dataclasses import astuple, replace

import numpy as np

from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.inputs import MAX_REFERENCES, Guidance, Reference, Steering
from twinfill.reports import ReferenceReport


def checked_image(image: Image, name: str) -> Image:
    """In C order, so that a turned or reversed view is copied once and not by every stage."""
    if not isinstance(image, np.ndarray) or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise InputError(f"{name}: must be an RGB array of shape (height, width, 3)")
    if image.dtype not in (np.uint8, np.uint16, np.float32):
        raise InputError(f"{name}: must be uint8, uint16 or float32, not {image.dtype}")
    if image.dtype == np.float32 and not np.isfinite(image.sum()):
        raise InputError(f"{name}: holds values that are not numbers")
    return np.ascontiguousarray(image)


def checked_mask(mask: Mask, image: Image, name: str) -> Mask:
    if not isinstance(mask, np.ndarray) or mask.dtype != bool or mask.ndim != 2:
        raise InputError(f"{name}: must be a boolean array of shape (height, width)")
    if mask.shape != image.shape[:2]:
        sizes = ["{}x{}".format(*Box.of(picture).size) for picture in (mask, image)]
        raise InputError(f"{name}: is {sizes[0]}, but its photo is {sizes[1]}")
    return np.ascontiguousarray(mask)


def checked_hole(hole: Mask, target: Image) -> Mask:
    hole = checked_mask(hole, target, "the hole")
    if not hole.any():
        raise InputError("the hole is empty: paint over what should go")
    if hole.all():
        raise InputError("the hole covers the whole photo, so there is nothing to align on or to copy")
    return hole


def checked_box(box: Box, target: Image) -> Box:
    if not Box(*box).area or Box(*box).clipped(Box.of(target)) != tuple(box):
        raise InputError(f"the box {tuple(box)} is empty, or does not lie within the photo")
    return Box(*box)


def checked_guidance(guidance: Guidance, target: Image) -> Guidance:
    if guidance.exclude is None:
        return guidance
    return replace(guidance, exclude=checked_mask(guidance.exclude, target, "what the target must not give"))


def checked_references(references: Iterable[Image | Reference]) -> list[Reference]:
    """Each as a `Reference` with a name."""
    if not isinstance(references, Iterable) or (isinstance(references, np.ndarray) and references.ndim == 3):
        raise InputError("the references must be a list, even of one")
    references = list(references)
    if len(references) > MAX_REFERENCES:
        raise InputError(f"{len(references)} references were given; the limit is {MAX_REFERENCES}")
    return [_checked_reference(given, f"reference {number}") for number, given in enumerate(references, 1)]


def _checked_reference(given: Image | Reference, default_name: str) -> Reference:
    reference = given if isinstance(given, Reference) else Reference(given)
    name = reference.name or default_name
    image = checked_image(reference.image, name)
    exclude, allow = (
        None if mask is None else checked_mask(mask, image, f"what {name} {verb} give")
        for mask, verb in ((reference.exclude, "must not"), (reference.allow, "may"))
    )
    if not np.isfinite(np.asarray(reference.pins, np.float32)).all():
        raise InputError(f"{name}: a pin's position is not a number")
    return replace(reference, image=image, name=name, exclude=exclude, allow=allow)


def check_steering(steering: Steering, known: list[str]) -> None:
    """`known` are the names of the fill's proposals."""
    named = {*steering.off, *steering.not_here, *steering.use_here, *steering.nudges, *steering.takes.values()}
    if unknown := sorted(str(name) for name in {*named, steering.solo} - {*known, None}):
        raise InputError(f"{unknown[0]}: no such proposal; this fill has {', '.join(known)}")
    for name, nudge in steering.nudges.items():
        if not (all(map(math.isfinite, astuple(nudge))) and nudge.scale > 0 and 0 <= nudge.colour <= 1):
            raise InputError(f"{name}: a nudge needs finite numbers, a scale above 0 and a colour from 0 to 1")


def check_swap(reports: list[ReferenceReport]) -> None:
    """Without this, a swap would invent a face from the photo itself."""
    if all(report.problem for report in reports):
        causes = "; ".join(f"{report.name} {report.problem}" for report in reports)
        raise InputError(f"there is nothing to swap in: {causes or 'a swap needs a reference'}")

"""The occluder stage of a fill: each reference comes out with what must not be copied added to its `exclude`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from twinfill.align.matching import PairMatches
from twinfill.align.warp import Warp
from twinfill.imaging.boxes import Box, Image, Mask, Tile
from twinfill.imaging.frames import Frame
from twinfill.imaging.sampling import sample_mask
from twinfill.imaging.threads import parallel_map
from twinfill.networks.pretrained import DINOV2
from twinfill.objects.crops import box_through
from twinfill.objects.occluders.replacing import find_passers_by
from twinfill.objects.occluders.voting import Blocked, find_blocked, frame_around
from twinfill.objects.recognition import Recogniser
from twinfill.objects.stack.alignment import AlignedShot, Stack, align_stack
from twinfill.objects.stack.borders import without_borders
from twinfill.objects.stack.marks import excluding
from twinfill.progress import CancelToken

MAX_EXACT_STEP = 4.0
"""The stack is aligned to about a fifth of its pixel. Past this size of pixel, that shows at the rim."""
BLOCKED = 0.15
REPEATS = 0.9
"""The part of the hole that must show the subject again, for a reference to be of no use."""


@dataclass(frozen=True, eq=False)
class Inspection:
    """What was found in one reference."""

    given: PairMatches
    pair: PairMatches
    """The same, with all that was set aside excluded."""
    set_aside: tuple[Tile, ...] = ()
    repeats: bool = False
    is_flat: bool = False
    """Whether the camera hardly moved between it and the target."""
    warp_over: Callable[[Frame], Warp] | None = None
    """Its alignment over any window, if that is exact enough to fill by."""
    is_blocked: bool = False
    """Whether something stands in a fair part of the hole."""


def inspect_references(
    target: Image,
    hole: Mask,
    pairs: list[PairMatches],
    recogniser: Recogniser,
    token: CancelToken,
    *,
    is_inverted: bool = False,
) -> list[Inspection]:
    """If it `is_inverted`, `hole` is what is kept, and all else is to be filled."""
    inspections = parallel_map(lambda pair: Inspection(pair, *without_borders(target, pair)), pairs)
    if not any(len(pair.matches) for pair in pairs):
        return inspections
    # Asked for even if no reference turns out to need it, so that a user learns at once that it is missing.
    recogniser.has(DINOV2)
    stack = align_stack(target, hole, [each.pair for each in inspections], frame_around(~hole if is_inverted else hole))
    if is_inverted:
        blocked, stack = find_passers_by(stack, recogniser), replace(stack, hole=~stack.hole)
    else:
        blocked = find_blocked(stack, recogniser, token)
    found = zip(stack.shots, blocked, strict=True)
    for inspection in parallel_map(lambda each: _mark(inspections[each[0].pair.index], stack, *each), found):
        inspections[inspection.pair.index] = inspection
    return inspections


def _mark(inspection: Inspection, stack: Stack, shot: AlignedShot, blocked: Blocked) -> Inspection:
    inspection = replace(inspection, is_flat=shot.is_flat)
    if shot.is_flat and stack.frame.step < MAX_EXACT_STEP:
        inspection = replace(inspection, warp_over=partial(shot.warp_over, stack.frame))
    if not (blocked.occluders & stack.hole).any():
        return inspection
    reference, around = shot.pair.reference, Box.around(blocked.occluders)
    box = box_through(shot.homography, around.grown(round(shot.parallax) + 2), Box.of(reference.image))
    frame = Frame.fitting(box, 2 * around.area + 1000)
    pair, tiles = excluding(shot.pair, Tile(box, sample_mask(blocked.occluders, shot.to_frame(frame.points))))
    needed = stack.hole & shot.layer.valid
    repeated = blocked.subject & needed
    if reference.allow is not None:
        repeated &= ~sample_mask(reference.allow, shot.to_reference())
    is_blocked = bool(blocked.occluders[stack.hole].mean() > BLOCKED)
    repeats = bool(np.count_nonzero(repeated) > REPEATS * np.count_nonzero(needed))
    return replace(
        inspection, pair=pair, set_aside=inspection.set_aside + tiles, repeats=repeats, is_blocked=is_blocked
    )

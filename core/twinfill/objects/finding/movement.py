"""Whether a thing that the detector found has left its place in the other shots, or only stirred."""

import numpy as np

from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import norm
from twinfill.imaging.threads import parallel_map
from twinfill.networks.pretrained import DINOV2
from twinfill.objects.finding.things import Thing
from twinfill.objects.kinds import LIVING
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import Region
from twinfill.objects.stack.alignment import AlignedShot, Stack
from twinfill.objects.stack.cues import is_foreign, shows_again, stands_in_target
from twinfill.objects.stack.layer import VISIBLE, Layer
from twinfill.objects.stack.plate import Plate

GONE = 0.5
"""The part of a thing that must differ, wherever near by it is looked for, for it to have left."""
MIN_GONE_SHOTS, MIN_DOUBTFUL_SHOTS = 0.24, 0.49
"""The part of the shots that it must have left: if one of them or the plate leaves no doubt, and if none does."""
SWAY = 0.25
"""How far someone who stands still may seem to shift, in their own widths."""
MIN_RECOGNISED = 0.004
"""The part of the frame from which someone may be the photo's subject, and DINOv2 is asked whether they have left."""
PLAINLY_GONE = 0.85
"""It is not asked if this much of them differs in a well-aligned shot."""
PATCHES, MAX_ASKED = 100, 3
"""For each look at it, and the shots that get one."""
SAME_PATCH = 0.4
"""A cosine. Someone in another pose scores more, and the ground behind them far less."""


def have_moved(things: list[Thing], stack: Stack, plate: Plate, recogniser: Recogniser) -> list[bool]:
    return parallel_map(lambda thing: _has_moved(thing, stack, plate, recogniser), things)


def _has_moved(thing: Thing, stack: Stack, plate: Plate, recogniser: Recogniser) -> bool:
    """Someone who only sways or changes their pose, or whom others walk past, has not."""
    region = thing.region.padded(0, Box.of(stack.hole))
    seeing = stack.shots_showing(region)
    changes = {shot: _changed_share(region, stack.target, shot) for shot in seeing}
    gone = [
        shot
        for shot in sorted(seeing, key=lambda shot: -changes[shot])
        if changes[shot] >= GONE and not shows_again(region, stack.target, shot.layer, _reach(region, shot))
    ]
    is_plain = any(shot.is_flat and changes[shot] > PLAINLY_GONE for shot in gone)
    is_replaced = bool(np.mean(region.values(plate.source) > 0) > GONE)
    if len(gone) <= (MIN_GONE_SHOTS if is_plain or is_replaced else MIN_DOUBTFUL_SHOTS) * len(seeing):
        return False
    may_pose = thing.kind in LIVING and region.area > MIN_RECOGNISED * stack.hole.size
    if may_pose and not is_plain and recogniser.has(DINOV2):
        if _is_recognised(region, stack.target, gone[:MAX_ASKED], recogniser):
            return False
    elif not all(shot.is_flat for shot in gone) and not is_foreign(region, stack.target, [s.layer for s in gone]):
        gone = [shot for shot in gone if shot.is_flat]
    return (is_replaced and len(gone) > 1) or any(stands_in_target(region, stack.target, shot.layer) for shot in gone)


def _changed_share(region: Region, target: Layer, shot: AlignedShot) -> float:
    return float(np.mean(target.part(region.box).difference(shot.layer.part(region.box))[region.mask] > VISIBLE))


def _reach(region: Region, shot: AlignedShot) -> int:
    return max(round(SWAY * min(region.box.size)), shot.greatest_shift)


def _is_recognised(region: Region, target: Layer, shots: list[AlignedShot], recogniser: Recogniser) -> bool:
    """Whether most of its patches have their like near the same place in each shot."""
    margin = max(region.box.size) // 6 + max(shot.greatest_shift for shot in shots)
    around = region.padded(margin, Box.of(target.valid))
    crops = [each.image[around.box.slices] for each in (target, *(shot.layer for shot in shots))]
    own, *others = recogniser.batch_features(crops, PATCHES)
    grid = Frame(around.box, Box.of(own).size)
    covered = resize(around.mask.astype(np.float32), grid.size)
    inside = covered >= min(0.5, covered.max())
    distances = norm(grid.points[inside][:, None, None] - grid.points)

    def has_left(shot: AlignedShot, other: np.ndarray) -> bool:
        is_near = distances <= max(_reach(region, shot), 1.1 * grid.step)
        likeness = np.where(is_near, np.tensordot(own[inside], other, (1, 2)), 0).max((1, 2))
        return bool(np.mean(likeness < SAME_PATCH) >= GONE)

    return not any(map(has_left, shots, others))

"""Change detection: what stands in the target and not in the scene, as whole objects."""

from dataclasses import replace
from itertools import compress

import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import distance_to
from twinfill.imaging.threads import parallel_map
from twinfill.objects.finding.movement import have_moved
from twinfill.objects.finding.shadows import Shade, cast_by, find_shade, with_underside
from twinfill.objects.finding.things import Thing, complete_things
from twinfill.objects.finding.witnesses import Witnesses
from twinfill.objects.kinds import LIVING
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import Region, connected_to, grown, opened, regions, solid, union
from twinfill.objects.stack.alignment import Stack
from twinfill.objects.stack.cues import is_foreign, shows_again, stands_in_target
from twinfill.objects.stack.layer import VISIBLE
from twinfill.objects.stack.plate import Plate
from twinfill.reports import ObjectKind

MIN_AREA, MIN_STRIKING = 30, 15
"""In the frame's pixels: of an unknown thing, and of its part that differs by twice what is visible."""
CLEARANCE = 3
"""Around what is kept, where no change counts."""
MAX_LIMB = 0.4
"""A change beside someone, and smaller than this part of them, is theirs."""
MAX_SHADE = 0.8
"""A change of which more than this is shade is only a shadow."""


def find_changes(
    stack: Stack, plate: Plate, things: list[Thing], recogniser: Recogniser
) -> tuple[list[Thing], list[Thing]]:
    """Those that moved, each with its shadow and all else that came with it, and those that stood still."""
    shape, has_moved = stack.hole.shape, have_moved(things, stack, plate, recogniser)
    still = [t for t, has in zip(things, has_moved, strict=True) if not has and t.kind is not ObjectKind.OTHER]
    moved = [thing for thing, has in zip(things, has_moved, strict=True) if has]
    moved = [each for each in moved if each.kind is not ObjectKind.OTHER or not _is_limb(each.region, still)]
    moved = [
        replace(each, region=with_underside(each.region, Box.of(stack.hole)))
        if each.kind is ObjectKind.VEHICLE
        else each
        for each in moved
    ]
    known, kept = (union([thing.region for thing in some], shape) for some in (moved, still))
    difference, shade = stack.target.difference(plate.layer) * stack.target.valid, find_shade(stack, plate)
    visible, beside_kept = opened(difference > VISIBLE, 2), grown(kept & ~known, CLEARANCE)
    changed = solid(visible & ~beside_kept, 2, max_gap=0.002 * visible.size)
    witnesses, whole = Witnesses(stack), Box.of(known)
    attached = _attached(witnesses.of(Region(whole, known)), known, changed)

    def is_unknown(each: Region) -> bool:
        is_explained = _is_limb(each, still) or _is_cast_from_out_of_sight(each, stack, shade)
        return not is_explained and _is_thing(each, witnesses.of(each), plate, difference)

    rest = list(regions(changed & ~attached, MIN_AREA))
    unknown = list(compress(rest, parallel_map(is_unknown, rest)))
    # One that stands before a kept thing was cut off at its outline.
    unknown = complete_things(stack, unknown, grown(beside_kept, 2), visible, recogniser)
    moved += [Thing(ObjectKind.OTHER, each) for each in unknown]
    bodies = known | union(unknown, shape)
    extras = bodies | attached
    if any(shot.is_flat for shot in witnesses.of(Region(whole, bodies)).shots):
        for cast in parallel_map(lambda body: cast_by(union([body], shape), shade, changed), regions(extras)):
            extras |= cast
    return _share_out(moved, extras & ~(kept & ~bodies)), still


def _attached(stack: Stack, known: Mask, changed: Mask) -> Mask:
    """The changes that touch something known to have moved. With parallax, only those close to it."""
    if not known.any():
        return known
    if not any(shot.is_flat for shot in stack.shots):
        changed = changed & (distance_to(known) < 0.3 * np.count_nonzero(known) ** 0.5)
    return connected_to(grown(known, 2), changed)


def _is_thing(region: Region, stack: Stack, plate: Plate, difference: np.ndarray) -> bool:
    """Whether a change is something that stands in the target, and not parallax, light, or leaves in the wind."""
    if np.count_nonzero(region.values(difference) > 2 * VISIBLE) < MIN_STRIKING:
        return False
    seeing = stack.shots_showing(region)
    if not seeing:
        return False
    nearest = min(seeing, key=lambda shot: shot.parallax)
    is_outlined = stands_in_target(region, stack.target, plate.layer)
    if nearest.is_flat:
        is_there = is_outlined or is_foreign(region, stack.target, [plate.layer])
    else:
        is_there = is_outlined and is_foreign(region, stack.target, [shot.layer for shot in seeing])
    if not is_there:
        return False
    # A lamp post near the camera shifts far more than the scene does.
    reaches = {shot: shot.greatest_shift + (2 if shot.is_steady else min(region.box.size)) for shot in seeing}
    found_again = [shows_again(region, stack.target, shot.layer, reach) for shot, reach in reaches.items()]
    return not (all(found_again) if nearest.is_flat else any(found_again))


def _is_limb(region: Region, still: list[Thing]) -> bool:
    """Whoever stays in place still stirs, and their outline may have missed a hand or a coat's tail."""
    return any(
        each.kind in LIVING and region.area < MAX_LIMB * each.region.area and region.is_near(each.region, 2 * CLEARANCE)
        for each in still
    )


def _is_cast_from_out_of_sight(region: Region, stack: Stack, shade: Shade) -> bool:
    """Whoever casts such a shadow stands where no other shot looks, and stays. So does the shadow."""
    around = region.padded(4, Box.of(stack.hole))
    is_seen = np.any([shot.layer.valid[around.box.slices] for shot in stack.shots], axis=0)
    return region.values(shade.faint).mean() > MAX_SHADE and not is_seen.all()


def _share_out(things: list[Thing], extras: Mask) -> list[Thing]:
    """Give each pixel of `extras` to the nearest thing that it is connected with."""
    owners, grown_things = np.full(extras.shape, -1, np.int32), list(things)
    for index, thing in enumerate(things):
        owners[thing.region.box.slices][thing.region.mask] = index
    for group in regions(grown(extras, 2)):
        own = np.where(group.mask, owners[group.box.slices], -1)
        present = np.unique(own[own >= 0])
        if not present.size:
            continue
        nearest = present[np.argmin([distance_to(own == index) for index in present], axis=0)]
        for index in present.tolist():
            share = Region(group.box, (nearest == index) & group.mask & extras[group.box.slices])
            grown_things[index] = replace(things[index], region=things[index].region.joined(share).trimmed())
    return grown_things

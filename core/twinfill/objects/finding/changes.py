"""Change detection: what stands in the target and not in the scene, as whole objects."""

from dataclasses import replace

import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import dilate, distance_to
from twinfill.imaging.frames import Frame
from twinfill.objects.crops import box_in_photo
from twinfill.objects.finding.shadows import cast_by, find_shade
from twinfill.objects.finding.things import Thing
from twinfill.objects.regions import Region, connected_to, grown, opened, regions, solid, union
from twinfill.objects.stack.alignment import AlignedShot, Stack
from twinfill.objects.stack.cues import is_foreign, shows_again, stands_in_target
from twinfill.objects.stack.layer import VISIBLE, Layer
from twinfill.objects.stack.plate import Plate, count_votes, foreign_costs, outline_costs, solve_plate
from twinfill.reports import ObjectKind

TARGET_BONUS = 0.02
"""What nothing speaks against stays."""
TWIN = 0.1
"""A shot with less change than this part of the most changed one's repeats the target, and has no vote."""
MIN_AREA, MIN_STRIKING = 30, 15
"""In the frame's pixels: of an unknown thing, and of its part that differs by twice what is visible."""
GONE = 0.5
"""The part of a thing that must differ, wherever near by it is looked for, for it to have left."""
MIN_GONE_SHOTS = 0.24
SAME_ON_LENS = 0.04
SWAY = 0.25
"""How far someone who stands still may seem to shift, in their own widths."""
PARALLAX_REACH = 4
"""A near thing may shift this many times as far as most of the scene does."""


def clean_plate(stack: Stack) -> Plate:
    layers = [stack.target, *(shot.layer for shot in stack.shots)]
    changes = [opened((stack.target.difference(each) > VISIBLE) & each.valid, 3) for each in layers]
    most = max(np.count_nonzero(each) for each in changes)
    voters = [
        layer.valid & (np.count_nonzero(change) >= TWIN * most) for layer, change in zip(layers, changes, strict=True)
    ]
    voters[0] = stack.target.valid & ~stack.hole
    contested = dilate(np.any(changes, axis=0), 3) | stack.hole
    costs = count_votes(layers, voters).dissent + foreign_costs(layers, ~contested)
    if sum(each.any() for each in voters) <= 2:
        costs += outline_costs(layers, solid(np.any(changes, axis=0), 2, 0.002 * contested.size))
    costs[0] -= TARGET_BONUS
    return solve_plate(layers, costs, [voters[0], *(layer.valid for layer in layers[1:])], contested)


def find_changes(stack: Stack, plate: Plate, things: list[Thing]) -> tuple[list[Thing], list[Thing]]:
    """Those that moved, each with its shadow and all else that came with it, and those that stood still."""
    shape = stack.hole.shape
    has_moved = [_has_moved(thing.region, stack, plate) for thing in things]
    moved = [thing for thing, has in zip(things, has_moved, strict=True) if has]
    still = [t for t, has in zip(things, has_moved, strict=True) if not has and t.kind is not ObjectKind.OTHER]
    known, kept = (union([thing.region for thing in some], shape) for some in (moved, still))
    difference = stack.target.difference(plate.layer) * stack.target.valid
    changed = opened(difference > VISIBLE, 2) & ~grown(kept & ~known, 3)
    changed = solid(changed, 2, max_gap=0.002 * changed.size)
    attached = _attached(stack, plate, known, changed)
    unknown = [each for each in regions(changed & ~attached, MIN_AREA) if _is_thing(each, stack, plate, difference)]
    moved += [Thing(ObjectKind.OTHER, each) for each in unknown]
    bodies = attached | known | union(unknown, shape)
    shade = find_shade(stack, plate)
    extras = bodies.copy()
    if any(shot.is_flat for shot in stack.shots):
        for body in regions(bodies):
            extras |= cast_by(union([body], shape), shade, changed)
    return _share_out(moved, extras & ~(kept & ~known)), still


def _attached(stack: Stack, plate: Plate, known: Mask, changed: Mask) -> Mask:
    """The changes that touch something known to have moved. With parallax, only those close to it."""
    if not known.any():
        return known
    if not any(shot.is_flat for shot in stack.shots):
        changed = changed & (distance_to(known) < 0.3 * np.count_nonzero(known) ** 0.5)
    return connected_to(grown(known, 2), changed)


def _has_moved(region: Region, stack: Stack, plate: Plate) -> bool:
    """Someone who only sways, or whom others walk past, has not."""
    region = region.padded(0, Box.of(stack.hole))
    seeing = [shot for shot in stack.shots if region.values(shot.layer.valid).mean() > 0.7]
    gone = [shot for shot in seeing if _is_gone(region, stack.target, shot)]
    if len(gone) <= MIN_GONE_SHOTS * len(seeing):
        return False
    if not all(shot.is_flat for shot in gone) and not is_foreign(region, stack.target, [each.layer for each in gone]):
        gone = [shot for shot in gone if shot.is_flat]
    is_outvoted = np.mean(region.values(plate.source) > 0) > GONE and len(gone) > 1
    return is_outvoted or any(stands_in_target(region, stack.target, shot.layer) for shot in gone)


def _is_gone(region: Region, target: Layer, shot: AlignedShot) -> bool:
    own = target.part(region.box)
    if np.mean(own.difference(shot.layer.part(region.box))[region.mask] > VISIBLE) < GONE:
        return False
    reach = round(max(SWAY * min(region.box.size), PARALLAX_REACH * shot.parallax))
    return not shows_again(region, target, shot.layer, reach)


def _is_thing(region: Region, stack: Stack, plate: Plate, difference: np.ndarray) -> bool:
    """Whether a change is something that stands in the target, and not parallax, light, or leaves in the wind."""
    if np.count_nonzero(region.values(difference) > 2 * VISIBLE) < MIN_STRIKING:
        return False
    seeing = [shot for shot in stack.shots if region.values(shot.layer.valid).mean() > 0.7]
    if not seeing or _is_on_the_lens(region, stack, seeing):
        return False
    nearest = min(seeing, key=lambda shot: shot.parallax)
    is_outlined = stands_in_target(region, stack.target, plate.layer)
    if nearest.is_flat:
        is_there = is_outlined or is_foreign(region, stack.target, [plate.layer])
    else:
        is_thick = distance_to(~np.pad(region.mask, 1)).max() > min(nearest.parallax / 2, 6)
        is_there = is_outlined and is_thick and is_foreign(region, stack.target, [shot.layer for shot in seeing])
    if not is_there:
        return False
    found_again = [
        shows_again(region, stack.target, shot.layer, round(PARALLAX_REACH * shot.parallax) + 2) for shot in seeing
    ]
    return not (all(found_again) if nearest.is_flat else any(found_again))


def _is_on_the_lens(region: Region, stack: Stack, shots: list[AlignedShot]) -> bool:
    """A frame or a date stamp keeps its place in the picture, so it moves against the scene when the camera turns."""
    frame = Frame(box_in_photo(stack.frame, region.box), region.box.size)
    own, photos = frame.image(stack.photo), (shot.pair.reference.image for shot in shots)
    alike = [
        photo.shape == stack.photo.shape
        and np.mean(np.abs(frame.image(photo) - own).max(2)[region.mask] < SAME_ON_LENS * own.max()) > 0.5
        for photo in photos
    ]
    return all(alike)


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

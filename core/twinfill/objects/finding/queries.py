"""The three questions, each from full-size photos to a full-size answer."""

import cv2
import numpy as np

from twinfill.align.matching import PairMatches
from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Image, Mask, Tile
from twinfill.imaging.filters import resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.threads import parallel_map, run_concurrently
from twinfill.networks.pretrained import DETR, ModelMissing
from twinfill.objects.crops import box_in_frame, box_in_photo
from twinfill.objects.finding.changes import find_changes
from twinfill.objects.finding.shadows import REACH, cast_by, find_shade
from twinfill.objects.finding.things import Thing, detect, detect_closely, outline_things
from twinfill.objects.kinds import CARRIED, kind_of
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import Region, grown, solid, union
from twinfill.objects.stack.alignment import Stack, align_stack
from twinfill.objects.stack.borders import without_borders
from twinfill.objects.stack.layer import VISIBLE
from twinfill.objects.stack.plate import Plate, clean_plate
from twinfill.progress import CancelToken
from twinfill.reports import Findings, ObjectKind, SceneObject

PIXELS = 250_000
"""That the shots are compared at. More finds smaller things, in proportionally more time."""
PEOPLE_PIXELS = 1_000_000
SHADOW_PIXELS = 120_000
MARGIN, OWN_MARGIN = 0.005, 0.025
"""Around each object, for its hair and its blur: as a part of the photo's length, or of its own width."""
MAX_UNSETTLED = 0.15
"""Where more of the scene than this differs, a difference below an object says nothing of its reflection."""
MIN_CHANGED = 0.2
"""The part of its box that must have changed, for a thing that cannot move by itself to be outlined."""


def find_objects(target: Image, pairs: list[PairMatches], recogniser: Recogniser, token: CancelToken) -> Findings:
    if all(pair.problem for pair in pairs):
        causes = "; ".join(f"{pair.reference.name} {pair.problem}" for pair in pairs)
        raise InputError(f"finding what moved needs a reference that matches the target{causes and ': '}{causes}")
    frame = Frame.fitting(Box.of(target), PIXELS)
    (stack, plate), detections = run_concurrently(
        lambda: _compare(target, None, pairs, frame),
        lambda: detect(target, frame.box, recogniser) if recogniser.has(DETR) else [],
    )
    token.check()
    changed = stack.target.difference(plate.layer) > VISIBLE
    worth_outlining = [
        each
        for each in detections
        if kind_of(each.label) is not ObjectKind.OTHER
        or each.label in CARRIED
        or changed[box_in_frame(frame, each.box).slices].mean() > MIN_CHANGED
    ]
    things = outline_things(target, worth_outlining, frame, recogniser)
    token.check()
    moved, still = find_changes(stack, plate, things, recogniser)
    objects = [_to_full_size(frame, each, removed=True) for each in moved]
    in_front = union([each.region for each in moved], frame.shape)
    objects += [_to_full_size(frame, each, removed=False, without=in_front) for each in still]
    return Findings(frame.box.size, _left_to_right(objects), recogniser.notes)


def find_people(target: Image, recogniser: Recogniser, token: CancelToken) -> Findings:
    if not recogniser.has(DETR):
        raise ModelMissing([DETR])
    frame = Frame.fitting(Box.of(target), PEOPLE_PIXELS)
    detections = [each for each in detect_closely(target, recogniser) if each.label in {"person", *CARRIED}]
    token.check()
    things = outline_things(target, detections, frame, recogniser, closely=True)
    people = [_to_full_size(frame, each, removed=True) for each in things if each.kind is ObjectKind.PERSON]
    return Findings(frame.box.size, _left_to_right(people), recogniser.notes)


def find_shadow(target: Image, mask: Mask, pairs: list[PairMatches]) -> Mask:
    """Only what must be added to `mask`."""
    box, found = Box.around(mask), np.zeros_like(mask)
    frame = Frame.fitting(box.grown(round(REACH * max(box.size))).clipped(Box.of(mask)), SHADOW_PIXELS)
    stack, plate = _compare(target, mask, pairs, frame)
    lit = stack.shots[0].layer if len(stack.shots) == 1 else plate.layer
    changed = (stack.target.difference(lit) > VISIBLE) & lit.valid
    is_settled = any(each.is_flat for each in stack.shots) and changed[~stack.hole].mean() < MAX_UNSETTLED
    # Not the stack's hole, which is grown: shadow shows between a bicycle's spokes.
    body = resize(mask[frame.box.slices].view(np.uint8) * np.uint8(255), frame.size) > 200
    cast = cast_by(body if body.any() else stack.hole, find_shade(stack, plate), changed & is_settled)
    if cast.any():
        tile = _to_full_size(frame, Thing(ObjectKind.OTHER, Region(Box.of(cast), cast).trimmed()), removed=True).tile
        found[tile.box.slices] = tile.pixels
    return found & ~mask


def _compare(target: Image, hole: Mask | None, pairs: list[PairMatches], frame: Frame) -> tuple[Stack, Plate]:
    stack = align_stack(target, hole, parallel_map(lambda pair: without_borders(target, pair)[0], pairs), frame)
    return stack, clean_plate(stack)


def _to_full_size(frame: Frame, thing: Thing, *, removed: bool, without: Mask | None = None) -> SceneObject:
    margin = max(round(max(MARGIN * max(frame.size), OWN_MARGIN * min(thing.region.box.size))), 1)
    region = thing.region.padded(2 * margin + 1, Box(0, 0, *frame.size))
    mask = grown(solid(region.mask, margin, region.area / 4), margin)
    if without is not None and (rest := mask & ~without[region.box.slices]).any():
        mask = rest
    box = box_in_photo(frame, region.box)
    soft = cv2.blur(mask.view(np.uint8) * np.uint8(255), (3, 3))
    return SceneObject(thing.kind, Tile(box, cv2.resize(soft, box.size) > 127), removed, round(margin * frame.step))


def _left_to_right(objects: list[SceneObject]) -> tuple[SceneObject, ...]:
    return tuple(sorted(objects, key=lambda each: each.tile.box))

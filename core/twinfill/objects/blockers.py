"""Outlining what blocks the hole in one reference, with no other shot to say what is behind it."""

import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import dilate, distance_to, gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.sampling import sample
from twinfill.objects.candidate import Candidate
from twinfill.objects.colours import ColourDensity
from twinfill.objects.kinds import kind_of
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import Region, connected_to, cut_out, opened, regions, solid, union
from twinfill.objects.stack import VISIBLE, Stack
from twinfill.objects.subject import Likeness, View, box_through, closeup, thickness
from twinfill.objects.suspicion import FOREIGN, LIKE_SUBJECT, Signs
from twinfill.reports import ObjectKind

SURE, LIKELY, POSSIBLE = 0.72, 0.55, 0.25
"""Scores of the subject's probe. Scenery in a loose hole reaches 0.6, so a region needs one sure patch."""
SURE_CORE = 0.55
NOVEL = 0.55
"""From this novelty on, something in the hole may be a person of whom the target shows nothing."""
MIN_NOVEL_SHARE = 0.02
MIN_PERSON_SCORE = 0.85
PERSON_SIDE, OUTLINE_SIDE = 480, 256
MIN_SHOWN = 0.25
"""The part of a thing that must lie outside the hole, for the target to say whether it belongs there."""
MAX_CHANGED = 0.25
MIN_SETTLED = 0.7
"""The part of the surroundings that must agree with the target. With less, a difference at the rim proves nothing."""
STIFFNESS = 3.0


def sight_subject(stack: Stack, signs: Signs, likeness: Likeness) -> Mask:
    sure = (likeness.subject > SURE) & (likeness.core > SURE_CORE)
    seen = connected_to(sure, likeness.subject > POSSIBLE)
    return union([each for each in regions(seen) if not _belongs(each, stack, signs)], seen.shape)


def sight_strangers(signs: Signs, likeness: Likeness) -> Mask:
    """Those who reach into the hole from outside it, where the target shows that they do not belong."""
    return connected_to(signs.crossing & (likeness.stranger > SURE), likeness.stranger > POSSIBLE)


def may_hide_person(stack: Stack, likeness: Likeness, unexplained: Mask) -> bool:
    return np.count_nonzero(unexplained & (likeness.novelty > NOVEL)) > MIN_NOVEL_SHARE * np.count_nonzero(stack.hole)


def detect_passers_by(shot: Candidate, view: View, recogniser: Recogniser) -> tuple[Frame, np.ndarray, list[Box]]:
    """A crop of the reference, its picture, and the boxes of the people and animals in it."""
    photo = shot.photo
    box = box_through(shot.to_photo, view.box, Box.of(photo))
    picture = closeup(photo, box, PERSON_SIDE**2)
    found = recogniser.detections(picture, PERSON_SIDE)
    alive = [each for each in found if kind_of(each.label) in (ObjectKind.PERSON, ObjectKind.ANIMAL)]
    return Frame(box, Box.of(picture).size), picture, [each.box for each in alive if each.score > MIN_PERSON_SCORE]


def sight_passers_by(
    stack: Stack, shot: Candidate, signs: Signs, view: View, unexplained: Mask, recogniser: Recogniser
) -> Mask:
    """People and animals who stand in the hole. A vehicle there may well be parked, and is left."""
    crop, picture, boxes = detect_passers_by(shot, view, recogniser)
    places, found = transform_points(crop.from_photo, shot.places), np.zeros_like(stack.hole)
    boxes = [box for box in boxes if (_inside(places, box) & unexplained).any()]
    for outline in recogniser.outlines(picture, boxes, OUTLINE_SIDE):
        seen = (sample(outline.view(np.uint8), places) > 0) & _inside(places, Box.of(picture))
        if seen.any() and not _belongs(Region(Box.of(seen), seen), stack, signs):
            found |= seen
    return found


def sight_crossers(stack: Stack, shot: Candidate, signs: Signs) -> Mask:
    """The outer parts of things that cross the rim, in colours that the scene lacks."""
    around = ~stack.hole & shot.layer.valid
    if not shot.is_flat or not around.any() or np.mean(signs.difference[around] < VISIBLE) < MIN_SETTLED:
        return np.zeros_like(around)
    odd = (signs.like_subject > LIKE_SUBJECT) | (signs.foreign > FOREIGN)
    touching = connected_to(dilate(stack.hole, 2), signs.crossing)
    return union([each for each in regions(touching, 30) if each.values(odd).mean() > 0.4], around.shape)


def complete_outline(stack: Stack, shot: Candidate, signs: Signs, belief: np.ndarray, crossers: Mask) -> Mask:
    """Follow what the models saw, with a `belief` from 0 to 1, out to its edges, and on through its shadow.

    Outside the hole the target shows where the thing and its shadow end. Their colours there trace them inside.
    """
    seeds = (belief > LIKELY) | crossers
    if not seeds.any():
        return seeds
    image, outside, size = shot.layer.image, ~stack.hole & shot.layer.valid, thickness(stack.hole)
    changed, cells = outside & (signs.difference > VISIBLE), int(np.clip(max(stack.frame.size) / (2 * size), 1, 8))
    attached = connected_to(seeds, opened(changed, 3) | seeds) & changed if shot.is_flat else crossers
    own = ColourDensity.of(image, attached | (seeds & (stack.hole | changed)), cells)
    scene = ColourDensity.of(image, outside & ~changed & ~seeds, cells)
    evidence = np.clip(gaussian_blur(np.log(own.at(image) / scene.at(image)), 1.0) / 2 - 0.25, -0.8, 0.6)
    evidence += np.interp(belief, (0, POSSIBLE, 1), (-0.2 if shot.is_flat else -0.7, 0.15, 1.5))
    evidence -= np.minimum(distance_to(seeds | attached) / size, 2) / 2
    if shot.is_flat:
        evidence[outside & ~changed] -= 0.5
    evidence[attached] = 1
    found = connected_to(seeds, cut_out(image, evidence, STIFFNESS) | (belief > SURE))
    return solid(found, 2, np.count_nonzero(found) / 10)


def _belongs(thing: Region, stack: Stack, signs: Signs) -> bool:
    """Whether the target shows the rest of it in the same place, as with a friend who stands behind the subject."""
    inside, changed = thing.values(stack.hole), thing.values(signs.difference) > VISIBLE
    if np.mean(~inside) < MIN_SHOWN or not inside.any():
        return False
    return bool(changed[~inside].mean() < MAX_CHANGED / 2 and changed[inside].mean() > 0.5)


def _inside(places: np.ndarray, box: Box) -> Mask:
    return np.asarray(((places >= box[:2]) & (places < box[2:])).all(-1))

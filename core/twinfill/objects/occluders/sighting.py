"""Outlining what blocks the hole in one reference, with no other shot to say what is behind it."""

import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import dilate, distance_to, gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.sampling import sample_mask
from twinfill.objects.crops import box_through, closeup
from twinfill.objects.kinds import LIVING, kind_of
from twinfill.objects.occluders.candidate import Candidate
from twinfill.objects.occluders.probe import Likeness
from twinfill.objects.occluders.suspicion import LIKE_SUBJECT, Signs
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import Region, connected_to, cut_out, grown, opened, regions, solid, thickness, union
from twinfill.objects.stack.alignment import Stack
from twinfill.objects.stack.colours import ColourDensity
from twinfill.objects.stack.cues import is_foreign
from twinfill.objects.stack.layer import VISIBLE

SURE, LIKELY, POSSIBLE = 0.72, 0.55, 0.25
"""Scores of the subject's probe. Scenery in a loose hole reaches 0.6, so a region needs one sure patch."""
SURE_CORE, LIKELY_CORE = 0.6, 0.4
MIN_ABSENCE = 0.45
NOVEL = 0.42
"""From this novelty on, something in the hole may be a person of whom the target shows nothing."""
MIN_NOVEL_SHARE = 0.015
MIN_PERSON_SCORE = 0.85
PERSON_SIDE, OUTLINE_SIDE = 288, 256
MIN_SHOWN, MIN_OUTLINED = 0.25, 0.06
"""The part of a thing that must lie outside the hole, for the target to say whether it belongs there.

Less will do if its outline is exact, and not drawn from patches.
"""
MIN_APART = 0.15
MAX_CHANGED = 0.12
MIN_SETTLED = 0.7
"""The part of the surroundings that must agree with the target. With less, a difference at the rim proves nothing."""
MIN_CROSSER = 30
STIFFNESS = 3.0


def sight_subject(stack: Stack, signs: Signs, likeness: Likeness) -> Mask:
    sure = (likeness.subject > SURE) & (likeness.core > SURE_CORE)
    if (sure & signs.crossing).any():
        # One of its kind is known to move about here, so others need less proof.
        sure = (likeness.subject > LIKELY) & (likeness.core > LIKELY_CORE)
    seen = connected_to(sure, likeness.subject > POSSIBLE)
    # A score spreads for a patch around what earns it, so only what lies farther out can vouch for a thing.
    telling = (likeness.subject > LIKELY) & (stack.hole | ~grown(stack.hole, likeness.patch_side // 2))
    parts = ((each, Region(each.box, each.mask & telling[each.box.slices])) for each in regions(seen))
    return union([each for each, part in parts if not _belongs(part, stack, signs, MIN_SHOWN)], seen.shape)


def sight_strangers(signs: Signs, likeness: Likeness) -> Mask:
    """Those who reach into the hole from outside it, where the target shows that they do not belong."""
    sure = signs.crossing & (likeness.stranger > SURE)
    seen = regions(connected_to(sure, likeness.stranger > POSSIBLE))
    absent = [each for each in seen if np.median(each.values(likeness.absence)[each.values(sure)]) > MIN_ABSENCE]
    return union(absent, sure.shape)


def unexplained_things(stack: Stack, likeness: Likeness, explained: Mask) -> Mask:
    """What the hole hides that is like nothing around it. Most is scenery, but some may be passers-by."""
    novel = (likeness.novelty > NOVEL) & (likeness.absence > NOVEL) & stack.hole & ~grown(explained, 4)
    return union(list(regions(novel, MIN_NOVEL_SHARE * np.count_nonzero(stack.hole))), novel.shape)


def may_stay(stack: Stack, signs: Signs, likeness: Likeness, subject: Mask) -> Mask:
    """Those taken for the subject who reach out of the hole unchanged, as a car parked behind the painted one does."""
    likely = regions(subject & (likeness.subject > LIKELY))
    return union([each for each in likely if _belongs(each, stack, signs, MIN_OUTLINED)], subject.shape)


def sight_things(
    stack: Stack, shot: Candidate, signs: Signs, unexplained: Mask, staying: Mask, recogniser: Recogniser
) -> tuple[Mask, Mask]:
    """By the detector: people and animals among the `unexplained`, and whatever among the `staying` does stay.

    An unexplained vehicle may well be parked, and is left.
    """
    around = Box.around(unexplained | staying)
    box = box_through(shot.to_photo, around.grown(max(around.size) // 2), Box.of(shot.photo))
    picture = closeup(shot.photo, box, PERSON_SIDE**2)
    places = transform_points(Frame(box, Box.of(picture).size).from_photo, shot.places)
    found = [each for each in recogniser.detections(picture, PERSON_SIDE) if each.score > MIN_PERSON_SCORE]
    people = [each for each in found if kind_of(each.label) in LIVING and _inside(places[unexplained], each.box).any()]
    found = [each for each in found if each in people or _inside(places[staying], each.box).any()]
    passing, belonging = np.zeros((2, *unexplained.shape), bool)
    for each, outline in zip(found, recogniser.outlines(picture, [d.box for d in found], OUTLINE_SIDE), strict=True):
        thing = sample_mask(outline, places)
        if _belongs(Region(Box.of(thing), thing), stack, signs, MIN_OUTLINED):
            belonging |= thing
        elif each in people:
            passing |= thing
    return passing, belonging & ~passing


def apart_from(belonging: Mask, belief: np.ndarray, likeness: Likeness) -> Mask:
    """What is believed, but for what belongs in the scene and the score that it spreads around itself."""
    sure = belief > SURE
    rest = sure & ~grown(belonging, likeness.patch_side // 2)
    kept = [each for each in regions(belief > 0) if each.values(rest).sum() >= MIN_APART * each.values(sure).sum()]
    return union(kept, sure.shape) & ~belonging


def sight_crossers(stack: Stack, shot: Candidate, signs: Signs) -> Mask:
    """The outer parts of things that cross the rim, in the subject's colours or in some that the scene lacks."""
    around = ~stack.hole & shot.layer.valid
    if not shot.is_flat or not around.any() or np.mean(signs.difference[around] < VISIBLE) < MIN_SETTLED:
        return np.zeros_like(around)
    touching = connected_to(dilate(stack.hole, 2), signs.crossing)
    strange = [
        each
        for each in regions(touching, MIN_CROSSER)
        if each.values(signs.like_subject).mean() > LIKE_SUBJECT / 2 or is_foreign(each, shot.layer, [stack.target])
    ]
    return union(strange, around.shape)


def complete_outline(stack: Stack, shot: Candidate, signs: Signs, belief: np.ndarray) -> Mask:
    """Follow what was seen, with a `belief` from 0 to 1, out to its edges, and on through its shadow.

    Outside the hole the target shows where the thing and its shadow end. Their colours there trace them inside.
    """
    seeds = belief > LIKELY
    if not seeds.any():
        return seeds
    image, outside, size = shot.layer.image, ~stack.hole & shot.layer.valid, thickness(stack.hole)
    changed, cells = outside & (signs.difference > VISIBLE), int(np.clip(max(stack.frame.size) / (2 * size), 1, 8))
    attached = connected_to(seeds, opened(changed, 3) | seeds) & changed & shot.is_flat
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


def _belongs(thing: Region, stack: Stack, signs: Signs, min_shown: float) -> bool:
    """Whether the target shows the rest of it in the same place, as with a friend who stands behind the subject."""
    inside, changed = thing.values(stack.hole), thing.values(signs.difference) > VISIBLE
    if not inside.any() or np.mean(~inside) < min_shown:
        return False
    return bool(changed[~inside].mean() < MAX_CHANGED and changed[inside].mean() > 0.5)


def _inside(places: np.ndarray, box: Box) -> Mask:
    return np.asarray(((places >= box[:2]) & (places < box[2:])).all(-1))

"""Outlining what blocks the hole in one reference, with no other shot to say what is behind it."""

import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import dilate, distance_to, gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.sampling import sample_mask
from twinfill.objects.crops import box_through, closeup, in_box
from twinfill.objects.kinds import LIVING, kind_of
from twinfill.objects.occluders.candidate import Candidate
from twinfill.objects.occluders.probe import Closeup, Likeness
from twinfill.objects.occluders.suspicion import LIKE_SUBJECT, Signs
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import connected_to, cut_out, opened, regions, solid, thickness, union
from twinfill.objects.stack.alignment import Stack
from twinfill.objects.stack.colours import ColourDensity
from twinfill.objects.stack.cues import is_foreign
from twinfill.objects.stack.layer import VISIBLE
from twinfill.reports import ObjectKind

SURE, LIKELY, POSSIBLE = 0.72, 0.55, 0.25
"""Scores of the subject's probe. Scenery in a loose hole reaches 0.6, so a region needs one sure patch."""
SURE_CORE, LIKELY_CORE = 0.6, 0.4
MIN_THING_SCORE = 0.85
DETECTION_SIDE, OUTLINE_SIDE = 320, 256
MIN_SHOWN = 0.25
"""How much of a thing must lie outside the hole, over what lies inside, for the target to say whether it belongs."""
MIN_HIDDEN = 0.33
MAX_CHANGED = 0.12
MAX_SWALLOWED = 0.2
"""With more of the subject in it, an outline has run on over the subject, who stands before the thing."""
MIN_NEW = 0.3
"""Of someone who is mostly outside the hole. With less they are in the target too, and have only swayed."""
MIN_SETTLED = 0.7
"""The part of the surroundings that must agree with the target. With less, a difference at the rim proves nothing."""
MIN_CROSSER = 30
STIFFNESS = 3.0


def sight_subject(signs: Signs, likeness: Likeness) -> Mask:
    sure = (likeness.subject > SURE) & (likeness.core > SURE_CORE)
    if (sure & signs.crossing).any():
        # One of its kind is known to move about here, so others need less proof.
        sure = (likeness.subject > LIKELY) & (likeness.core > LIKELY_CORE)
    return connected_to(sure, likeness.subject > POSSIBLE)


def sight_things(
    stack: Stack, view: Closeup, shot: Candidate, subject: Mask, recogniser: Recogniser
) -> tuple[Mask, Mask]:
    """By the detector: who passes through the hole, and who stays there in the target too.

    A vehicle that the hole hides wholly may well be parked, and is neither.
    """
    box = box_through(shot.to_photo, view.box, Box.of(shot.photo))
    picture = closeup(shot.photo, box, DETECTION_SIDE**2)
    places = transform_points(Frame(box, Box.of(picture).size).from_photo, shot.places)
    found = [
        each
        for each in recogniser.detections(picture, DETECTION_SIDE)
        if each.score > MIN_THING_SCORE
        and kind_of(each.label) is not ObjectKind.OTHER
        and in_box(places[stack.hole], each.box).any()
    ]
    passing, staying = np.zeros((2, *stack.hole.shape), bool)
    changed, plainly_subject = shot.signs.difference > VISIBLE, subject & (shot.signs.like_subject > LIKE_SUBJECT)
    for each, outline in zip(found, recogniser.outlines(picture, [d.box for d in found], OUTLINE_SIDE), strict=True):
        thing = sample_mask(outline, places)
        inside, outside = thing & stack.hole, thing & ~stack.hole
        if not inside.any():
            continue
        shown = outside.sum() / inside.sum()
        # One who is mostly under the hole, and alike there too, is the subject, not quite painted over.
        is_other = shown > 1 or (shown > MIN_SHOWN and changed[inside].mean() > MIN_HIDDEN)
        if is_other and changed[outside].mean() < MAX_CHANGED:
            if plainly_subject[inside].mean() < MAX_SWALLOWED:
                staying |= thing
        elif kind_of(each.label) in LIVING and (shown <= 1 or shot.signs.crossing[outside].mean() > MIN_NEW):
            passing |= thing
    return passing, staying & ~passing


def sight_crossers(stack: Stack, shot: Candidate) -> Mask:
    """The outer parts of things that cross the rim, in the subject's colours or in some that the scene lacks."""
    signs, around = shot.signs, ~stack.hole & shot.layer.valid
    if not signs.is_flat or not around.any() or np.mean(signs.difference[around] < VISIBLE) < MIN_SETTLED:
        return np.zeros_like(around)
    touching = connected_to(dilate(stack.hole, 2), signs.crossing)
    strange = [
        each
        for each in regions(touching, MIN_CROSSER)
        if each.values(signs.like_subject).mean() > LIKE_SUBJECT / 2 or is_foreign(each, shot.layer, [stack.target])
    ]
    return union(strange, around.shape)


def complete_outline(stack: Stack, shot: Candidate, belief: np.ndarray) -> Mask:
    """Follow what was seen, with a `belief` from 0 to 1, out to its edges, and on through its shadow.

    Outside the hole the target shows where the thing and its shadow end. Their colours there trace them inside.
    """
    signs, seeds = shot.signs, belief > LIKELY
    if not seeds.any():
        return seeds
    image, outside, size = shot.layer.image, ~stack.hole & shot.layer.valid, thickness(stack.hole)
    changed, cells = outside & (signs.difference > VISIBLE), int(np.clip(max(stack.frame.size) / (2 * size), 1, 8))
    attached = connected_to(seeds, opened(changed, 3) | seeds) & changed & signs.is_flat
    own = ColourDensity.of(image, attached | (seeds & (stack.hole | changed)), cells)
    scene = ColourDensity.of(image, outside & ~changed & ~seeds, cells)
    evidence = np.clip(gaussian_blur(np.log(own.at(image) / scene.at(image)), 1.0) / 2 - 0.25, -0.8, 0.6)
    evidence += np.interp(belief, (0, POSSIBLE, 1), (-0.2 if signs.is_flat else -0.7, 0.15, 1.5))
    evidence -= np.minimum(distance_to(seeds | attached) / size, 2) / 2
    if signs.is_flat:
        evidence[outside & ~changed] -= 0.5
    evidence[attached] = 1
    found = connected_to(seeds, cut_out(image, evidence, STIFFNESS) | (belief > SURE))
    return solid(found, 2, np.count_nonzero(found) / 10)

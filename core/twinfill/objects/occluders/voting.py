"""What stands before the scene in each reference, where the hole needs it: the subject again, or a passer-by."""

from dataclasses import dataclass, replace

import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.imaging.threads import parallel_map
from twinfill.objects.occluders.candidate import Candidate
from twinfill.objects.occluders.examining import FEW_SHOTS, Sighting, confirm_in_plate, examine
from twinfill.objects.occluders.probe import Closeup, look_for_subject, plan_view
from twinfill.objects.occluders.repeats import find_repeats
from twinfill.objects.occluders.strays import MARGIN, find_strays
from twinfill.objects.occluders.suspicion import LIKE_SUBJECT, Signs, learn_palette, read_signs, suspect_holes
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import grown, opened, solid, thickness
from twinfill.objects.stack.alignment import Stack
from twinfill.objects.stack.layer import VISIBLE
from twinfill.objects.stack.plate import FOREIGN_COST, Plate, compose_plate, count_votes, solve_plate
from twinfill.progress import CancelToken

PIXELS = (40_000, 250_000)
HOLE_THICKNESS = 30
"""In the frame's pixels, as far as `PIXELS` allows."""
CONTEXT = 0.45
"""How far the frame reaches around the holes, as a part of their size."""
MAX_EXAMINED = 4
"""References that the models look at. Each costs up to a second, and most fills need none."""
PLATE_PATCHES, CROWD_PATCHES = 450, 300
"""The more shots there are, the more the vote can be trusted, and the less closely each needs to be looked at."""
MIN_WITNESSES = 2
SUBJECT_COST = 0.5
"""For having the subject's colours. Being outvoted by all costs 1."""
TARGET_BONUS = 0.1


@dataclass(frozen=True, eq=False)
class Blocked:
    """Masks over the stack's frame, for one reference."""

    occluders: Mask
    subject: Mask
    """Those among them that are the painted subject again."""


def frame_around(hole: Mask) -> Frame:
    box = Box.around(hole)
    box = box.grown(round(max(CONTEXT * box.area**0.5, 0.05 * max(hole.shape)))).clipped(Box.of(hole))
    rough = Frame.fitting(box, PIXELS[0])
    step = thickness(rough.mask(hole)) * rough.step / HOLE_THICKNESS
    return Frame.fitting(box, np.clip(box.area / step**2, *PIXELS))


def find_blocked(stack: Stack, recogniser: Recogniser, token: CancelToken) -> list[Blocked]:
    """For each shot. They vote on a clean plate; those that it takes on trust are examined, and they vote again."""
    palette = learn_palette(stack)
    signs = parallel_map(lambda shot: read_signs(stack, palette, shot.layer, is_flat=shot.is_flat), stack.shots)
    repeats = parallel_map(lambda shot: find_repeats(stack.target, shot.layer, stack.hole), stack.shots)
    found = [Blocked(grown(each, MARGIN), each) for each in repeats]
    plate, support = _vote(stack, signs, found)
    suspects = _suspects(stack, signs, plate, support, stack.hole)
    if suspects:
        holes = np.any(list(suspects.values()), axis=0)
        view, examined = plan_view(holes), set[int]()
        if len(stack.shots) > FEW_SHOTS:
            holes &= confirm_in_plate(stack, plate, palette, view.at_most(PLATE_PATCHES), recogniser)
            view = plan_view(holes).at_most(CROWD_PATCHES) if holes.any() else view
        elif len(stack.shots) > 1:
            view = view.at_most(PLATE_PATCHES)
        while chosen := _choose(_suspects(stack, signs, plate, support, holes), examined):
            token.check()
            examined.update(chosen)
            for index, seen in _examine(stack, signs, chosen, view, recogniser).items():
                found = _with_sighting(stack, found, index, seen, signs[index], support[index + 1], examined)
            plate, support = _vote(stack, signs, found)
    scene = replace(plate.layer, valid=~stack.hole | (plate.source > 0))
    seen_once = stack.hole & (np.sum([shot.layer.valid for shot in stack.shots], axis=0) == 1)
    strays = parallel_map(lambda shot: find_strays(shot, scene, stack.hole, seen_once & shot.layer.valid), stack.shots)
    return [Blocked(each.occluders | stray, each.subject) for each, stray in zip(found, strays, strict=True)]


def _vote(stack: Stack, signs: list[Signs], found: list[Blocked]) -> tuple[Plate, np.ndarray]:
    """The plate, and for each of its layers how many others show the same."""
    layers = [stack.target, *(shot.layer for shot in stack.shots)]
    allowed = [~stack.hole, *(layer.valid & ~each.occluders for layer, each in zip(layers[1:], found, strict=True))]
    useful = [index for index, where in enumerate(allowed) if (where & stack.hole).any()]
    if len(useful) < 2:
        source = np.sum([index * (allowed[index] & stack.hole) for index in useful] or [0 * stack.hole], axis=0)
        return compose_plate(layers, source), np.zeros((len(layers), *source.shape), np.uint8)
    votes = count_votes(layers, allowed)
    contested = stack.hole | (
        dilate(opened(votes.dissent[0] > 0, 3), 3) & dilate(stack.hole, round(2 * thickness(stack.hole)))
    )
    costs = votes.dissent
    costs[0] -= TARGET_BONUS
    for cost, each in zip(costs[1:], signs, strict=True):
        cost += FOREIGN_COST * each.foreign + SUBJECT_COST * each.like_subject
    return solve_plate(layers, costs, allowed, contested), votes.support


def _suspects(stack: Stack, signs: list[Signs], plate: Plate, support: np.ndarray, holes: Mask) -> dict[int, Mask]:
    """By shot, the holes in which the plate takes something doubtful from it."""

    def suspect(index: int) -> Mask:
        used, witnessed = (plate.source == index + 1) & holes, support[index + 1] >= MIN_WITNESSES
        return suspect_holes(holes, signs[index], stack.shots[index].parallax, used, witnessed) if used.any() else used

    return {index: where for index, where in enumerate(parallel_map(suspect, range(len(signs)))) if where.any()}


def _choose(suspects: dict[int, Mask], examined: set[int]) -> list[int]:
    """Two at a time: what the models find in them may clear the others."""
    worst = sorted(suspects.keys() - examined, key=lambda index: (-np.count_nonzero(suspects[index]), index))
    return worst[: min(2, MAX_EXAMINED - len(examined))]


def _examine(
    stack: Stack, signs: list[Signs], chosen: list[int], view: Closeup, recogniser: Recogniser
) -> dict[int, Sighting]:
    candidates = [Candidate.of_shot(stack.shots[index], signs[index]) for index in chosen]
    looks = zip(candidates, look_for_subject(stack, view, candidates, recogniser), strict=True)
    return dict(zip(chosen, parallel_map(lambda look: examine(stack, view, *look, recogniser), looks), strict=True))


def _with_sighting(
    stack: Stack,
    found: list[Blocked],
    index: int,
    seen: Sighting,
    signs: Signs,
    support: np.ndarray,
    examined: set[int],
) -> list[Blocked]:
    """Add what was seen in one shot to it, and its sure part to the unexamined shots that show the same there."""
    # A patch is coarse. The ground between people, which another shot shows too, is not theirs.
    ground = (support > 0) & (signs.like_subject < LIKE_SUBJECT / 2) & ~signs.repeated & (signs.difference >= VISIBLE)
    ground = opened(ground & (~seen.sure | (support > MIN_WITNESSES)), 4)
    own, sure, updated = solid(grown(seen.blockers, MARGIN) & ~ground, 2, 0), seen.sure & ~ground, []
    for other, (shot, each) in enumerate(zip(stack.shots, found, strict=True)):
        added = own if other == index else np.zeros_like(own)
        if other not in examined and sure.any():
            added = grown(opened(sure & (shot.layer.difference(stack.shots[index].layer) < VISIBLE), 5), MARGIN)
        updated.append(Blocked(each.occluders | added, each.subject | (added & seen.subject)))
    return updated

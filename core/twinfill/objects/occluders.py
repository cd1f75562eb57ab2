"""What stands before the scene in each reference, where the hole needs it: the subject again, or a passer-by."""

from dataclasses import dataclass

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.imaging.threads import parallel_map, run_concurrently
from twinfill.networks.pretrained import DETR, DINOV2
from twinfill.objects import blockers
from twinfill.objects.colours import ColourDensity
from twinfill.objects.cues import shows_again
from twinfill.objects.plate import FOREIGN_COST, Plate, compose_plate, count_votes, solve_plate
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import Region, connected_to, grown, opened, regions, solid, union
from twinfill.objects.repeats import find_repeats
from twinfill.objects.stack import VISIBLE, AlignedShot, Layer, Stack
from twinfill.objects.subject import describe, fit_probe, look_for_subject, plan_view, thickness
from twinfill.objects.suspicion import Signs, learn_palette, read_signs, suspect_holes
from twinfill.progress import CancelToken

PIXELS = (40_000, 250_000)
HOLE_THICKNESS = 30
"""In the frame's pixels, as far as `PIXELS` allows."""
CONTEXT = 0.45
"""How far the frame reaches around the holes, as a part of their size."""
MAX_EXAMINED = 4
"""References that the models look at. Each costs up to a second."""
MIN_WITNESSES = 2
SUBJECT_COST, REPEAT_COST = 0.5, 1.0
"""For having the subject's colours, and for showing it just as the target does. Being outvoted by all costs 1."""
TARGET_BONUS = 0.1
MIN_FOREIGN = 0.25
MAX_SHIFT = 0.35
MARGIN = 2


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


def find_blocked(target: Image, stack: Stack, recogniser: Recogniser, token: CancelToken) -> list[Blocked]:
    """For each shot. The shots vote on a clean plate, and the models look only at those that it takes on trust."""
    palette = learn_palette(stack)
    signs = parallel_map(lambda shot: read_signs(stack, palette, shot), stack.shots)
    repeats = parallel_map(lambda shot: find_repeats(stack.target, shot.layer, stack.hole), stack.shots)
    found = [Blocked(grown(each, MARGIN), each) for each in repeats]
    examined: set[int] = set()
    while True:
        token.check()
        plate, witnessed = _vote(stack, signs, found)
        suspects = {
            index: suspect_holes(stack.hole, signs[index], _taken(plate, stack, index) & ~each.occluders, witnessed)
            for index, each in enumerate(found)
            if index not in examined
        }
        worst = sorted((index for index in suspects if suspects[index].any()), key=lambda i: -suspects[i].sum())
        if not (chosen := worst[: min(2, MAX_EXAMINED - len(examined))]):
            break
        holes = np.any([suspects[index] for index in chosen], axis=0)
        for index, seen in zip(chosen, _examine(target, stack, chosen, signs, holes, recogniser), strict=True):
            found = _spread(stack, found, index, seen, examined | set(chosen))
        examined.update(chosen)
    strays = parallel_map(lambda shot: _strays(stack, shot, plate), stack.shots)
    return [Blocked(each.occluders | stray, each.subject) for each, stray in zip(found, strays, strict=True)]


def _vote(stack: Stack, signs: list[Signs], found: list[Blocked]) -> tuple[Plate, Mask]:
    """The plate, and where enough other shots show the same."""
    layers = [stack.target, *(shot.layer for shot in stack.shots)]
    allowed = [~stack.hole, *(layer.valid & ~each.occluders for layer, each in zip(layers[1:], found, strict=True))]
    useful = [index for index, where in enumerate(allowed) if (where & stack.hole).any()]
    if len(useful) < 2:
        source = np.sum([index * (allowed[index] & stack.hole) for index in useful] or [0 * stack.hole], axis=0)
        return compose_plate(layers, source), np.zeros_like(stack.hole)
    votes = count_votes(layers, allowed)
    costs = votes.dissent
    costs[0] -= TARGET_BONUS
    for cost, each in zip(costs[1:], signs, strict=True):
        cost += FOREIGN_COST * each.foreign + SUBJECT_COST * each.like_subject + REPEAT_COST * each.repeated
    reach = max(round(thickness(stack.hole) / 2), 4)
    plate = solve_plate(layers, costs, allowed, grown(stack.hole, reach))
    return plate, np.take_along_axis(votes.support, plate.source[None], 0)[0] >= MIN_WITNESSES


def _taken(plate: Plate, stack: Stack, index: int) -> Mask:
    return (plate.source == index + 1) & stack.hole


def _examine(
    target: Image, stack: Stack, chosen: list[int], signs: list[Signs], holes: Mask, recogniser: Recogniser
) -> list[Blocked]:
    view, probe = plan_view(holes), None
    if recogniser.has(DINOV2):
        shots = [stack.shots[index] for index in chosen]
        probe, *_ = run_concurrently(
            lambda: fit_probe(target, stack, view, recogniser),
            *(lambda s=s: describe(s.pair.reference.image, s.homography, view, recogniser) for s in shots),
        )

    def examine(index: int) -> Blocked:
        shot, own = stack.shots[index], signs[index]
        subject, belief = np.zeros_like(holes), np.zeros(holes.shape, np.float32)
        if probe is not None:
            likeness = look_for_subject(probe, shot, recogniser)
            subject = blockers.sight_subject(stack, own, likeness)
            belief = likeness.subject * subject
            unexplained = holes & ~grown(subject, 2 * MARGIN)
            if blockers.may_hide_person(stack, likeness, unexplained) and recogniser.has(DETR):
                belief[blockers.sight_passers_by(stack, shot, own, view, unexplained, recogniser)] = 1
        crossers = blockers.sight_crossers(stack, shot, own)
        return Blocked(grown(blockers.complete_outline(stack, shot, own, belief, crossers), MARGIN), subject)

    return parallel_map(examine, chosen)


def _spread(stack: Stack, found: list[Blocked], index: int, seen: Blocked, examined: set[int]) -> list[Blocked]:
    """Add what was `seen` in one shot to it, and to the unexamined shots that show the same there."""
    core, spread = ~grown(~seen.occluders, 3 * MARGIN), []
    for other, (shot, each) in enumerate(zip(stack.shots, found, strict=True)):
        added = seen.occluders if other == index else np.zeros_like(core)
        if other not in examined and core.any():
            added = grown(opened(core & (shot.layer.difference(stack.shots[index].layer) < VISIBLE), 5), MARGIN)
        spread.append(Blocked(each.occluders | added, each.subject | (added & seen.subject)))
    return spread


def _is_shifted(thing: Region, own: Layer, plate: Layer) -> bool:
    """Something near the camera that the hole hides wholly is in the plate too, a little to one side."""
    return shows_again(thing, own, plate, round(MAX_SHIFT * min(thing.box.size)))


def _strays(stack: Stack, shot: AlignedShot, plate: Plate) -> Mask:
    """Where the shot differs from the plate in a hole, with the rest of each such thing."""
    difference = shot.layer.difference(plate.layer) * (shot.layer.valid & ~(stack.hole & (plate.source == 0)))
    changed = opened(difference > VISIBLE, 2)
    if not (changed & stack.hole).any():
        return np.zeros_like(changed)
    if not shot.is_flat:
        foreign = ColourDensity.of(plate.layer.image, ~stack.hole | (plate.source > 0), 4).foreignness(shot.layer.image)
        things = regions(solid(opened(changed, 4), 2), 60)
        changed = union([each for each in things if each.values(foreign).mean() > MIN_FOREIGN], changed.shape)
    else:
        changed = connected_to(opened(changed, 3), changed | opened(difference > 0.6 * VISIBLE, 4))
    things = connected_to(opened(changed & stack.hole, 3), solid(changed, 3, np.count_nonzero(changed) / 10))
    things = union([each for each in regions(things) if not _is_shifted(each, shot.layer, plate.layer)], things.shape)
    # A neighbour who stays in the target differs from the reference too, and must not eat into the hole.
    return (grown(things & stack.hole, MARGIN) | (dilate(things, 1) & ~stack.hole)) & shot.layer.valid

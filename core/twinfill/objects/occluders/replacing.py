"""Who stands in each reference when the hole is inverted, as in "keep this, replace everything else"."""

from dataclasses import replace

import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.threads import parallel_map
from twinfill.networks.pretrained import DETR
from twinfill.objects.crops import in_box
from twinfill.objects.finding.things import detect
from twinfill.objects.kinds import kind_of
from twinfill.objects.occluders.strays import MARGIN, find_strays
from twinfill.objects.occluders.voting import Blocked
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import connected_to, grown, opened, solid
from twinfill.objects.stack.alignment import AlignedShot, Stack
from twinfill.objects.stack.layer import VISIBLE
from twinfill.objects.stack.plate import clean_plate
from twinfill.reports import ObjectKind

MIN_CHANGED = 0.2
"""The part of someone's box that must differ from the target. With less, they stand there in both."""


def find_passers_by(stack: Stack, recogniser: Recogniser) -> list[Blocked]:
    """For each shot. The stack's hole is what is kept, so the target shows the scene, and votes with the shots."""
    plate, nothing = replace(clean_plate(stack).layer, valid=~stack.hole), np.zeros_like(stack.hole)
    strays = parallel_map(lambda shot: find_strays(shot, plate, ~stack.hole, nothing), stack.shots)
    if len(stack.shots) == 1 and recogniser.has(DETR):
        # All else that is new in a lone reference may be what the user chose it for.
        people = _detect_newcomers(stack, stack.shots[0], recogniser)
        strays = [connected_to(people, people | strays[0])]
    return [Blocked(each, nothing) for each in strays]


def _detect_newcomers(stack: Stack, shot: AlignedShot, recogniser: Recogniser) -> Mask:
    """The people, animals and vehicles that the target lacks."""
    photo, places = shot.pair.reference.image, shot.to_reference()
    changed = opened((stack.target.difference(shot.layer) > VISIBLE) & shot.layer.valid & ~stack.hole, 2)
    found = np.zeros_like(changed)
    for each in detect(photo, Box.of(photo), recogniser):
        inside = in_box(places, each.box.grown(max(each.box.size) // 20)) & ~stack.hole
        if kind_of(each.label) is not ObjectKind.OTHER and (changed & inside).sum() > MIN_CHANGED * inside.sum():
            found |= changed & inside
    return grown(solid(found, 3), MARGIN)

"""The closer look, by the pretrained models, at a shot that the cheap test suspects."""

from dataclasses import dataclass, replace

import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.membrane import membrane
from twinfill.networks.pretrained import DETR
from twinfill.objects.occluders import sighting
from twinfill.objects.occluders.candidate import Candidate
from twinfill.objects.occluders.hidden_shadows import trace_shadows
from twinfill.objects.occluders.probe import Closeup, Likeness, look_for_subject
from twinfill.objects.occluders.suspicion import Palette, read_signs
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import connected_to, grown, regions, union
from twinfill.objects.stack.alignment import Stack
from twinfill.objects.stack.layer import VISIBLE
from twinfill.objects.stack.plate import Plate

FEW_SHOTS = 3
"""With more, the models look at the plate first."""
NOVEL = 0.55
"""Scenery that is only misaligned has less novelty than this."""
HINT = 0.6
"""A score in the plate that gets its shots looked at. Lower than `sighting.SURE`, since a plate holds only pieces."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """Masks over the stack's frame."""

    blockers: Mask
    subject: Mask
    """Those among them that are the painted subject again, or of its kind."""
    sure: Mask


def confirm_in_plate(stack: Stack, plate: Plate, palette: Palette, view: Closeup, recogniser: Recogniser) -> Mask:
    """The holes in which the plate may still hold someone. One look at it saves looking at each of many shots."""
    # Where no shot may be used the plate still has the subject, whom the models must not see there.
    void = stack.hole & (plate.source == 0)
    image = membrane(plate.layer.image.astype(np.float32), ~void, sweeps=1).round().astype(np.uint8)
    layer = replace(plate.layer, image=image, valid=~void)
    candidate = Candidate.of_plate(layer, read_signs(stack, palette, layer, is_flat=False))
    [likeness] = look_for_subject(stack, view, [candidate], recogniser)
    if likeness is None:
        return stack.hole
    hinted = (likeness.subject > HINT) | (likeness.novelty > NOVEL)
    return union([each for each in regions(stack.hole) if each.values(hinted).any()], void.shape)


def examine(
    stack: Stack, view: Closeup, candidate: Candidate, likeness: Likeness | None, recogniser: Recogniser
) -> Sighting:
    signs, is_one_of_few = candidate.signs, len(stack.shots) <= FEW_SHOTS
    subject = passing = staying = np.zeros_like(stack.hole)
    belief = sighting.sight_crossers(stack, candidate).astype(np.float32)
    if likeness is not None:
        subject = sighting.sight_subject(signs, likeness)
        belief = np.maximum(belief * (likeness.novelty > NOVEL), likeness.subject * subject)
        if is_one_of_few and recogniser.has(DETR):
            passing, staying = sighting.sight_things(stack, view, candidate, subject, recogniser)
            # A score spreads for a patch around what earns it.
            belief *= connected_to((belief > sighting.LIKELY) & ~grown(staying, likeness.patch_side), belief > 0)
    blockers = sighting.complete_outline(stack, candidate, belief) | grown(passing, 1)
    if signs.is_flat and is_one_of_few:
        settled = (signs.difference < VISIBLE) & candidate.layer.valid
        blockers |= trace_shadows(candidate.layer, blockers, stack.hole, settled)
    return Sighting(blockers & ~staying, subject & blockers, (belief > sighting.SURE) | passing)

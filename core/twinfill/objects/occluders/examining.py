"""The closer look, by the pretrained models, at a shot that the cheap test suspects."""

from dataclasses import dataclass, replace

import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.membrane import membrane
from twinfill.imaging.threads import run_concurrently
from twinfill.networks.pretrained import DETR, DINOV2
from twinfill.objects.occluders import sighting
from twinfill.objects.occluders.candidate import Candidate
from twinfill.objects.occluders.hidden_shadows import trace_shadows
from twinfill.objects.occluders.probe import Closeup, SubjectProbe, describe, fit_probe, look_for_subject
from twinfill.objects.occluders.suspicion import Palette, Signs, read_signs
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import regions, union
from twinfill.objects.stack.alignment import Stack
from twinfill.objects.stack.layer import VISIBLE
from twinfill.objects.stack.plate import Plate

FEW_SHOTS = 3
"""With more, the models look at the plate first."""
NOVEL = 0.55
HINT = 0.6
"""A score in the plate that gets its shots looked at. Lower than `sighting.SURE`, since a plate holds only pieces."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """Masks over the stack's frame."""

    blockers: Mask
    subject: Mask
    """Those among them that are the painted subject again, or of its kind."""
    sure: Mask


def prepare(stack: Stack, view: Closeup, candidates: list[Candidate], recogniser: Recogniser) -> SubjectProbe | None:
    """The subject's probe, if it can be had. The candidates' features are worked out beside it."""
    if not recogniser.has(DINOV2):
        return None
    described = (lambda each=each: describe(each.photo, each.to_photo, view, recogniser) for each in candidates)
    return run_concurrently(lambda: fit_probe(stack, view, recogniser), *described)[0]


def confirm_in_plate(stack: Stack, plate: Plate, palette: Palette, view: Closeup, recogniser: Recogniser) -> Mask:
    """The holes in which the plate may still hold someone. One look at it saves looking at each of many shots."""
    # Where no shot may be used the plate still has the subject, whom the models must not see there.
    void = stack.hole & (plate.source == 0)
    image = membrane(plate.layer.image.astype(np.float32), ~void, sweeps=1).round().astype(np.uint8)
    candidate = Candidate.of_plate(replace(plate.layer, image=image, valid=~void))
    if (probe := prepare(stack, view, [candidate], recogniser)) is None:
        return stack.hole
    signs = read_signs(stack, palette, candidate.layer, is_flat=False)
    likeness = look_for_subject(probe, stack, candidate, signs, recogniser)
    hinted = (likeness.subject > HINT) | (likeness.novelty > NOVEL)
    return union([each for each in regions(stack.hole) if each.values(hinted).any()], void.shape)


def examine(
    stack: Stack, candidate: Candidate, signs: Signs, probe: SubjectProbe | None, recogniser: Recogniser
) -> Sighting:
    nothing = np.zeros_like(stack.hole)
    if probe is None:
        crossers = sighting.sight_crossers(stack, candidate, signs)
        return Sighting(sighting.complete_outline(stack, candidate, signs, crossers * np.float32(1)), nothing, nothing)
    likeness = look_for_subject(probe, stack, candidate, signs, recogniser)
    subject, strangers = sighting.sight_subject(stack, signs, likeness), sighting.sight_strangers(signs, likeness)
    belief = np.maximum(likeness.subject * subject, likeness.stranger * strangers)
    unexplained = sighting.unexplained_things(stack, likeness, subject | strangers)
    if len(stack.shots) == 1:
        # A probe that learnt from someone's arm may miss their legs, and no other shot will show that.
        unexplained |= strangers & stack.hole & ~subject
    staying = sighting.may_stay(stack, signs, likeness, subject) if len(stack.shots) <= FEW_SHOTS else nothing
    belonging = nothing
    if (unexplained.any() or staying.any()) and recogniser.has(DETR):
        passing, belonging = sighting.sight_things(stack, candidate, signs, unexplained, staying, recogniser)
        belief *= sighting.apart_from(belonging, belief, likeness)
        belief[passing] = 1
    blockers = sighting.complete_outline(stack, candidate, signs, belief) & ~belonging
    if candidate.is_flat and len(stack.shots) <= FEW_SHOTS:
        settled = (signs.difference < VISIBLE) & candidate.layer.valid
        blockers |= trace_shadows(candidate.layer, blockers, stack.hole, settled) & ~belonging
    return Sighting(blockers, subject & blockers, belief > sighting.SURE)

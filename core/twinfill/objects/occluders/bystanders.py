"""The people who stand around the hole in the target, whom the single-photo fill must not clone."""

from dataclasses import replace

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.inputs import Guidance
from twinfill.networks.pretrained import DETR
from twinfill.objects.crops import box_through
from twinfill.objects.finding.things import detect
from twinfill.objects.kinds import LIVING, kind_of
from twinfill.objects.occluders.inspection import Inspection
from twinfill.objects.recognition import Recogniser

SIDE = 480
REACH = 0.8
"""In sizes of the hole. Farther finds more of those who could be copied, but sees each smaller."""
MAX_PAINTED = 0.5
"""Someone whose box is more painted than this is the subject, and the rest of that box is the nearest scenery."""
MAX_EXCLUDED = 0.4
"""Of the surroundings. In a denser crowd there is nothing else to fill with."""


def without_bystanders(
    target: Image, hole: Mask, guidance: Guidance, inspections: list[Inspection], recogniser: Recogniser
) -> Guidance:
    """With their boxes excluded. They are looked for only if every reference has something in the way."""
    if not all(each.is_blocked for each in inspections) or not recogniser.has(DETR):
        return guidance
    box, people = Box.around(hole), np.zeros_like(hole)
    around = box_through(np.eye(3), box.grown(round(REACH * box.area**0.5)), Box.of(hole))
    for each in detect(target, around, recogniser, SIDE):
        if kind_of(each.label) in LIVING and hole[each.box.slices].mean() < MAX_PAINTED:
            people[each.box.slices] = True
    exclude = people & ~hole if guidance.exclude is None else guidance.exclude | (people & ~hole)
    is_usable = people.any() and exclude[around.slices][~hole[around.slices]].mean() < MAX_EXCLUDED
    return replace(guidance, exclude=exclude) if is_usable else guidance

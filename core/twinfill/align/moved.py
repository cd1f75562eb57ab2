"""Finding what stands in the target but in none of the references."""

from collections.abc import Callable
from itertools import combinations

import cv2
import numpy as np

from twinfill.align.dense import optical_flow
from twinfill.align.link import Pairing
from twinfill.align.planes import fit_plane
from twinfill.align.stereo import CONTRAST, StereoPair, WorkingCopy
from twinfill.errors import InputError
from twinfill.frames import Frame, blurred, grey, pixel_grid, resized, sample, sample_mask
from twinfill.oddity import mismatch, outline
from twinfill.parallel import in_parallel
from twinfill.regions import Box, Image, Mask
from twinfill.window import Sight

PIXELS = 300_000
MOST_REFERENCES = 6
ODD = 0.2
"""A mismatch, as a part of the contrast, that is as likely something new as not."""
FLOW_PATCH = 24
"""Wide, so that the flow follows parallax but cannot mould the background into a person."""
STIFFNESS = 2.0
LEAST_MERIT = 25.0
MARGIN = 4


def find_moved(target: Image, pairings: list[Pairing], check: Callable[[], None]) -> Mask:
    """Where the target differs from every reference while two of them agree. Parallax leaves them at odds too."""
    sight = Sight.of(Frame.fitting(Box.of(target), PIXELS), target, np.zeros(target.shape[:2], bool))
    best = sorted(pairings, key=lambda pairing: -len(pairing.matches))[:MOST_REFERENCES]
    views = [view for view in in_parallel(lambda pairing: _view(sight, pairing), best) if view is not None]
    if len(views) < 2:
        raise InputError("finding what moved needs two references that match the target")
    check()
    differences = np.stack([np.where(usable, mismatch(own, seen, 1), np.inf) for own, seen, usable in views])
    agreed = np.zeros_like(sight.hole, np.float32)
    for (a, first), (b, second) in combinations(enumerate(views), 2):
        against = np.nan_to_num(np.minimum(differences[a], differences[b]), posinf=0) * first[2] * second[2]
        agreed = np.maximum(agreed, against - 2 * mismatch(first[1], second[1], 1))
    evidence = np.interp(np.minimum(agreed, 2 * differences.min(0)), (0, ODD, 3 * ODD), (-0.25, 0, 1))
    moved = np.zeros_like(sight.hole, np.uint8)
    for odd in outline(views[0][0], evidence, STIFFNESS):
        if odd.merit > LEAST_MERIT:
            cv2.fillPoly(moved, cv2.findContours(odd.region.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], 255)
    for operation, radius in ((cv2.MORPH_CLOSE, 2 * MARGIN), (cv2.MORPH_DILATE, MARGIN)):
        moved = cv2.morphologyEx(moved, operation, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2))
    return resized(moved, Box.of(target).size) > 127


def _view(sight: Sight, pairing: Pairing) -> tuple[Image, Image, Mask] | None:
    """The target and the reference aligned on it, both at unit contrast, and where the reference reaches."""
    matches = pairing.matches[pairing.static]
    plane = fit_plane(matches, matches.here, 8 * pairing.tolerance)
    if plane is None:
        return None
    copy = WorkingCopy.of(pairing.reference, sight.frame, plane)
    pair = StereoPair.of(sight, copy, plane, (sight.frame.box, Box.of(pairing.reference.image)))
    places = pixel_grid(sight.hole.shape) + optical_flow(grey(pair.target), grey(pair.reference), FLOW_PATCH)
    own, seen = (blurred(picture, 0.8) / CONTRAST for picture in (pair.target, sample(pair.reference, places)))
    usable = sample_mask(pair.usable, places)
    coarse = resized((own - seen) * usable[..., None], sight.frame.box.scaled_size(16 / max(sight.frame.box.size)))
    return own, seen + resized(cv2.medianBlur(coarse, 5), sight.frame.size), usable

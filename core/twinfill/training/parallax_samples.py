"""Samples for the completion network: the parallax of whole pairs, from which the loop cuts holes."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from twinfill.align.homographies import fit_homography
from twinfill.align.image_features import FeatureCache
from twinfill.align.matching import match_references
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.stereo.dense import match_densely
from twinfill.align.stereo.pair import StereoPair
from twinfill.align.stereo.upright import frontal_slope
from twinfill.align.window import TargetCrop
from twinfill.imaging.boxes import Box, Image
from twinfill.imaging.filters import gradients
from twinfill.imaging.frames import Frame
from twinfill.imaging.pixels import as_bytes, grey
from twinfill.imaging.sampling import sample
from twinfill.inputs import Reference
from twinfill.progress import NEVER_CANCELLED
from twinfill.training.phases import Sample
from twinfill.training.rendered import rendered_shots

PIXELS = 280_000
"""Gives a whole photo about the scale that a window gives it."""
MAX_PAIRS = 3
RENDERED_PAIRS = 4
"""For each real scene, whose photos give the textures. More teach shapes better, and real photos' faults less."""
MIN_MEASUREMENTS = 1500


def measure_pairs(photos: list[Image], random: np.random.Generator) -> Iterator[Sample]:
    pairs = [[photos[n] for n in pair] for pair in random.permutation(list(permutations(range(len(photos)), 2)))]
    for target, reference in pairs[:MAX_PAIRS]:
        yield from _measure(target, reference)
    for _ in range(RENDERED_PAIRS):
        target, reference = rendered_shots(photos, 2, random)
        yield from _measure(target, reference)


def _measure(target: Image, reference: Image) -> Iterator[Sample]:
    """Nothing, if the two do not match."""
    nothing = np.zeros(target.shape[:2], bool)
    [pair] = match_references(target, nothing, [Reference(reference)], FeatureCache(), NEVER_CANCELLED)
    matches = pair.matches[pair.inliers]
    homography = fit_homography(matches, matches.target_points, 8 * pair.tolerance)
    if homography is None:
        return
    crop = TargetCrop.of(Frame.fitting(Box.of(target), PIXELS), target, nothing)
    other = ReferenceCrop.of(pair.reference, crop.frame, homography)
    stereo = StereoPair.of(crop, other, homography, (Box.of(target), Box.of(reference)))
    dense = match_densely(stereo, stereo.in_window(matches), ~crop.hole)
    measured = dense.epipolar_matches
    if len(measured) >= MIN_MEASUREMENTS:
        yield {
            "reference": as_bytes(stereo.reference).transpose(2, 0, 1),
            "epipole": dense.epipolar.epipole.astype(np.float32),
            "frontal_slope": frontal_slope(stereo, dense.epipolar),
            "places": measured.reference_points,
            "parallax": dense.parallax,
            "quality": np.stack(dense.quality, 1, dtype=np.float32),
            "slope": np.stack([sample(part, measured.target_points) for part in gradients(grey(stereo.target))], 1),
        }

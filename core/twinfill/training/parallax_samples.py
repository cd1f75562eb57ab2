"""Samples for the completion network: the parallax of whole pairs, from which the loop cuts holes."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from twinfill.align.homographies import fit_homography
from twinfill.align.image_features import FeatureCache
from twinfill.align.matching import match_images
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.stereo.dense import match_densely
from twinfill.align.stereo.pair import StereoPair
from twinfill.align.window import TargetCrop
from twinfill.imaging.boxes import Box, Image
from twinfill.imaging.filters import gradients
from twinfill.imaging.frames import Frame
from twinfill.imaging.pixels import grey
from twinfill.imaging.sampling import sample
from twinfill.inputs import Reference
from twinfill.training.synthetic import layered_shots

PIXELS = 280_000
"""Gives a whole photo about the scale that a window gives it."""
MAX_PAIRS = 4
MIN_MEASUREMENTS = 1500


def measure_pairs(photos: list[Image], random: np.random.Generator) -> Iterator[dict[str, np.ndarray]]:
    pairs = random.permutation(list(permutations(range(len(photos)), 2)))[:MAX_PAIRS].tolist()
    pairs, photos = (
        [*pairs, (-4, -3), (-2, -1)],
        photos + layered_shots(photos, 2, random) + layered_shots(photos, 2, random),
    )
    features = FeatureCache().describe([(photo, None) for photo in photos])
    for first, second in pairs:
        target, reference = photos[first], photos[second]
        matches, inliers = match_images(features[first], features[second])
        matches = matches[inliers]
        homography = fit_homography(matches, matches.target_points, 8 * features[first].frame.step)
        if homography is None:
            continue
        crop = TargetCrop.of(Frame.fitting(Box.of(target), PIXELS), target, np.zeros(target.shape[:2], bool))
        other = ReferenceCrop.of(Reference(reference), crop.frame, homography)
        pair = StereoPair.of(crop, other, homography, (Box.of(target), Box.of(reference)))
        dense = match_densely(pair, pair.in_window(matches), ~crop.hole)
        measured = dense.epipolar_matches
        if len(measured) >= MIN_MEASUREMENTS:
            yield {
                "reference": pair.reference.transpose(2, 0, 1).astype(np.float16),
                "epipole": dense.epipolar.epipole.astype(np.float32),
                "places": measured.reference_points,
                "parallax": dense.parallax,
                "quality": np.stack(dense.quality, 1, dtype=np.float32),
                "slope": np.stack([sample(part, measured.target_points) for part in gradients(grey(pair.target))], 1),
            }

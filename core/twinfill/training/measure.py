"""Samples for the completion network: the parallax of whole pairs, from which the loop cuts holes."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from twinfill.align.dense import match_densely
from twinfill.align.matches import fit_epipolar
from twinfill.align.pairing import pair_up
from twinfill.align.planes import fit_plane
from twinfill.align.stereo import StereoPair, WorkingCopy
from twinfill.align.survey import Surveyor
from twinfill.imaging.boxes import Box, Image
from twinfill.imaging.filters import gradients
from twinfill.imaging.frames import Frame
from twinfill.imaging.pixels import grey
from twinfill.imaging.sampling import sample
from twinfill.inputs import Reference
from twinfill.training.synthetic import layered_shots
from twinfill.window import Sight

PIXELS = 280_000
"""Gives a whole photo about the scale that a window gives it."""
MOST_PAIRS = 4
FEWEST_MEASUREMENTS = 1500


def measure_pairs(photos: list[Image], random: np.random.Generator) -> Iterator[dict[str, np.ndarray]]:
    pairs = random.permutation(list(permutations(range(len(photos)), 2)))[:MOST_PAIRS].tolist()
    pairs, photos = [*pairs, (-2, -1)], photos + layered_shots(photos, 2, random)
    surveys = Surveyor().survey([(photo, None) for photo in photos])
    for first, second in pairs:
        target, reference, step = photos[first], photos[second], surveys[first].frame.step
        matches = pair_up(surveys[first], surveys[second], np.asarray([Box.of(target).size], np.float32) / 2)
        matches = matches[fit_epipolar(matches, step)[1]]
        plane = fit_plane(matches, matches.here, 8 * step)
        if plane is None:
            continue
        sight = Sight.of(Frame.fitting(Box.of(target), PIXELS), target, np.zeros(target.shape[:2], bool))
        copy = WorkingCopy.of(Reference(reference), sight.frame, plane)
        pair = StereoPair.of(sight, copy, plane, (Box.of(target), Box.of(reference)))
        dense = match_densely(pair, pair.in_window(matches), ~sight.hole)
        if len(dense.held) >= FEWEST_MEASUREMENTS:
            slope = np.stack([sample(part, dense.held.here) for part in gradients(grey(pair.target))], 1)
            yield {
                "reference": pair.reference.transpose(2, 0, 1).astype(np.float16),
                "epipole": dense.epipolar.epipole.astype(np.float32),
                "places": dense.held.there,
                "parallax": dense.parallax,
                "traits": dense.traits,
                "slope": slope,
            }

"""Samples for CST, SPF and MPF: a hole is cut in a photo, and its proposals are solved once and stored."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from twinfill.align.image_features import FeatureCache
from twinfill.align.matching import match_references
from twinfill.align.window import open_windows
from twinfill.fusion.evidence import gather_evidence
from twinfill.fusion.images import draw_proposals
from twinfill.fusion.residuals import ResidualMaps
from twinfill.imaging.boxes import Image
from twinfill.imaging.geometry import pixel_grid
from twinfill.imaging.pixels import as_bytes
from twinfill.inputs import NO_GUIDANCE, Reference
from twinfill.networks.device import Runtime
from twinfill.networks.fusion_inputs import REDUCTION
from twinfill.progress import NEVER_CANCELLED
from twinfill.proposals.proposing import ProposalSet, propose
from twinfill.training.holes import distance_outside, random_bars
from twinfill.training.synthetic import layered_shots, recoloured, with_passer_by

REAL_FILLS = 3
FILLS_WITH_SEVERAL = 5
LAYERED = 0.6
RECOLOURED = 0.25
PASSER_BY = {False: 0.08, True: 0.5}
"""The chance of one, by whether there are several references."""
MIN_SEEN = 0.6
MIN_HOLE = 2000


def solve_fills(photos: list[Image], random: np.random.Generator, weights: Path) -> Iterator[dict[str, np.ndarray]]:
    """`weights` holds the trained completion network, which shapes the proposals."""
    runtime, features = Runtime("cpu", weights), FeatureCache()
    for target, references in _shots(photos, random):
        size = np.array(target.shape[1::-1])
        centre = random.uniform(0.25, 0.75, 2) * size
        bars = random_bars(random, centre, random.uniform(0.4, 0.9) * size.min())
        hole = distance_outside(bars, pixel_grid(target.shape)) < 0
        if not hole.any():
            continue
        if random.random() < RECOLOURED:
            references[0] = recoloured(references[0], random)
        if random.random() < PASSER_BY[len(references) > 1]:
            beside = (centre / size + random.normal(0, 0.08, 2)) * references[0].shape[1::-1]
            references[0] = with_passer_by(references[0], target, beside, random)
        pairs = match_references(target, hole, list(map(Reference, references)), features, NEVER_CANCELLED)
        for window in open_windows(target, hole):
            proposals = propose(window, pairs, NO_GUIDANCE, runtime, NEVER_CANCELLED)
            if proposals.specs and (sample := _sample(proposals)):
                yield sample


def _shots(photos: list[Image], random: np.random.Generator) -> Iterator[tuple[Image, list[Image]]]:
    counts = [1] * REAL_FILLS
    if len(photos) > 2:
        counts += random.integers(2, len(photos), FILLS_WITH_SEVERAL).tolist()
    for count in counts:
        target, *references = (photos[index] for index in random.permutation(len(photos))[: count + 1])
        yield target, references
    if random.random() < LAYERED:
        target, *references = layered_shots(photos, int(random.integers(2, 4)), random)
        yield target, references


def _sample(proposals: ProposalSet) -> dict[str, np.ndarray] | None:
    """The case that the networks see, and its pictures at exactly `REDUCTION` times that size, to judge them by."""
    crop = proposals.window.close
    residuals = ResidualMaps.of(crop)
    images = draw_proposals(residuals, proposals.specs)
    seen = np.any([each.valid for each in images], axis=0)[crop.hole]
    if seen.size < MIN_HOLE or seen.mean() < MIN_SEEN:
        return None
    single, size = (
        proposals.single_photo.propose(NEVER_CANCELLED, quick=True).image,
        [REDUCTION * side for side in residuals.size],
    )

    def stacked(pictures: list[np.ndarray]) -> np.ndarray:
        exact = [cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST_EXACT) for picture in pictures]
        return np.stack([np.atleast_3d(picture) for picture in exact]).transpose(0, 3, 1, 2)

    inputs = gather_evidence(residuals, images, single).tensors()
    pictures = [*(each.image for each in images), single, crop.frame.image(proposals.window.target)]
    masks = [*(each.valid for each in images), crop.hole]
    return {
        **{name: maps.half().numpy() for name, maps in inputs.items()},
        "pictures": stacked([as_bytes(picture) for picture in pictures]),
        "masks": stacked([mask.view(np.uint8) for mask in masks]),
        "contrast": np.array([residuals.contrast], np.float32),
    }

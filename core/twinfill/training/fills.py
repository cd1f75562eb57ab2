"""Samples for CST, SPF and MPF: a hole is cut in a photo, and its proposals are solved once and stored."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from twinfill.engine import Engine
from twinfill.fusion.drafts import Judge, draft_proposals
from twinfill.fusion.evidence import build_case
from twinfill.fusion.fusing import Fusion
from twinfill.imaging.boxes import Image
from twinfill.imaging.geometry import pixel_grid
from twinfill.imaging.pixels import as_bytes
from twinfill.networks.case import REDUCTION
from twinfill.progress import Stages
from twinfill.training.holes import distance_outside, random_bars
from twinfill.training.synthetic import layered_shots, recoloured, with_passer_by

REAL_FILLS = 3
FILLS_WITH_SEVERAL = 5
LAYERED = 0.6
RECOLOURED = 0.25
PASSER_BY = {False: 0.08, True: 0.5}
"""The chance of one, by whether there are several references."""
LEAST_SEEN = 0.6
LEAST_HOLE = 2000


def solve_fills(photos: list[Image], random: np.random.Generator, weights: Path) -> Iterator[dict[str, np.ndarray]]:
    """`weights` holds the trained completion network, which shapes the proposals."""
    engine = Engine(device="cpu", weights=weights)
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
        for fusion in engine.align(target, hole, references, Stages())[0]:
            if fusion.recipes and (sample := _sample(fusion)):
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


def _sample(fusion: Fusion) -> dict[str, np.ndarray] | None:
    """The case that the networks see, and its pictures at exactly `REDUCTION` times that size, to judge them by."""
    sight = fusion.window.close
    judge = Judge(sight)
    drafts = draft_proposals(judge, fusion.recipes)
    seen = np.any([draft.valid for draft in drafts], axis=0)[sight.hole]
    if seen.size < LEAST_HOLE or seen.mean() < LEAST_SEEN:
        return None
    single, size = fusion.single.picture(quick=True), [REDUCTION * side for side in judge.size]

    def stacked(pictures: list[np.ndarray]) -> np.ndarray:
        exact = [cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST_EXACT) for picture in pictures]
        return np.stack([np.atleast_3d(picture) for picture in exact]).transpose(0, 3, 1, 2)

    case = build_case(judge, drafts, single).tensors()
    pictures = [*(draft.image for draft in drafts), single, sight.frame.image(fusion.window.target)]
    masks = [*(draft.valid for draft in drafts), sight.hole]
    return {
        **{name: maps.half().numpy() for name, maps in case.items()},
        "pictures": stacked([as_bytes(picture) for picture in pictures]),
        "masks": stacked([mask.view(np.uint8) for mask in masks]),
        "contrast": np.array([judge.contrast], np.float32),
    }

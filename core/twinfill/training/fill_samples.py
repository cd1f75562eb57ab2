"""Samples for CST, SPF and MPF: a hole is cut in a photo, and its proposals are solved once and stored."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch

from twinfill.align.image_features import FeatureCache
from twinfill.align.matching import match_references
from twinfill.align.window import open_windows
from twinfill.fusion.evidence import gather_evidence
from twinfill.fusion.images import draw_proposal
from twinfill.fusion.residuals import ResidualMaps
from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import dilate
from twinfill.imaging.geometry import pixel_grid
from twinfill.imaging.pixels import as_bytes
from twinfill.inputs import NO_GUIDANCE, Reference
from twinfill.networks.device import Runtime
from twinfill.networks.fusion_inputs import REDUCTION
from twinfill.progress import NEVER_CANCELLED
from twinfill.proposals.proposing import ProposalSet, propose
from twinfill.training.holes import distance_outside, random_hole
from twinfill.training.perceptual import PerceptualDistance
from twinfill.training.phases import Sample
from twinfill.training.rendered import rendered_shots
from twinfill.training.synthetic import distorted, recoloured, relit, with_passer_by, with_shadow

FILLS_WITH_ONE, FILLS_WITH_SEVERAL = 3, 1
RECOLOURED, RELIT, DISTORTED = 0.25, 0.15, 0.08
"""The chance that a reference has another exposure, other light and shade, or a warp that no geometry explains."""
PASSER_BY = {False: 0.1, True: 0.5}
"""The chance of one, by whether there are several references."""
SET_ASIDE = 0.6
"""The chance that the passer-by is marked, as the occluders that the engine finds are."""
BYSTANDER, SHADOW = 0.15, 0.1
"""The chance that the target has one at the rim, which the fill must not take its colour from."""
MIN_SEEN = 0.4
MIN_HOLE = 2000


def solve_fills(photos: list[Image], random: np.random.Generator, weights: Path, resnet: Path) -> Iterator[Sample]:
    """`weights` holds the trained completion network, which shapes the proposals."""
    runtime, features, perceive = Runtime("cpu", weights), FeatureCache(), PerceptualDistance(resnet)
    for target, first, *others in _draw_shots(photos, random):
        size = np.array(target.shape[1::-1])
        centre = random.uniform(0.3, 0.7, 2)
        shape = random_hole(random, centre * size, random.uniform(0.45, 1.0) * size.min())
        hole = distance_outside(shape, pixel_grid(target.shape)) < 0
        if not 0 < hole.mean() < 0.7:
            continue
        references = [_made_harder(first, target, centre, bool(others), random), *map(Reference, others)]
        target = _with_leftovers(target, hole, random)
        pairs = match_references(target, hole, references, features, NEVER_CANCELLED)
        for window in open_windows(target, hole):
            proposals = propose(window, pairs, NO_GUIDANCE, runtime, NEVER_CANCELLED)
            if proposals.specs and (sample := _store(proposals, perceive)):
                yield sample


def _draw_shots(photos: list[Image], random: np.random.Generator) -> Iterator[list[Image]]:
    """Each is a target and its references."""
    for count in [2] * FILLS_WITH_ONE + [3] * FILLS_WITH_SEVERAL * (len(photos) > 2):
        yield [photos[index] for index in random.permutation(len(photos))[:count]]
    yield rendered_shots(photos, 2 + (random.random() < 0.3), random)


def _made_harder(
    photo: Image, target: Image, centre: np.ndarray, among_several: bool, random: np.random.Generator
) -> Reference:
    for chance, change in ((RECOLOURED, recoloured), (RELIT, relit), (DISTORTED, distorted)):
        if random.random() < chance:
            photo = change(photo, random)
    if random.random() > PASSER_BY[among_several]:
        return Reference(photo)
    photo, cover = with_passer_by(photo, target, (centre + random.normal(0, 0.08, 2)) * photo.shape[1::-1], random)
    return Reference(photo, exclude=cover if random.random() < SET_ASIDE else None)


def _with_leftovers(target: Image, hole: Mask, random: np.random.Generator) -> Image:
    """Inside the hole it stays the truth."""
    if (chance := random.random()) > BYSTANDER + SHADOW:
        return target
    place = random.choice(np.argwhere(dilate(hole, 1) & ~hole)[:, ::-1])
    changed = (
        with_passer_by(target, target, place, random)[0] if chance < BYSTANDER else with_shadow(target, place, random)
    )
    return np.where(hole[..., None], target, changed)


def _store(proposals: ProposalSet, perceive: PerceptualDistance) -> Sample | None:
    """What the networks see, and its pictures at exactly `REDUCTION` times that size, to judge them by."""
    crop, maps = proposals.window.close, ResidualMaps.of(proposals.window)
    drawn = [draw_proposal(maps, spec) for spec in proposals.specs]
    seen = np.any([each.valid for each in drawn], axis=0)[crop.hole]
    if seen.size < MIN_HOLE or seen.mean() < MIN_SEEN:
        return None
    single, size = proposals.single_photo.image(NEVER_CANCELLED, quick=True), [REDUCTION * n for n in maps.size]

    def stacked(pictures: list[np.ndarray]) -> np.ndarray:
        exact = [cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST_EXACT) for picture in pictures]
        return np.stack([np.atleast_3d(picture) for picture in exact]).transpose(0, 3, 1, 2)

    truth = crop.frame.image(proposals.window.target)
    shown = [each.valid & crop.hole for each in drawn]
    pictures = stacked([*(as_bytes(each.image) for each in drawn), as_bytes(single), as_bytes(truth)])
    masks = stacked([mask.view(np.uint8) for mask in (*shown, crop.hole, crop.hole)])
    pasted = np.where(masks, pictures, pictures[-1])
    pictures[-2] = pasted[-2]
    return {
        **{name: array.astype(np.float16) for name, array in gather_evidence(maps, drawn, single).items()},
        "pictures": pictures,
        "shown": masks[:-2],
        "perceived": perceive(torch.from_numpy(pasted) / 255, maps.size[::-1]).half().numpy(),
        "levels": np.array([maps.mean, maps.contrast], np.float32),
    }

"""What the known pixels, and the other proposals, say about each proposal."""

from typing import NamedTuple

import cv2
import numpy as np
import torch

from twinfill.fusion.drafts import Draft, Judge
from twinfill.imaging.boxes import Image
from twinfill.imaging.filters import distance_to, gaussian_blur, gradient_magnitude, resize
from twinfill.imaging.geometry import area_scale, norm, transform_points
from twinfill.imaging.pixels import grey
from twinfill.imaging.threads import parallel_map
from twinfill.networks.case import Case
from twinfill.recipe import Kind, Warp

NOISE = 0.03
PRIOR = {Kind.PARALLAX: 1.5, Kind.SMOOTH: 1.0, Kind.PLANE: 0.0, Kind.PINS: 0.0, Kind.SWAP: 0.0}
CHOOSINESS = 4.0


class _Standing(NamedTuple):
    """Signs that something stands in one reference alone."""

    lead: Draft
    strays: np.ndarray
    """How far it is from the nearest other reference."""
    suspicion: np.ndarray
    """How wrong the thing that shows there is, where it crosses the rim."""
    witnessed: np.ndarray
    """Where any other reference sees the spot."""


def build_case(judge: Judge, drafts: list[Draft], single: Image) -> Case:
    """Everything that fusion weighs, and the solved confidence and score that the networks start from."""
    leads = {draft.recipe.source: draft for draft in reversed(drafts)}
    standings = {source: _standing(judge, lead, list(leads.values())) for source, lead in leads.items()}
    depth = np.log1p(judge.small(distance_to(~judge.sight.hole).clip(0, 1e3))) / 2
    described = parallel_map(lambda d: _describe(judge, d, standings[d.recipe.source], single, depth), drafts)
    pictures = np.stack([judge.small(image) for image in (*(draft.image for draft in drafts), single)])
    pictures = (pictures.transpose(0, 3, 1, 2) - judge.middle) / judge.contrast
    hole = judge.small(judge.sight.hole)[None, None]
    arrays = pictures[:-1], pictures[-1:], hole, *(np.stack(part) for part in zip(*described, strict=True))
    return Case(*(torch.from_numpy(np.ascontiguousarray(array, np.float32)) for array in arrays))


def _describe(judge: Judge, draft: Draft, standing: _Standing, single: Image, depth: np.ndarray) -> list[np.ndarray]:
    """One proposal's evidence, hints, certainty and score. The trained weights depend on the order and scales here."""
    sight, warp, kind = judge.sight, draft.recipe.warp, draft.recipe.kind
    lead, strays, suspicion, witnessed = standing
    known = draft.known * (1 - resize(draft.intruder.astype(np.float32), sight.frame.size))
    miss = judge.difference(draft.image, sight.image) * known
    steepness = gradient_magnitude(grey(draft.image)) / judge.contrast
    rim, rim_steepness = cv2.split(gaussian_blur(judge.continued(cv2.merge([miss, steepness]), known), 1.5) + NOISE)
    misfit = np.log(rim / (rim_steepness + 2 * NOISE))
    stretch = np.zeros_like(rim) if warp.stretch is None else np.log(judge.small(warp.stretch).clip(0.2, 10))
    way = _way_to(judge, warp, lead.recipe.warp)
    apart, intruder = np.log1p(norm(way)), gaussian_blur(draft.intruder.astype(np.float32), 0.7)
    zoom = np.log(np.abs(area_scale(warp.plane, sight.frame.points[:1, :1])).clip(0.05, 1)).item() / 2
    overall = np.log(miss.sum() / (known.sum() + 1) + NOISE)
    evidence = [
        judge.small(draft.valid),
        judge.small(miss) * 3,
        np.log(rim) / 2 + 1,
        misfit,
        stretch,
        judge.small(steepness) * 4,
        *(judge.small(judge.difference(draft.image, other)) * 3 for other in (lead.image, single)),
        apart,
        depth,
        (np.log(strays + NOISE) / 2 + 1) * witnessed,
        np.log(suspicion + NOISE) / 2 + 1,
        witnessed,
        intruder,
        *(np.full_like(rim, value) for value in (kind is Kind.PARALLAX, kind is Kind.SMOOTH, zoom, overall + 2)),
    ]
    tints = np.dstack([judge.continued(sight.image - draft.image, known), judge.small(draft.offset)]) / judge.contrast
    hints = np.dstack([np.arcsinh(way), 4 * judge.slip(draft.image, known), 4 * tints])
    doubt = 2 * np.maximum(misfit, 0) + 5 * np.maximum(suspicion - 0.5, 0) + 2 * np.maximum(stretch, 0) + 8 * intruder
    score = PRIOR[kind] + zoom - CHOOSINESS * np.log(rim + 0.5 * suspicion + strays) - 0.3 * apart
    return [np.stack(evidence), hints.transpose(2, 0, 1), 4.5 - doubt[None], score[None]]


def _way_to(judge: Judge, warp: Warp, other: Warp) -> np.ndarray:
    """(h, w, 2): how far, in working pixels, a warp would have to move to become the other."""
    frame = judge.sight.frame
    way = transform_points(np.linalg.inv(warp.plane), other.there) - warp.flow - frame.points
    return (judge.small(way) / frame.step).clip(-1e3, 1e3)


def _standing(judge: Judge, lead: Draft, leads: list[Draft]) -> _Standing:
    known, soft = lead.known, gaussian_blur(lead.image, 1.5)
    strays = np.full(judge.size[::-1], np.inf, np.float32)
    for other in leads:
        if other is not lead:
            difference = judge.small(judge.difference(soft, gaussian_blur(other.image, 1.5)))
            np.minimum(strays, difference, out=strays, where=(judge.small(other.valid) > 0.9) & ~other.intruder)
    witnessed = np.isfinite(strays)
    strays = gaussian_blur(np.where(witnessed, strays, np.float32(0)), 1.0)
    guide = cv2.merge([np.minimum(strays, 0.5) * 2] * 3) if leads[1:] else judge.small(lead.image) / judge.contrast
    smoother = cv2.ximgproc.createFastGlobalSmootherFilter(cv2.convertScaleAbs(guide - guide.min(), alpha=40), 300, 4)
    miss = judge.small(gaussian_blur(judge.difference(lead.image, judge.sight.image) * known, 1.0))
    suspicion = smoother.filter(miss) / (smoother.filter(judge.small(known)) + 1e-6)
    return _Standing(lead, strays * witnessed, suspicion.clip(0, 3), witnessed.astype(np.float32))

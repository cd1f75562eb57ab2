"""Weighing one window's proposals against each other, under the user's steering (TransFill, Section 3.4)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from twinfill.align.window import Window
from twinfill.fusion.assessment import Assessment
from twinfill.fusion.images import ProposalImage
from twinfill.fusion.merging import merge_coinciding
from twinfill.fusion.residuals import ResidualMaps
from twinfill.fusion.steering import allowed_where
from twinfill.fusion.weights import Blend, follow_edges, mix, normalised, settle
from twinfill.imaging.boxes import Image
from twinfill.imaging.membrane import membrane
from twinfill.inputs import SINGLE_PHOTO, Steering
from twinfill.networks.bundle import Networks, Prediction
from twinfill.networks.device import Runtime
from twinfill.networks.mpf import predict_weights
from twinfill.progress import CancelToken
from twinfill.proposals.single_photo import SinglePhotoFill
from twinfill.proposals.spec import Kind, ProposalSpec

WORTH_FULL_FILL = 0.02
"""The share of the hole from which the single-photo fill is made with care, which takes several times as long."""


@dataclass(frozen=True, eq=False)
class Fusion:
    """A window's fill, decided. Maps cover its close frame; the single-photo fill comes last in each."""

    assessment: Assessment
    specs: list[ProposalSpec]
    """As they are rendered."""
    single_photo: SinglePhotoFill
    blend: Blend

    @property
    def window(self) -> Window:
        return self.assessment.proposals.window

    @property
    def names(self) -> list[str]:
        return [*(spec.name for spec in self.specs), SINGLE_PHOTO]


def weigh(assessment: Assessment, steering: Steering, runtime: Runtime, token: CancelToken) -> Fusion:
    maps, proposals, prediction = assessment.maps, assessment.images, assessment.prediction
    specs, proposer, target = [each.spec for each in proposals], assessment.proposals.single_photo, maps.crop
    allowed = _allowed(assessment, steering)
    if prediction is None or not allowed[:-1].any():
        blend = Blend(allowed.astype(np.float32), np.zeros_like(target.image))
        return Fusion(assessment, specs, proposer.propose(token, quick=not allowed.any()), blend)
    images = [*(each.image for each in proposals), proposer.propose(token, quick=True).image]
    small = runtime.run(partial(_soft_weights, maps, prediction, allowed[:-1]))
    soft = follow_edges(small, images[int(small[:-1].sum((1, 2)).argmax())], maps.contrast)
    blend = settle(soft, allowed, images, maps.contrast)
    single = proposer.propose(token, quick=blend.weights[-1][target.hole].mean() < WORTH_FULL_FILL)
    tone = _total_tone(maps, blend, proposals, single.image)
    specs, weights = merge_coinciding(specs, blend.weights)
    return Fusion(assessment, specs, single, Blend(weights, tone))


def _allowed(assessment: Assessment, steering: Steering) -> np.ndarray:
    """(proposals, h, w). The best pinned or swapped proposal is used alone, wherever it is allowed."""
    proposals, target = assessment.images, assessment.maps.crop
    everywhere = np.ones(target.hole.shape, bool)
    names = [*(each.spec.name for each in proposals), SINGLE_PHOTO]
    valid = [*(each.valid for each in proposals), everywhere]
    advised = [*(everywhere if each.spec.kind.is_placed else ~each.obstructed for each in proposals), everywhere]
    allowed = allowed_where(names, valid, advised, steering, target.frame)
    kinds = [each.spec.kind for each in proposals]
    placed = [index for index, kind in enumerate(kinds) if kind.is_placed and allowed[index].any()]
    if not placed or assessment.prediction is None:
        return allowed
    scores = assessment.prediction.inputs.score.mean((1, 2, 3)).tolist()
    best = max(placed, key=lambda i: (kinds[i] is Kind.PINS, round(allowed[i][target.hole].mean(), 1), scores[i]))
    first = allowed & ~allowed[best]
    first[[index for index in placed if kinds[index] is Kind.SWAP]] = False
    first[best] = allowed[best]
    return first


def _soft_weights(
    maps: ResidualMaps, prediction: Prediction, allowed: np.ndarray, device: str, networks: Networks | None
) -> np.ndarray:
    """At the networks' size. A zeroed confidence goes through MPF, so that the rest take over as it has learnt."""
    kept = np.flatnonzero(allowed.any((1, 2))).tolist()
    inputs = prediction.inputs.select(kept).to(device)
    masks = inputs.hole.new_tensor(np.stack([maps.downsample(allowed[index]) for index in kept]))[:, None]
    confidence, packed = (part[kept].to(device) for part in (prediction.confidence, prediction.packed))
    weights = np.zeros((len(allowed) + 1, *masks.shape[2:]), np.float32)
    weights[[*kept, -1]] = (
        predict_weights(inputs, confidence * masks, packed, networks.mpf if networks else None)[:, 0].cpu().numpy()
    )
    return weights


def _total_tone(maps: ResidualMaps, blend: Blend, proposals: list[ProposalImage], single: Image) -> Image:
    """All that is added to the graded pixels: each proposal's tint, and what evens out the seams between them."""
    of_references, own, hole = blend.weights[:-1], blend.weights[-1], maps.crop.hole
    tone = blend.tone + mix(of_references, [each.tint for each in proposals])
    if own.any():
        # The single-photo fill must join what the references gave, as it already joins the rim.
        photographed = mix(normalised(of_references), [each.image for each in proposals]) + blend.tone
        step = maps.downsample((photographed - single) * hole[..., None])
        tone += (maps.upsample(membrane(step, maps.downsample((own < 0.5) | ~hole) > 0.99)) - blend.tone) * own[
            ..., None
        ]
    if any(each.spec.colour_strength < 1 for each in proposals):
        tone -= blend.tone * mix(of_references, [np.full_like(tone, 1 - p.spec.colour_strength) for p in proposals])
    return tone

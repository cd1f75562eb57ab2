"""Weighing one window's proposals against each other, under the user's steering (TransFill, Section 3.4)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from twinfill.align.window import Window
from twinfill.fusion.assessment import AssessedProposal, Assessment
from twinfill.fusion.images import ProposalImage
from twinfill.fusion.residuals import ResidualMaps
from twinfill.fusion.steering import allowed_where
from twinfill.fusion.tone import even_tone
from twinfill.fusion.weights import MAX_COST, Blend, cut_seams, enlargement, favour_one_photo, mix, normalise
from twinfill.imaging.boxes import Image
from twinfill.imaging.membrane import membrane
from twinfill.inputs import SINGLE_PHOTO, Steering
from twinfill.networks.bundle import Networks
from twinfill.networks.device import Runtime, upload
from twinfill.networks.mpf import BARRED, predict_log_weights
from twinfill.progress import CancelToken
from twinfill.proposals.single_photo import SinglePhotoFill
from twinfill.proposals.spec import Kind, ProposalSpec

INVENTION_COST = 3.0
"""Taken off the single-photo fill's log weight: people forgive a misplaced thing sooner than a missing one."""
PARALLAX_BONUS = 0.5
"""Added to its log weight. Where the networks hardly prefer another warp, the one that follows edges is safer."""
ENLARGING_COST = 20.0
"""After a step forward, a wrong depth blows up the distance and blurs it, yet still meets the rim."""
WORTH_FULL_FILL = 0.02
"""The share of the hole from which the single-photo fill is made with care, which takes several times as long."""


@dataclass(frozen=True, eq=False)
class Fusion:
    """A window's fill, decided. Maps cover its close frame; the single-photo fill comes last in each."""

    assessment: Assessment
    specs: list[ProposalSpec]
    """As they are rendered."""
    single_photo: SinglePhotoFill
    is_quick: bool
    """Whether that is the quick form of it."""
    has_remainder: bool
    """Whether the single-photo fill is to be made anew, for only what the references leave."""
    blend: Blend

    @property
    def window(self) -> Window:
        return self.assessment.proposals.window

    @property
    def names(self) -> list[str]:
        return [*(spec.name for spec in self.specs), SINGLE_PHOTO]


def weigh(assessment: Assessment, steering: Steering, runtime: Runtime, token: CancelToken) -> Fusion:
    maps, proposer = assessment.maps, assessment.proposals.single_photo
    specs, allowed = [each.spec for each in assessment.images], _allowed(assessment, steering)
    if not allowed[:-1].any():
        quick = not allowed.any()
        return Fusion(assessment, specs, proposer.fill(token, quick=quick), quick, False, Blend.plain(allowed))
    single = (maps.downsample(proposer.image(token, quick=True)) - maps.mean) / maps.contrast
    log_weights = runtime.run(partial(_log_weights, maps, assessment.assessed, single, allowed))
    log_weights[[spec.kind is Kind.PARALLAX for spec in specs] + [False]] += PARALLAX_BONUS
    log_weights[:-1] -= ENLARGING_COST * enlargement(specs)[:, None, None]
    if steering.solo is not None:  # The user asked to see that one, however poorly it fits.
        log_weights[-1] = np.minimum(log_weights[-1], log_weights[:-1].max(0) - MAX_COST)
    images = np.stack([*(each.small.transpose(1, 2, 0) for each in assessment.assessed), single]).copy()
    log_weights = favour_one_photo(maps, log_weights, images, assessment.images)
    weights, soft = cut_seams(maps, log_weights, allowed, images, specs), normalise(np.exp(log_weights))
    share, tone = weights[-1][maps.crop.filled].mean(), even_tone(maps, soft[:-1], weights[:-1], images[:-1])
    quick = share < 1 - WORTH_FULL_FILL
    fill, image = proposer.fill(token, quick=quick), proposer.image(token, quick=quick)
    # The quick fill of an inverted hole has only the kept thing to go on.
    has_remainder = quick and share > (WORTH_FULL_FILL if assessment.proposals.window.has_rim else 0)
    blend = _relight(maps, weights, tone, assessment.images, None if has_remainder else image)
    return Fusion(assessment, specs, fill, quick, has_remainder, blend)


def _allowed(assessment: Assessment, steering: Steering) -> np.ndarray:
    """(proposals, h, w). The best pinned proposal is used alone, wherever it is allowed."""
    proposals, target = assessment.images, assessment.maps.crop
    names = [*(each.spec.name for each in proposals), SINGLE_PHOTO]
    valid = [*(each.valid for each in proposals), np.ones(target.hole.shape, bool)]
    allowed = allowed_where(names, valid, steering, target.frame)
    pinned = [index for index, each in enumerate(proposals) if each.spec.kind is Kind.PINS and allowed[index].any()]
    if not pinned:
        return allowed
    scores = [each.logit.mean() for each in assessment.assessed]
    best = max(pinned, key=lambda index: (round(allowed[index][target.filled].mean(), 1), scores[index]))
    first = allowed & ~allowed[best]
    first[best] = allowed[best]
    return first


def _log_weights(
    maps: ResidualMaps,
    proposals: list[AssessedProposal],
    single: Image,
    allowed: np.ndarray,
    device: str,
    networks: Networks | None,
) -> np.ndarray:
    """MPF's, at the networks' size."""
    kept = np.flatnonzero(allowed[:-1].any((1, 2))).tolist()
    arrays = [
        np.stack([proposals[index].small for index in kept]),
        single.transpose(2, 0, 1)[None].clip(-8, 8),
        maps.downsample(maps.crop.filled)[None, None],
        np.stack([proposals[index].logit for index in kept]),
        np.stack([proposals[index].packed for index in kept]),
        np.stack([maps.downsample(allowed[index])[None] for index in kept]),
    ]
    found = predict_log_weights(networks.mpf if networks else None, *upload([each[None] for each in arrays], device))
    log_weights = np.full((len(allowed), *maps.size[::-1]), BARRED, np.float32)
    log_weights[[*kept, -1]] = found[0, :, 0].cpu().numpy()
    log_weights[-1] -= INVENTION_COST
    return log_weights


def _relight(
    maps: ResidualMaps, weights: np.ndarray, tone: Image, proposals: list[ProposalImage], single: Image | None
) -> Blend:
    """Each proposal's own gain and tint, `tone` across the references' seams, and the single-photo fill's join."""
    of_references, own, hole = weights[:-1], weights[-1], maps.crop.hole
    gain = mix(of_references, [each.gain for each in proposals]) + own[..., None]
    tone = tone * np.tensordot([each.spec.colour_strength for each in proposals], of_references, 1)[..., None]
    tint = mix(of_references, [each.tint for each in proposals])
    if single is not None and own.any():
        # The single-photo fill must join what the references gave, as it already joins the rim.
        photographed = mix(normalise(of_references), [each.image for each in proposals]) + tone
        step = maps.downsample((photographed - single) * hole[..., None])
        tint += maps.upsample(membrane(step, maps.downsample((own < 0.5) | ~hole) > 0.99)) * own[..., None]
    return Blend(weights, gain, (tint + tone).astype(np.float32))

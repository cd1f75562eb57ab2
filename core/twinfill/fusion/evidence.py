"""What the known pixels, and the other proposals, say about each proposal."""

from typing import NamedTuple

import cv2
import numpy as np
import torch

from twinfill.fusion.images import ProposalImage
from twinfill.fusion.residuals import ResidualMaps
from twinfill.imaging.boxes import Image
from twinfill.imaging.filters import distance_to, gaussian_blur, gradient_magnitude
from twinfill.imaging.geometry import area_scale, norm
from twinfill.imaging.pixels import grey
from twinfill.imaging.threads import parallel_map
from twinfill.networks.fusion_inputs import Evidence, FusionInputs
from twinfill.proposals.spec import Kind

NOISE = 0.03
"""An error, as a part of the contrast, below which no proposal is better than another."""
PRIOR = {Kind.PARALLAX: 1.5, Kind.SMOOTH: 1.0}
"""The head start, in the score's logarithm, of the kinds that are more often right than a homography."""
SELECTIVITY = 4.0
"""The power of the error by which proposals share. Higher follows the rim's evidence, and its noise, more closely."""


class _Consensus(NamedTuple):
    """What the proposals of one reference share; see `Evidence`."""

    lead: ProposalImage
    unlike_others: np.ndarray
    object_error: np.ndarray
    seen_by_others: np.ndarray


class _Description(NamedTuple):
    """One proposal's part of `FusionInputs`."""

    evidence: np.ndarray
    hints: np.ndarray
    certainty: np.ndarray
    score: np.ndarray


def gather_evidence(maps: ResidualMaps, proposals: list[ProposalImage], single: Image) -> FusionInputs:
    """Everything that fusion weighs, and the solved confidence and score that the networks start from."""
    leads = {proposal.spec.source: proposal for proposal in reversed(proposals)}
    consensus = {source: _consensus(maps, lead, list(leads.values())) for source, lead in leads.items()}
    depth = np.log1p(maps.downsample(distance_to(~maps.crop.hole).clip(0, 1e3))) / 2
    described = parallel_map(lambda each: _describe(maps, each, consensus[each.spec.source], single, depth), proposals)
    pictures = np.stack([maps.downsample(image) for image in (*(each.image for each in proposals), single)])
    pictures = (pictures.transpose(0, 3, 1, 2) - maps.mean) / maps.contrast
    hole = maps.downsample(maps.crop.hole)[None, None]
    arrays = pictures[:-1], pictures[-1:], hole, *(np.stack(part) for part in zip(*described, strict=True))
    return FusionInputs(*(torch.from_numpy(np.ascontiguousarray(array, np.float32)) for array in arrays))


def _describe(
    maps: ResidualMaps, proposal: ProposalImage, consensus: _Consensus, single: Image, depth: np.ndarray
) -> _Description:
    target, warp, kind = maps.crop, proposal.spec.warp, proposal.spec.kind
    lead, unlike_others, object_error, seen_by_others = consensus
    known = proposal.known * (1 - maps.upsample(proposal.intruder))
    error = maps.difference(proposal.image, target.image) * known
    steepness = gradient_magnitude(grey(proposal.image)) / maps.contrast
    at_rim = gaussian_blur(maps.extrapolate(cv2.merge([error, steepness]), known), 1.5) + NOISE
    rim_error, rim_steepness = cv2.split(at_rim)
    misfit = np.log(rim_error / (rim_steepness + 2 * NOISE))
    stretch = np.zeros_like(misfit) if warp.stretch is None else np.log(maps.downsample(warp.stretch).clip(0.2, 10))
    flow_to_lead = (maps.downsample(warp.flow_to(lead.spec.warp)) / target.frame.step).clip(-1e3, 1e3)
    distance, occluder = np.log1p(norm(flow_to_lead)), gaussian_blur(proposal.intruder.astype(np.float32), 0.7)
    zoom = np.log(np.abs(area_scale(warp.homography, target.frame.points[:1, :1])).clip(0.05, 1)).item() / 2
    channels = {
        Evidence.VALID: maps.downsample(proposal.valid),
        Evidence.ERROR: maps.downsample(error) * 3,
        Evidence.RIM_ERROR: np.log(rim_error) / 2 + 1,
        Evidence.MISFIT: misfit,
        Evidence.STRETCH: stretch,
        Evidence.STEEPNESS: maps.downsample(steepness) * 4,
        Evidence.UNLIKE_LEAD: maps.downsample(maps.difference(proposal.image, lead.image)) * 3,
        Evidence.UNLIKE_SINGLE: maps.downsample(maps.difference(proposal.image, single)) * 3,
        Evidence.DISTANCE_FROM_LEAD: distance,
        Evidence.DEPTH_IN_HOLE: depth,
        Evidence.UNLIKE_OTHERS: (np.log(unlike_others + NOISE) / 2 + 1) * seen_by_others,
        Evidence.OBJECT_ERROR: np.log(object_error + NOISE) / 2 + 1,
        Evidence.SEEN_BY_OTHERS: seen_by_others,
        Evidence.OCCLUDER: occluder,
        Evidence.IS_PARALLAX: kind is Kind.PARALLAX,
        Evidence.IS_SMOOTH: kind is Kind.SMOOTH,
        Evidence.ZOOM: zoom,
        Evidence.MEAN_ERROR: np.log(error.sum() / (known.sum() + 1) + NOISE) + 2,
    }
    evidence = np.stack([np.broadcast_to(channels[channel], depth.shape) for channel in Evidence], dtype=np.float32)
    tints = np.dstack([maps.extrapolate(target.image - proposal.image, known), maps.downsample(proposal.tint)])
    hints = np.dstack([np.arcsinh(flow_to_lead), 4 * maps.rim_flow(proposal.image, known), 4 * (tints / maps.contrast)])
    doubt = 2 * misfit.clip(0) + 5 * (object_error - 0.5).clip(0) + 2 * stretch.clip(0) + 8 * occluder
    total_error = rim_error + 0.5 * object_error + unlike_others
    score = PRIOR.get(kind, 0.0) + zoom - SELECTIVITY * np.log(total_error) - 0.3 * distance
    return _Description(evidence, hints.transpose(2, 0, 1), 4.5 - doubt[None], score[None])


def _consensus(maps: ResidualMaps, lead: ProposalImage, leads: list[ProposalImage]) -> _Consensus:
    soft, unlike = gaussian_blur(lead.image, 1.5), np.full(maps.size[::-1], np.inf, np.float32)
    for other in leads:
        if other is not lead:
            difference = maps.downsample(maps.difference(soft, gaussian_blur(other.image, 1.5)))
            np.minimum(unlike, difference, out=unlike, where=(maps.downsample(other.valid) > 0.9) & ~other.intruder)
    seen = np.isfinite(unlike)
    unlike = gaussian_blur(np.where(seen, unlike, np.float32(0)), 1.0)
    guide = cv2.merge([np.minimum(unlike, 0.5) * 2] * 3) if leads[1:] else maps.downsample(lead.image) / maps.contrast
    smoother = cv2.ximgproc.createFastGlobalSmootherFilter(cv2.convertScaleAbs(guide - guide.min(), alpha=40), 300, 4)
    error = maps.downsample(gaussian_blur(maps.difference(lead.image, maps.crop.image) * lead.known, 1.0))
    object_error = smoother.filter(error) / (smoother.filter(maps.downsample(lead.known)) + 1e-6)
    return _Consensus(lead, unlike * seen, object_error.clip(0, 3), seen.astype(np.float32))

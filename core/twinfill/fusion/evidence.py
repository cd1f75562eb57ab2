"""What the known pixels, and the other proposals, say about each proposal."""

from typing import NamedTuple

import cv2
import numpy as np

from twinfill.align.warp import Warp
from twinfill.fusion.images import ProposalImage
from twinfill.fusion.residuals import ResidualMaps
from twinfill.imaging.boxes import Image
from twinfill.imaging.filters import distance_to, gaussian_blur, gradient_magnitude
from twinfill.imaging.geometry import norm
from twinfill.imaging.pixels import grey
from twinfill.imaging.threads import parallel_map
from twinfill.networks.fusion_inputs import HINT_SCALE, Evidence
from twinfill.proposals.spec import Kind

NOISE = 0.03
"""An error, as a part of the contrast, below which no proposal is better than another."""
PRIOR = {Kind.PARALLAX: 1.5, Kind.SMOOTH: 1.0, Kind.FLOW: 1.0}
"""The head start, in the score, of the kinds that are more often right than a homography."""
OVER_SINGLE = 3.0
"""The score of a proposal whose error equals the contrast. Higher prefers a misplaced thing to an invented one."""
SELECTIVITY = 2.0
"""The power of the error by which proposals share. Higher follows the rim's evidence, and its noise, more closely."""


class _Consensus(NamedTuple):
    """What the proposals of one reference share; see `Evidence`."""

    lead: ProposalImage
    flow: Warp
    unlike_others: np.ndarray
    object_error: np.ndarray
    seen_by_others: np.ndarray


def gather_evidence(maps: ResidualMaps, proposals: list[ProposalImage], single: Image) -> dict[str, np.ndarray]:
    """The fields of `FusionInputs`, without the batch dimension."""
    leads = {proposal.spec.source: proposal for proposal in reversed(proposals)}
    consensus = {source: _consensus(maps, lead, proposals, list(leads.values())) for source, lead in leads.items()}
    depth = np.log1p(maps.downsample(distance_to(~maps.crop.hole).clip(0, 1e3))) / 2
    described = parallel_map(lambda each: _describe(maps, each, consensus[each.spec.source], single, depth), proposals)
    evidence, hints, score = (np.stack(part) for part in zip(*described, strict=True))
    pictures = np.stack([maps.downsample(image) for image in (*(each.image for each in proposals), single)])
    pictures = ((pictures.transpose(0, 3, 1, 2) - maps.mean) / maps.contrast).clip(-8, 8)
    hole = maps.downsample(maps.crop.filled)[None, None]
    return {
        "images": pictures[:-1],
        "single": pictures[-1:],
        "hole": hole,
        "evidence": evidence,
        "hints": hints,
        "score": score,
    }


def _describe(
    maps: ResidualMaps, proposal: ProposalImage, consensus: _Consensus, single: Image, depth: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One proposal's evidence, hints and score."""
    target, warp, kind, known = maps.crop, proposal.spec.warp, proposal.spec.kind, proposal.known
    lead, flow, unlike_others, object_error, seen_by_others = consensus
    error = maps.difference(proposal.image, target.image) * known
    steepness = gradient_magnitude(grey(proposal.image)) / maps.contrast
    at_rim = gaussian_blur(maps.extrapolate(cv2.merge([error, steepness]), known), 1.5) + NOISE
    rim_error, rim_steepness = cv2.split(at_rim)
    misfit = np.log(rim_error / (rim_steepness + 2 * NOISE))
    stretch = np.zeros_like(misfit) if warp.stretch is None else np.log(maps.downsample(warp.stretch).clip(0.2, 10))
    distortion = np.log1p(5 * maps.downsample(norm(gradient_magnitude(warp.flow))) / target.frame.step).clip(0, 4)
    to_lead, to_flow = (maps.downsample(warp.flow_to(each)) / target.frame.step for each in (lead.spec.warp, flow))
    from_lead, from_flow = (np.log1p(norm(each)).clip(0, 6) for each in (to_lead, to_flow))
    zoom = np.log(np.clip(warp.zoom, 0.2, 1))
    channels = {
        Evidence.VALID: maps.downsample(proposal.valid),
        Evidence.ERROR: maps.downsample(error) * 3,
        Evidence.RIM_ERROR: np.log(rim_error) / 2 + 1,
        Evidence.MISFIT: misfit,
        Evidence.OBJECT_ERROR: np.log(object_error + NOISE) / 2 + 1,
        Evidence.MEAN_ERROR: np.log(error.sum() / (known.sum() + 1) + NOISE) + 2,
        Evidence.STRETCH: stretch,
        Evidence.DISTORTION: distortion,
        Evidence.ZOOM: zoom,
        Evidence.STEEPNESS: maps.downsample(steepness) * 4,
        Evidence.UNLIKE_LEAD: maps.downsample(maps.difference(proposal.image, lead.image)) * 3,
        Evidence.UNLIKE_SINGLE: maps.downsample(maps.difference(proposal.image, single)) * 3,
        Evidence.UNLIKE_OTHERS: (np.log(unlike_others + NOISE) / 2 + 1) * seen_by_others,
        Evidence.SEEN_BY_OTHERS: seen_by_others,
        Evidence.DISTANCE_FROM_LEAD: from_lead,
        Evidence.DISTANCE_FROM_FLOW: from_flow,
        Evidence.DEPTH_IN_HOLE: depth,
        Evidence.IS_PARALLAX: kind is Kind.PARALLAX,
        Evidence.IS_SMOOTH: kind is Kind.SMOOTH,
        Evidence.IS_FLOW: kind is Kind.FLOW,
    }
    evidence = np.stack([np.broadcast_to(channels[channel], depth.shape) for channel in Evidence], dtype=np.float32)
    flows = [np.arcsinh(to_lead), np.arcsinh(to_flow), HINT_SCALE * maps.rim_flow(proposal.image, known)]
    tints = [maps.extrapolate(target.image - proposal.image, known), maps.downsample(proposal.image - proposal.graded)]
    hints = np.dstack([*flows, *(HINT_SCALE / maps.contrast * tint for tint in tints)]).transpose(2, 0, 1)
    total_error = rim_error + 0.5 * object_error + unlike_others
    doubt = SELECTIVITY * np.log(total_error) + 0.3 * from_lead + 0.5 * distortion + stretch.clip(0)
    score = OVER_SINGLE + PRIOR.get(kind, 0.0) + zoom - doubt
    return evidence.clip(-12, 12), np.nan_to_num(hints).clip(-12, 12), score[None]


def _consensus(
    maps: ResidualMaps, lead: ProposalImage, proposals: list[ProposalImage], leads: list[ProposalImage]
) -> _Consensus:
    own = (each.spec for each in proposals if each.spec.source is lead.spec.source)
    flow = next((spec for spec in own if spec.kind is Kind.FLOW), lead.spec).warp
    soft, unlike = gaussian_blur(lead.image, 1.5), np.full(maps.size[::-1], np.inf, np.float32)
    for other in leads:
        if other is not lead:
            difference = maps.downsample(maps.difference(soft, gaussian_blur(other.image, 1.5)))
            np.minimum(unlike, difference, out=unlike, where=maps.downsample(other.valid) > 0.9)
    seen = np.isfinite(unlike)
    unlike = gaussian_blur(np.where(seen, unlike, np.float32(0)), 1.0)
    guide = cv2.merge([np.minimum(unlike, 0.5) * 2] * 3) if leads[1:] else maps.downsample(lead.image) / maps.contrast
    smoother = cv2.ximgproc.createFastGlobalSmootherFilter(cv2.convertScaleAbs(guide - guide.min(), alpha=40), 300, 4)
    error = maps.downsample(gaussian_blur(maps.difference(lead.image, maps.crop.image) * lead.known, 1.0))
    object_error = smoother.filter(error) / (smoother.filter(maps.downsample(lead.known)) + 1e-6)
    return _Consensus(lead, flow, unlike * seen, object_error.clip(0, 3), seen.astype(np.float32))

"""Assessing each proposal on its own: CST's correction, and SPF's confidence (TransFill, Sections 3.2 and 3.3)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from twinfill.fusion.evidence import gather_evidence
from twinfill.fusion.images import ProposalImage, draw_proposals
from twinfill.fusion.residuals import ResidualMaps
from twinfill.imaging.boxes import Box, Image
from twinfill.imaging.geometry import pixel_grid
from twinfill.imaging.sampling import sample
from twinfill.imaging.threads import parallel_map
from twinfill.inputs import Nudge
from twinfill.networks.bundle import Prediction, predict
from twinfill.networks.device import Runtime
from twinfill.progress import CancelToken
from twinfill.proposals.proposing import ProposalSet
from twinfill.proposals.spec import ProposalSpec


@dataclass(frozen=True, eq=False)
class Assessment:
    """A window's proposals, ready to be weighed under any steering. Maps cover its close frame."""

    proposals: ProposalSet
    nudges: Mapping[str, Nudge]
    maps: ResidualMaps
    images: list[ProposalImage]
    confidence: list[np.ndarray]
    prediction: Prediction | None
    """None if no reference has a proposal."""


def assess(proposals: ProposalSet, nudges: Mapping[str, Nudge], runtime: Runtime, token: CancelToken) -> Assessment:
    window = proposals.window
    maps = ResidualMaps.of(window.close)
    if not proposals.specs:
        return Assessment(proposals, nudges, maps, [], [], None)
    images = draw_proposals(maps, [_nudge(spec, nudges.get(spec.name), window.box) for spec in proposals.specs])
    inputs = gather_evidence(maps, images, proposals.single_photo.propose(token, quick=True).image)
    prediction = runtime.run(lambda device, networks: predict(inputs.to(device), networks).to("cpu"))
    if (residual := prediction.residual) is not None:
        flows, tints = (part.permute(0, 2, 3, 1).numpy() for part in (residual.flow, residual.tint))
        images = parallel_map(lambda parts: _apply_residual(maps, *parts), zip(images, flows, tints, strict=True))
    confidence = [
        maps.upsample(small) * (image.valid & ~image.obstructed)
        for small, image in zip(prediction.confidence[:, 0].numpy(), images, strict=True)
    ]
    return Assessment(proposals, nudges, maps, images, confidence, prediction)


def _nudge(spec: ProposalSpec, nudge: Nudge | None, box: Box) -> ProposalSpec:
    if nudge is None:
        return spec
    middle = (box.left + box.right - 1) / 2, (box.top + box.bottom - 1) / 2
    return replace(spec, warp=spec.warp.nudged(nudge, middle), colour_strength=nudge.colour)


def _apply_residual(maps: ResidualMaps, proposal: ProposalImage, flow: np.ndarray, tint: Image) -> ProposalImage:
    spec, frame = proposal.spec, maps.crop.frame
    if spec.kind.is_placed:
        return proposal
    shift = maps.upsample(flow) * np.asarray(frame.size, np.float32) / 2
    places = pixel_grid(frame.shape) + shift
    tint = maps.upsample(tint * (maps.contrast * spec.colour_strength))
    flow = shift * np.asarray(np.diag(frame.to_photo)[:2], np.float32) + sample(spec.warp.flow, places)
    return replace(
        proposal,
        spec=replace(spec, warp=replace(spec.warp, flow=flow)),
        image=sample(proposal.image, places, cv2.INTER_CUBIC) + tint,
        tint=proposal.tint + tint,
        valid=proposal.valid & (sample(proposal.valid.view(np.uint8), places, cv2.INTER_NEAREST) > 0),
    )

"""Assessing each proposal on its own: CST's correction, and SPF's confidence (TransFill, Sections 3.2 and 3.3)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from scipy.special import expit

from twinfill.fusion.evidence import gather_evidence
from twinfill.fusion.images import ProposalImage, draw_proposal, validity
from twinfill.fusion.residuals import ResidualMaps
from twinfill.imaging.boxes import Box
from twinfill.imaging.geometry import pixel_grid
from twinfill.imaging.regression import cauchy
from twinfill.imaging.sampling import sample
from twinfill.imaging.threads import parallel_map, run_concurrently
from twinfill.inputs import Nudge
from twinfill.networks.bundle import Networks, predict
from twinfill.networks.device import Runtime, download, upload
from twinfill.networks.fusion_inputs import FusionInputs
from twinfill.progress import CancelToken
from twinfill.proposals.proposing import ProposalSet
from twinfill.proposals.spec import Kind, ProposalSpec

EXACT = 0.03
"""An error at the rim, as a part of the contrast. Higher spares more good proposals CST's tint, and mends fewer."""


@dataclass(frozen=True, eq=False)
class AssessedProposal:
    """Maps are (channels, h, w), at the networks' size."""

    picture: ProposalImage
    small: np.ndarray
    """The picture as the networks see it."""
    logit: np.ndarray
    """Of the confidence."""
    packed: np.ndarray


@dataclass(frozen=True, eq=False)
class Assessment:
    """A window's proposals, ready to be weighed under any steering."""

    proposals: ProposalSet
    nudges: Mapping[str, Nudge]
    maps: ResidualMaps
    assessed: list[AssessedProposal]

    @property
    def images(self) -> list[ProposalImage]:
        return [each.picture for each in self.assessed]

    def confidence(self, index: int) -> np.ndarray:
        """Over the window's close frame."""
        proposal = self.assessed[index]
        return self.maps.upsample(expit(proposal.logit[0])) * proposal.picture.valid


def assess(proposals: ProposalSet, nudges: Mapping[str, Nudge], runtime: Runtime, token: CancelToken) -> Assessment:
    window = proposals.window
    maps = ResidualMaps.of(window)
    if not proposals.specs:
        return Assessment(proposals, nudges, maps, [])
    specs = [_nudge(spec, nudges.get(spec.name), window.box) for spec in proposals.specs]
    single, images = run_concurrently(
        lambda: proposals.single_photo.image(token, quick=True),
        lambda: parallel_map(partial(draw_proposal, maps), specs),
    )
    inputs = gather_evidence(maps, images, single)
    flows, gains, tints, *rest = runtime.run(partial(_run_networks, inputs))
    # CST would undo a nudge.
    flows = flows * np.array([spec.name not in nudges for spec in specs])[:, None, None, None]
    images = parallel_map(lambda parts: _apply_residual(maps, *parts), zip(images, flows, gains, tints, strict=True))
    return Assessment(proposals, nudges, maps, [AssessedProposal(*parts) for parts in zip(images, *rest, strict=True)])


def _nudge(spec: ProposalSpec, nudge: Nudge | None, box: Box) -> ProposalSpec:
    if nudge is None:
        return spec
    middle = (box.left + box.right - 1) / 2, (box.top + box.bottom - 1) / 2
    return replace(spec, warp=spec.warp.nudged(nudge, middle), colour_strength=nudge.colour)


def _run_networks(arrays: dict[str, np.ndarray], device: str, networks: Networks | None) -> list[np.ndarray]:
    tensors = upload([array[None] for array in arrays.values()], device)
    found = predict(FusionInputs(**dict(zip(arrays, tensors, strict=True))), networks)
    outputs = found.residual.flow, found.residual.gain, found.residual.tint, found.images, found.logit, found.packed
    return download([output[0] for output in outputs])


def _apply_residual(maps: ResidualMaps, proposal: ProposalImage, *residual: np.ndarray) -> ProposalImage:
    spec, frame, strength = proposal.spec, maps.crop.frame, proposal.spec.colour_strength
    if spec.kind is Kind.PINS:
        return proposal
    flow, gain, tint = (part.transpose(1, 2, 0) for part in residual)
    shift = maps.upsample(flow * np.asarray(frame.size, np.float32) / 2)
    places = pixel_grid(frame.shape) + shift
    flow = shift * np.asarray(np.diag(frame.to_photo)[:2], np.float32) + sample(spec.warp.flow, places)
    spec = replace(spec, warp=replace(spec.warp, flow=flow))
    strength *= _unexplained(maps, proposal)
    # The networks' colours are about the mean and at unit contrast.
    tint = maps.upsample(strength * (tint * maps.contrast + (1 - gain) * maps.mean))
    gain = maps.upsample(1 + strength * (gain - 1))
    graded = sample(proposal.graded, places, cv2.INTER_CUBIC)
    gain, tint = proposal.gain * gain, proposal.tint * gain + tint
    return ProposalImage(spec, graded, gain, tint, graded * gain + tint, validity(spec), proposal.known)


def _unexplained(maps: ResidualMaps, proposal: ProposalImage) -> float:
    """From 0 to 1. A proposal that meets a good part of the rim exactly has the right colours, whoever stands there."""
    errors = maps.difference(proposal.image, maps.crop.image)[proposal.known > 0.5]
    return 1 - float(cauchy((np.percentile(errors, 25) / EXACT) ** 2)) if errors.size else 1.0

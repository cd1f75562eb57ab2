"""From soft preferences to the rendered weights, with or without the networks.

An average of proposals that disagree is a ghost. So one graph cut gives each pixel to one proposal, with the seams
where the choice does not show (Agarwala et al., 2004), and only broad light and colour are shared across them.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.fusion.images import ProposalImage
from twinfill.fusion.residuals import ResidualMaps
from twinfill.imaging.boxes import Image
from twinfill.imaging.expansion import FORBIDDEN, LabelEnergy, grid_edges
from twinfill.imaging.filters import dilate, gaussian_blur
from twinfill.imaging.pixels import grey
from twinfill.networks.mpf import BARRED
from twinfill.proposals.spec import ProposalSpec

MAX_COST = 8.0
COLOUR_SEAM = 9.0
"""What a seam pays for a difference of one contrast. Higher keeps things whole, and meets the rim less closely."""
POSITION_SEAM = 2.0
"""The same for a jump within one reference, which would repeat or drop what lies between."""
SOURCE_SEAM = 0.5
"""The same for a change of photo, whose grain and focus differ."""
DISSENT = 600.0
"""The log weight that a photo loses, by the square of its disagreement with the best. Higher mixes photos less."""
UNREFINED = 6.0
"""The log weight that a photo loses for having one proposal, beside photos that were matched densely."""
USUAL_ZOOM = 0.13
"""How far the zooms of one photo's sound proposals differ, as a logarithm."""
SHAPE_SIZE = 6.0
FEATHER = 1.0
NEGLIGIBLE = 0.04


@dataclass(frozen=True, eq=False)
class Blend:
    """The fill is the weighted sum of the proposals, times `gain`, plus `tone`. Those two carry no detail."""

    weights: np.ndarray
    """(proposals, h, w), exactly zero where one is not allowed. They sum to one wherever any is."""
    gain: Image
    tone: Image

    @classmethod
    def plain(cls, weights: np.ndarray) -> "Blend":
        nothing = np.zeros((*weights.shape[1:], 3), np.float32)
        return cls(weights.astype(np.float32), nothing + 1, nothing)


def enlargement(specs: list[ProposalSpec]) -> np.ndarray:
    """By how much each enlarges its photo beyond what that photo's other proposals do, as a logarithm."""
    zooms = np.log([spec.warp.zoom + 1e-6 for spec in specs])
    usual = [np.median(zooms[[other.source is spec.source for other in specs]]) for spec in specs]
    return (usual - zooms - USUAL_ZOOM).clip(0, 1)


def favour_one_photo(
    maps: ResidualMaps, log_weights: np.ndarray, images: np.ndarray, proposals: list[ProposalImage]
) -> np.ndarray:
    """Where references see the hole's contents differently, the best is kept to wherever it reaches.

    Seams cannot see to that: one that runs through both photos' background leaves out half of a thing.
    """
    sources = [each.spec.source for each in proposals]
    photos = {source: [n for n, other in enumerate(sources) if other is source] for source in sources}
    if len(photos) < 2:
        return log_weights
    hole, favoured = maps.downsample(maps.crop.filled), log_weights.copy()
    most = max(map(len, photos.values()))
    for own in photos.values():
        # Where most of a photo's warps miss it, the one that lands is probably wrong.
        favoured[own] -= MAX_COST * (1 - maps.downsample(np.mean([proposals[n].valid for n in own], 0)))
        # A bare homography has no other warp to disagree with, which the networks take for proof that it is right.
        favoured[own] -= UNREFINED * (len(own) < min(most, 2))
    favoured[-1] -= (log_weights[:-1].max(0) - favoured[:-1].max(0)).clip(0)
    standing = {photo: favoured[own].max(0) for photo, own in photos.items()}
    best = max(photos, key=lambda photo: (standing[photo].clip(-MAX_COST) * hole).sum())
    reached = standing[best] > np.maximum(BARRED / 2, favoured[-1])
    for photo, own in photos.items():
        both, difference = hole * reached * (standing[photo] > BARRED / 2), images[own[0]] - images[photos[best][0]]
        shapes = grey(cv2.absdiff(difference, gaussian_blur(difference, SHAPE_SIZE)))
        dissent = (shapes * both).sum() / (both.sum() + 1e-6) / 2
        favoured[own] -= reached * min(DISSENT * dissent**2, BARRED / -2)
    return favoured


def cut_seams(
    maps: ResidualMaps, log_weights: np.ndarray, allowed: np.ndarray, images: np.ndarray, specs: list[ProposalSpec]
) -> np.ndarray:
    """The weights. `log_weights` and `images` are at the networks' size, with the single-photo fill last."""
    share = np.stack([maps.downsample(mask) for mask in allowed])
    usable = share >= np.maximum(share.max(0), 1e-6) * 0.999
    cost = np.minimum(log_weights.max(0, where=usable, initial=-1e3) - log_weights, MAX_COST)
    nodes = dilate(maps.downsample(maps.crop.filled) > 0, 1) & usable.any(0)
    cost = np.where(usable, cost, FORBIDDEN).astype(np.float32)
    labels = cost.argmin(0)
    # A proposal that is nowhere nearly the best cannot pay for its seams.
    rivals = np.flatnonzero((cost[:, nodes] < 1.5).any(1))
    if len(rivals) > 1:
        values = _seam_values(maps, images, specs, rivals)[:, nodes]
        labels[nodes] = rivals[LabelEnergy(cost[rivals][:, nodes], values, grid_edges(nodes)).minimised()]
    weights = np.zeros(allowed.shape, np.float32)
    for label in np.unique(labels):
        weights[label] = gaussian_blur(maps.upsample(labels == label), FEATHER)
    # Where the chosen one is not allowed after all, at this finer size, the next best stands in.
    if (bare := (weights * allowed).sum(0) < 1e-3).any():
        second = np.stack([maps.upsample(each) for each in log_weights]) - 1e3 * ~allowed
        weights += bare * (second == second.max(0))
    weights = normalise(weights * allowed)
    return normalise(np.maximum(weights - NEGLIGIBLE * weights.max(0), 0))


def _seam_values(maps: ResidualMaps, images: np.ndarray, specs: list[ProposalSpec], rivals: np.ndarray) -> np.ndarray:
    """(rivals, h, w, channels): a seam costs the difference of these between its two sides."""
    sources = [spec.source for spec in specs] + [None]
    photos = list(dict.fromkeys(sources[index] for index in rivals))
    values = np.zeros((len(rivals), *images.shape[1:3], 5 + len(photos)), np.float32)
    for value, index in zip(values, rivals, strict=True):
        value[..., :3] = images[index] * (COLOUR_SEAM / 3)
        value[..., 5 + photos.index(sources[index])] = SOURCE_SEAM / 2
        if index < len(specs):
            lead = specs[sources.index(sources[index])].warp
            jump = maps.downsample(lead.flow_to(specs[index].warp)) / maps.crop.frame.step
            value[..., 3:5] = POSITION_SEAM * np.arcsinh(jump / 2)
    return values


def mix(weights: np.ndarray, images: list[Image]) -> Image:
    total = np.zeros_like(images[0], order="C")
    for weight, image in zip(weights, images, strict=True):
        if weight.any():
            cv2.accumulateProduct(cv2.merge([weight] * 3), image, total)
    return total


def normalise(weights: np.ndarray) -> np.ndarray:
    return (weights / np.maximum(weights.sum(0), 1e-30)).astype(np.float32, copy=False)

"""The last step of fusion, the same with and without the networks: from soft preferences to rendered weights."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.imaging.boxes import Image
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.pixels import as_bytes, grey

AGREEMENT = 1.0
"""Proposals blend while their details differ by less than this part of those details."""
DETAIL_RADIUS = 2.0
SEAM_REACH = 5.0
TONE_RADIUS = 1.1
GHOST_REACH = 4.0
GHOST = {False: 0.3, True: 0.08}
"""The strength of shapes at which a proposal's tone counts half, by whether it is the invented one."""
NEGLIGIBLE = 0.06


@dataclass(frozen=True, eq=False)
class Blend:
    weights: np.ndarray
    """(proposals, h, w), exactly zero where one is not allowed. They sum to one wherever any is."""
    tone: Image
    """Added to the weighted sum. It carries no detail, only what evens out the seams."""


def settle(soft: np.ndarray, allowed: np.ndarray, images: list[Image], contrast: float) -> Blend:
    """Blend where proposals agree. Elsewhere choose one, since a blend would ghost, with the seam where they agree."""
    soft = normalised((soft + 1e-6) * allowed)
    active = [index for index, weight in enumerate(soft) if weight.max() > NEGLIGIBLE / 2]
    if len(active) < 2:
        return Blend(_pruned(soft), np.zeros_like(images[0]))
    details = np.stack([_detail(images[index]) for index in active]) / contrast
    shares = soft[active]
    dispute = (shares * np.square(details - (shares * details).sum(0))).sum(0)
    stake = np.sqrt(gaussian_blur(dispute, DETAIL_RADIUS)) + 0.003
    # Votes count most where the choice shows, which leaves the seams to fall where it does not.
    votes = np.stack([gaussian_blur(share * stake, SEAM_REACH) for share in shares])
    if active[-1] == len(soft) - 1:
        # The references' votes are split among near-equal proposals, so the single-photo fill must beat their sum.
        votes[-1] = np.where(votes[-1] > votes[:-1].sum(0), votes[-1], 1e-12)
    leader = (votes * allowed[active]).argmax(0)
    leading = np.take_along_axis(details, leader[None], 0)[0]
    energy = gaussian_blur(np.square(leading), DETAIL_RADIUS) + 0.02**2
    weights = np.zeros_like(soft)
    for place, index in enumerate(active):
        apart = gaussian_blur(np.square(details[place] - leading), DETAIL_RADIUS)
        weights[index] = (shares[place] + 0.05 * (leader == place)) * np.exp(-apart / (energy * AGREEMENT**2))
    weights = normalised(weights + 1e-6 * soft)
    weights = _pruned(normalised(np.stack([gaussian_blur(weight, 0.8) for weight in weights]) * allowed))
    return Blend(weights, _tone(soft, weights, images, contrast))


def _tone(soft: np.ndarray, weights: np.ndarray, images: list[Image], contrast: float) -> Image:
    """The lightness and colour that a soft blend would have had, but for what would show as a ghost."""
    chosen, tone = mix(weights, images), np.zeros_like(images[0])
    for index in np.flatnonzero(soft.max((1, 2)) > NEGLIGIBLE / 2).tolist():
        pull = gaussian_blur(images[index] - chosen, TONE_RADIUS)
        # A tint is even over its neighbourhood, while a ghost has shapes of its own.
        shapes = gaussian_blur(grey(cv2.absdiff(pull, gaussian_blur(pull, GHOST_REACH))), GHOST_REACH) / contrast
        tone += pull * (soft[index] / (1 + (shapes / GHOST[index == len(soft) - 1]) ** 2))[..., None]
    return tone


def follow_edges(weights: np.ndarray, guide: Image, contrast: float) -> np.ndarray:
    """Enlarge small weight maps to the guide's size, so that their borders lie along its edges."""
    size = guide.shape[1::-1]
    snap = cv2.ximgproc.createGuidedFilter(as_bytes(grey(guide) * (0.25 / contrast)), 2, 400)
    return np.stack([np.maximum(snap.filter(cv2.resize(weight, size)), 0) for weight in weights])


def mix(weights: np.ndarray, images: list[Image]) -> Image:
    total = np.zeros_like(images[0])
    for weight, image in zip(weights, images, strict=True):
        if weight.any():
            cv2.accumulateProduct(cv2.merge([weight] * 3), image, total)
    return total


def normalised(weights: np.ndarray) -> np.ndarray:
    return (weights / np.maximum(weights.sum(0), 1e-30)).astype(np.float32, copy=False)


def _pruned(weights: np.ndarray) -> np.ndarray:
    """Each proposal that has any weight must be rendered, so the slightest are dropped."""
    return normalised(np.maximum(weights - NEGLIGIBLE * weights.max(0), 0))


def _detail(image: Image) -> np.ndarray:
    lightness = grey(image)
    return lightness - gaussian_blur(lightness, DETAIL_RADIUS)

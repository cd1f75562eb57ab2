"""Laying a donor over a site with a shift, a turn and a zoom."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from twinfill.imaging.filters import dilate, distance_to, gaussian_blur
from twinfill.imaging.geometry import Homography
from twinfill.imaging.sampling import sample
from twinfill.proposals.swap.exposure import match_exposure
from twinfill.proposals.swap.site import Donor, Site, busts_of

POINTS, TRIES, KEPT = 700, 110, 10
ROUNDS = ((0.12, 5), (0.05, 4), (0.025, 6))
"""The blur of the pictures in radii, and how many times the search narrows at it."""
SPREAD = np.array([0.3, 0.3, 0.1, 0.04])
"""Of the first search: right and down in radii, the turn in radians, and the logarithm of the zoom."""
RESTRAINT = np.array([0.02, 0.02, 1.5, 8.0])
"""What the square of each costs. A turn or a zoom that suits a collar can leave the head askew or too large."""
MISMATCH = 0.1
"""A difference of colour beyond this counts little more, so that what moved does not pull."""
NECK_REACH = 0.7
"""In radii from what is replaced. Farther steadies the fit on the shoulders; nearer closes the collar."""
SILHOUETTE = 0.25
"""The difference of colour that it is worth to be on the person in one shot and off them in the other."""
OVERFLOW = 2.0
"""What it costs if all of the new head lies where nothing may change."""


@dataclass(frozen=True, eq=False)
class Fit:
    donor: Donor
    cost: float


def align(site: Site, donor: Donor, spread: float = 1.0) -> Fit:
    """Search around the donor's own homography, by the cross-entropy method, for where it best meets what is kept."""
    random = np.random.default_rng(0)
    donor = match_exposure(site, donor, aligned=False)
    weights = _importance(site)
    points = _draw(weights, POINTS, random)
    pivot = points.mean(0)
    own, other, usable = _features(site, donor)
    overflow = _overflow(site, donor, pivot, random)
    # A person may well be partly behind another. A patch must not escape a mismatch by leaving the picture.
    unseen = 0.5 if site.bust else 1.0
    best, mean, covariance = np.zeros(4), np.zeros(4), np.diag((SPREAD * spread) ** 2)
    for blur, rounds in ROUNDS:
        wanted = sample(gaussian_blur(own, blur * site.radius), points)
        offered = gaussian_blur(other, blur * site.radius)
        for _ in range(rounds):
            moves = np.vstack([best, mean, random.multivariate_normal(mean, covariance, TRIES)])
            places = _moved(points, moves, pivot, site.radius)
            difference = sample(offered, places) - wanted
            squares = cv2.transform(difference * difference, np.full((1, 4), 1 / 3, np.float32))
            misfit = np.where(sample(usable, places) > 0.5, squares / (squares + MISMATCH**2), unseen)
            costs = misfit.mean(1) + moves**2 @ RESTRAINT / spread**2 + overflow(moves)
            kept = moves[np.argsort(costs)[:KEPT]]
            # Measured from the old mean, the spread stays long in the direction of travel.
            covariance = 0.15 * covariance + 0.85 * (kept - mean).T @ (kept - mean) / KEPT
            best, mean = kept[0], kept.mean(0)
    move = site.frame.to_photo @ _matrix(best, pivot, site.radius) @ site.frame.from_photo
    return Fit(match_exposure(site, replace(donor, homography=donor.homography @ move)), float(costs.min()))


def _importance(site: Site) -> np.ndarray:
    """For a person, what stays of them next to what is replaced. For a patch, its middle and its rim."""
    nearness = np.exp(-distance_to(site.core) / (NECK_REACH * site.radius))
    if site.bust is None:
        rim = np.exp(-distance_to(site.allowed) / (0.25 * site.radius)) * ~site.allowed
        middle = np.minimum(distance_to(~site.allowed), site.radius)
        return rim / (rim.sum() + 1e-9) + 1.5 * middle / middle.sum()
    margin = round(0.2 * site.radius)
    kept = (site.bust.person > 0) & ~dilate(site.core, 2)
    around = dilate(cv2.morphologyEx(kept.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))) > 0, margin)
    return nearness * (around & ~site.core & ~site.bust.in_front) + 0.02 * site.core


def _features(site: Site, donor: Donor) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The target and the donor over the frame, each with its silhouette, and where the donor can be compared."""
    colours, usable = donor.colours(site.frame), donor.usable(site.frame)
    own = other = np.ones(site.frame.shape, bool)
    if busts := busts_of(site, donor):
        own, other = (each.person > 0 for each in busts)
    # The root lets the folds of dark clothes count.
    first, second = (
        np.dstack([np.sqrt(np.maximum(picture, 0)), np.full(mask.shape, SILHOUETTE, np.float32)]) * mask[..., None]
        for picture, mask in ((site.picture, own), (colours, other))
    )
    return first, second, usable.astype(np.float32)


def _overflow(
    site: Site, donor: Donor, pivot: np.ndarray, random: np.random.Generator
) -> Callable[[np.ndarray], np.ndarray]:
    """The cost of each move for putting the new head where it would be cut off."""
    if not (busts := busts_of(site, donor)):
        return lambda moves: np.zeros(len(moves))
    old, new = busts
    points = _draw((new.head > 0) + 1e-9, 200, random)
    barred = gaussian_blur((~site.allowed & (old.person <= 0)) * np.where(old.in_front, 0.3, 1).astype(np.float32), 1)

    def cost(moves: np.ndarray) -> np.ndarray:
        turn = np.exp(moves[:, 3] + 1j * moves[:, 2])
        shift = -(moves[:, 0] + 1j * moves[:, 1]) / turn
        back = np.c_[shift.real, shift.imag, -moves[:, 2:]]
        return OVERFLOW * sample(barred, _moved(points, back, pivot, site.radius)).mean(1)

    return cost


def _draw(weights: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """(count, 2) points, each pixel as often as its weight says."""
    total = np.cumsum(weights, dtype=float)
    rows, columns = np.divmod(
        np.searchsorted(total, (np.arange(count) + random.random(count)) / count * total[-1]), weights.shape[1]
    )
    return np.c_[columns, rows].astype(np.float32)


def _moved(points: np.ndarray, moves: np.ndarray, pivot: np.ndarray, radius: float) -> np.ndarray:
    """(moves, points, 2). As complex numbers, a similarity is one product and one sum."""
    turn = np.exp(moves[:, 3:] + 1j * moves[:, 2:3]).astype(np.complex64)
    shift = ((radius * moves[:, :2] + pivot) @ [[1], [1j]]).astype(np.complex64)
    return (turn * (points - pivot).view(np.complex64).T + shift)[..., None].view(np.float32)


def _matrix(move: np.ndarray, pivot: np.ndarray, radius: float) -> Homography:
    matrix = cv2.getRotationMatrix2D(pivot.tolist(), -np.degrees(move[2]), np.exp(move[3]))
    matrix[:, 2] += radius * move[:2]
    return np.vstack([matrix, [0, 0, 1]])

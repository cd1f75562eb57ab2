"""Gradient-domain fusion of broad tone, so that no seam between proposals shows as a step in light or colour."""

from itertools import product

import cv2
import numpy as np
from scipy.fft import dctn, idctn

from twinfill.fusion.residuals import ResidualMaps
from twinfill.fusion.weights import NEGLIGIBLE, normalise
from twinfill.imaging.boxes import Image
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.membrane import membrane
from twinfill.imaging.pixels import grey

TONE_RADIUS = 1.2
"""At the networks' size. Smaller lets proposals share finer shading: less error, and more of a ghost."""
GHOST = 0.2
"""The strength of shapes at which a difference between proposals counts half as tone."""
SEAM_REACH = 6.0
"""How far a seam's step is spread, at the networks' size. Farther hides it better, and tints more."""


def even_tone(maps: ResidualMaps, soft: np.ndarray, weights: np.ndarray, images: np.ndarray) -> Image:
    """What to add to the references' cut: no step at its seams, and otherwise the tone of their `soft` blend."""
    hard = np.stack([maps.downsample(weight) for weight in weights])
    covered, hard = hard.sum(0) > 0.5, normalise(hard)
    used, wanted, steps = np.flatnonzero(hard.any((1, 2))), np.zeros_like(images[0]), np.zeros_like(images[0])
    for own, other in product(used, np.union1d(used, np.flatnonzero(soft.max((1, 2)) > NEGLIGIBLE))):
        if own != other:
            tint = _tint(images[other] - images[own])
            wanted += tint * (hard[own] * soft[other])[..., None]
            steps += _seam_divergence(hard[own] * covered, hard[other] * covered, tint)
    tone = _solve_screened_poisson(steps, wanted)
    return maps.upsample((tone - membrane(tone, maps.downsample(maps.crop.hole) < 0.5)) * maps.contrast)


def _tint(difference: Image) -> Image:
    """A tint is even over its neighbourhood, while a ghost has shapes of its own."""
    smooth = gaussian_blur(difference, TONE_RADIUS)
    shapes = gaussian_blur(grey(cv2.absdiff(difference, gaussian_blur(smooth, TONE_RADIUS))), TONE_RADIUS)
    return smooth / (1 + (shapes / GHOST) ** 2)[..., None]


def _seam_divergence(first: np.ndarray, second: np.ndarray, tint: Image) -> Image:
    """Of the gradient that comes from passing from the `first` weights to the `second`, rightwards or down."""
    divergence = np.zeros_like(tint)
    for before, after in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        flux = (first[before] * second[after])[..., None] * (tint[before] + tint[after]) / 2
        divergence[before] += flux
        divergence[after] -= flux
    return divergence


def _solve_screened_poisson(steps: Image, wanted: Image) -> Image:
    rows, columns = (2 - 2 * np.cos(np.pi * np.arange(n, dtype=np.float32) / n) for n in steps.shape[:2])
    spectrum = dctn(steps + wanted / SEAM_REACH**2, axes=(0, 1))
    return idctn(spectrum / (rows[:, None] + columns + SEAM_REACH**-2)[..., None], axes=(0, 1))

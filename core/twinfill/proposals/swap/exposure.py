"""The difference of exposure and white balance between two shots, measured on the subject."""

from dataclasses import replace

import numpy as np

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.geometry import norm
from twinfill.imaging.pixels import grey
from twinfill.objects.heads.outlining import Bust, skin_colour
from twinfill.proposals.swap.site import AS_SHOT, Donor, Exposure, Site, busts_of

MAX_CONTRAST = 1.15
TOLERANCE = 0.15
"""Pixels that differ by more than this, in logarithms, show different things."""
SKIN_TOLERANCE = 0.3
"""A face that still differs by more than this is turned away or in another light, and is left so."""
MIN_PIXELS = 20


def match_exposure(site: Site, donor: Donor, *, aligned: bool = True) -> Donor:
    """From the person alone, if there is one. Until the donor is `aligned`, only a rough gain can be had."""
    plain = replace(donor, exposure=AS_SHOT)
    busts, usable = busts_of(site, donor), donor.usable(site.frame)
    shared = usable & (busts[0].person > 0) & (busts[1].person > 0) if busts else usable
    if not shared.any():
        return plain
    colours = plain.colours(site.frame)
    own, other = (gaussian_blur(each, 0.06 * site.radius)[shared][::3] for each in (site.picture, colours))
    # Shadows are noisy and highlights clip. What is in a patch was painted because it differs.
    weights = np.minimum(own, other).mean(1).clip(0, 0.5) * (1.01 - (np.maximum(own, other).max(1) > 0.98)) + 1e-6
    weights *= 1 if site.bust else 1 - 0.8 * site.allowed[shared][::3]
    median = np.quantile(_log(own) - _log(other), 0.5, axis=0, weights=weights, method="inverted_cdf")
    exposure = Exposure(tuple(np.exp(median).tolist()))
    if not aligned:
        return replace(donor, exposure=exposure)
    for _ in range(4):
        errors = norm(_log(own) - _log(exposure.applied(other[None])[0]))
        agreement = 1 / (1 + (errors / TOLERANCE) ** 2) ** 2
        exposure = _fit(own, other, weights * agreement, trust=min(2.5 * np.average(agreement, weights=weights), 1))
    if busts:
        gains = _skin_gains(site.picture, colours, exposure, *busts, usable) * exposure.gains
        exposure = exposure._replace(gains=tuple(gains.tolist()))
    return replace(donor, exposure=exposure)


def _fit(own: np.ndarray, other: np.ndarray, weights: np.ndarray, trust: float) -> Exposure:
    """Contrast is a ratio of spreads, since a regression would flatten whatever is not quite aligned."""
    levels = [_log(grey(each[None])[0]) for each in (own, other)]
    spreads = [np.average((each - np.average(each, weights=weights)) ** 2, weights=weights) + 0.01 for each in levels]
    contrast = float(np.clip((spreads[0] / spreads[1]) ** (0.5 * trust), 1 / MAX_CONTRAST, MAX_CONTRAST))
    curved = Exposure(contrast=contrast).applied(other[None])[0]
    return Exposure(tuple(((weights @ own + 1e-9) / (weights @ curved + 1e-9)).clip(0.1, 10).tolist()), contrast)


def _skin_gains(picture: Image, colours: Image, exposure: Exposure, old: Bust, new: Bust, usable: Mask) -> np.ndarray:
    """Phones brighten faces apart from clothes, and skin is where an error shows."""
    old_face, new_face = old.face & (old.head > 0), new.face & (new.head > 0) & usable
    if min(old_face.sum(), new_face.sum()) < MIN_PIXELS:
        return np.ones(3)
    as_shot = skin_colour(colours, new_face)
    corrected = _log(exposure.applied(as_shot[None, None])[0, 0])
    error = _log(skin_colour(picture, old_face)) - corrected
    trust = np.exp(-((np.abs(error).max() / SKIN_TOLERANCE) ** 4))
    # However large the error, the part of it that the clothes' correction brought in is undone.
    brought_in = (_log(as_shot) - corrected) @ error / (error @ error + 1e-9)
    return np.exp(np.clip(brought_in, trust, 1) * error)


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(values, 0) + 0.01)

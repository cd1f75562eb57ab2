"""The difference of exposure and white balance between two shots, measured on the subject."""

from dataclasses import replace

import numpy as np

from twinfill.imaging.boxes import Image
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.geometry import norm
from twinfill.imaging.pixels import grey
from twinfill.objects.heads_outlining import skin_colour
from twinfill.proposals.swap.site import AS_SHOT, Donor, Exposure, Site, skulls_of

MAX_CONTRAST = 1.15
TOLERANCE = 0.15
"""Pixels that differ by more than this, in logarithms, show different things."""
SKIN_TOLERANCE = 0.3
"""A face that still differs by more than this is turned away or in another light, and is left so."""
MIN_PIXELS = 20


def match_exposure(site: Site, donor: Donor, *, aligned: bool = True) -> Donor:
    """From the person alone, if there is one. Until the donor is `aligned`, only a rough gain can be had."""
    plain = replace(donor, exposure=AS_SHOT)
    shared = plain.usable(site.frame)
    if site.bust and donor.bust:
        shared &= (site.bust.person > 0) & (donor.bust.frame.read(donor.bust.person, donor.places(site.frame)) > 0)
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
    return replace(donor, exposure=_matched_on_skin(site, donor, exposure, colours))


def _fit(own: np.ndarray, other: np.ndarray, weights: np.ndarray, trust: float) -> Exposure:
    """Contrast is a ratio of spreads, since a regression would flatten whatever is not quite aligned."""
    levels = [_log(grey(each[None])[0]) for each in (own, other)]
    spreads = [np.average((each - np.average(each, weights=weights)) ** 2, weights=weights) + 0.01 for each in levels]
    contrast = float(np.clip((spreads[0] / spreads[1]) ** (0.5 * trust), 1 / MAX_CONTRAST, MAX_CONTRAST))
    curved = Exposure(contrast=contrast).applied(other[None])[0]
    return Exposure(tuple(((weights @ own + 1e-9) / (weights @ curved + 1e-9)).clip(0.1, 10).tolist()), contrast)


def _matched_on_skin(site: Site, donor: Donor, exposure: Exposure, colours: Image) -> Exposure:
    """Phones brighten faces apart from clothes, and skin is where an error shows."""
    if not (site.bust and donor.bust):
        return exposure
    old_face, new_face = (skull.distances(site.frame.shape, 0.5) < 0.85 for skull in skulls_of(site, donor))
    old_face &= site.bust.head > 0
    new_face &= donor.usable(site.frame) & (donor.bust.frame.read(donor.bust.head, donor.places(site.frame)) > 0)
    if min(old_face.sum(), new_face.sum()) < MIN_PIXELS:
        return exposure
    error = _log(skin_colour(site.picture, old_face)) - _log(skin_colour(exposure.applied(colours), new_face))
    trust = np.exp(-((np.abs(error).max() / SKIN_TOLERANCE) ** 4))
    return exposure._replace(gains=tuple((exposure.gains * np.exp(trust * error)).tolist()))


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(values, 0) + 0.01)

"""Each proposal as a picture at the working size, relit to meet the rim."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.fusion.residuals import RIM_OUTLIER, ResidualMaps
from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import dilate, gaussian_blur
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.pixels import grey
from twinfill.imaging.regression import cauchy, tukey
from twinfill.imaging.sampling import sample
from twinfill.proposals.spec import ProposalSpec

SHADOW = 0.8
"""The target is in shadow where it has less than this part of a proposal's light. Higher takes real tints for one."""
BLACK_LEVEL = 0.6
"""As a part of the mean. A step at the rim is met by a gain on colours well above it, and by an offset below."""
GAINS = (0.6, 2.0)
SPREAD = 0.6
"""Lower keeps a sky's tint off a building, and leaves more of a halo between them."""
EVEN_RADIUS = 3.0
EVEN_DOUBT = 0.9
"""Lower meets a rim in other light more exactly, and takes more tint from a plain thing that stands there."""


@dataclass(frozen=True, eq=False)
class ProposalImage:
    spec: ProposalSpec
    graded: Image
    """Through its reference's colour transform."""
    gain: Image
    tint: Image
    image: Image
    """`graded * gain + tint`."""
    valid: Mask
    known: np.ndarray
    """From 0 to 1: where it can be compared with the target."""


def draw_proposal(maps: ResidualMaps, spec: ProposalSpec) -> ProposalImage:
    target, strength, valid = maps.crop, spec.colour_strength, validity(spec)
    seen = spec.source.crop.sample(spec.warp.reference_points)[0]
    graded = cv2.addWeighted(spec.source.colour.apply(seen), strength, seen, 1 - strength, 0)
    known = valid & maps.clear
    # On another day, any even difference may be the light.
    same_day = 1 - 0.9 * spec.source.colour.doubt
    error = _misfit(maps, graded, known, EVEN_DOUBT * same_day)
    known = known * (1 - maps.upsample(_shadow(maps, graded, known)) * (same_day > 0.4))
    trust = known * tukey(np.square(error / (1.5 * RIM_OUTLIER)))
    step, level = (maps.extrapolate(each, trust) for each in (target.image - graded, graded))
    # A great step is more likely another sky than other light, so it spreads only to like colours.
    unlike = maps.difference(maps.downsample(graded), level) * grey(np.abs(step)) / maps.contrast
    step *= cauchy((unlike / SPREAD) ** 2)[..., None]
    # One gain for all channels: their own would colour whatever is bright.
    gain = 1 + grey(step) / (np.abs(grey(level)) + BLACK_LEVEL * abs(maps.mean) + 1e-6)
    gain = cv2.merge([gain.clip(*GAINS)] * 3)
    gain, tint = maps.upsample(1 + (gain - 1) * strength), maps.upsample((step - (gain - 1) * level) * strength)
    return ProposalImage(spec, graded, gain, tint, graded * gain + tint, valid, known)


def _misfit(maps: ResidualMaps, image: Image, known: Mask, evenness: float) -> np.ndarray:
    """The difference from the target. What is locally even counts only `evenness`, as it may be the light."""
    weight = known.astype(np.float32)[..., None]
    step = (maps.crop.image - image) * weight
    even = gaussian_blur(step, EVEN_RADIUS) / (gaussian_blur(weight[..., 0], EVEN_RADIUS)[..., None] + 1e-6)
    return gaussian_blur(maps.difference(step, even * weight * (1 - evenness)), 1.0)


def validity(spec: ProposalSpec) -> Mask:
    """Over the warp's frame: where it lands on a part of the reference that may be used."""
    warp, crop = spec.warp, spec.source.crop
    (left, top, right, bottom), slack = crop.frame.box, crop.frame.step
    valid = cv2.inRange(warp.reference_points, (left - slack, top - slack), (right + slack, bottom + slack)) > 0
    if not crop.usable.all():
        places = transform_points(crop.frame.from_photo, warp.reference_points)
        valid &= ~dilate(sample(dilate(~crop.usable, 1).view(np.uint8), places, cv2.INTER_NEAREST) > 0, 1)
    return valid


def _shadow(maps: ResidualMaps, image: Image, known: Mask) -> Mask:
    """Where the target shows the same thing, only darker. By the rim that is the removed subject's shadow."""
    whole = (maps.downsample(known) > 0.99)[..., None]
    wanted, seen = maps.downsample(maps.crop.image) * whole, maps.downsample(image) * whole
    ratio = grey(wanted) / (grey(seen) + 1e-6)
    dimming = gaussian_blur(ratio, 1.0) / (gaussian_blur(whole[..., 0].astype(np.float32), 1.0) + 1e-6)
    after, before = (gaussian_blur(maps.difference(wanted, seen * gain), 1.0) for gain in (dimming[..., None], 1))
    return dilate((dimming < SHADOW) & (after < 0.3 * before) & (before > RIM_OUTLIER), 2)

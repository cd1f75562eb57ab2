"""Each proposal as a picture at the working size, tinted to meet the rim."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from twinfill.fusion.residuals import RIM_OUTLIER, ResidualMaps
from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import dilate, gaussian_blur
from twinfill.imaging.geometry import area_scale, transform_points
from twinfill.imaging.pixels import grey
from twinfill.imaging.sampling import sample
from twinfill.imaging.threads import parallel_map
from twinfill.networks.fusion_inputs import REDUCTION
from twinfill.objects.intruders import SURE, find_intruders
from twinfill.proposals.spec import Kind, ProposalSpec

MAX_STRETCH = 4.0
"""Past this the reference does not see the spot, and would be smeared over it."""
SHADOW = 0.8
"""The target is in shadow where it has less than this part of a proposal's light. Higher takes real tints for one."""


@dataclass(frozen=True, eq=False)
class ProposalImage:
    spec: ProposalSpec
    image: Image
    """With `tint` added."""
    tint: Image
    """What makes it meet the rim."""
    valid: Mask
    intruder: Mask
    """At the networks' size: where it seems to show something that the scene lacks."""
    obstructed: Mask
    """Where it surely does."""
    known: np.ndarray
    """From 0 to 1: where it can be compared with the target."""


def draw_proposals(maps: ResidualMaps, specs: list[ProposalSpec]) -> list[ProposalImage]:
    def grade(spec: ProposalSpec) -> tuple[Image, Mask]:
        source, strength = spec.source, spec.colour_strength
        seen = source.crop.sample(spec.warp.reference_points)[0]
        graded = source.colour.apply_to_array(seen, maps.crop.frame.points)
        return cv2.addWeighted(graded, strength, seen, 1 - strength, 0), _validity(spec)

    graded = dict(zip(specs, parallel_map(grade, specs), strict=True))
    leads = {spec.source: spec for spec in reversed(specs) if spec.kind is not Kind.SWAP}
    pictures = [maps.downsample(graded[lead][0]) / maps.contrast for lead in leads.values()]
    valid = [maps.downsample(graded[lead][1]) > 0.9 for lead in leads.values()]
    target, hole = maps.downsample(maps.crop.image) / maps.contrast, maps.downsample(maps.crop.hole) > 0
    intruders = dict(zip(leads, find_intruders(pictures, valid, target, hole), strict=True))

    def draw(spec: ProposalSpec) -> ProposalImage:
        marks = intruders.get(spec.source, np.zeros(hole.shape, np.uint8))
        if marks.any() and spec is not (lead := leads[spec.source]):
            marks = _carried(maps, marks, lead, spec)
        return _meet_rim(maps, spec, *graded[spec], marks)

    return parallel_map(draw, specs)


def _meet_rim(maps: ResidualMaps, spec: ProposalSpec, graded: Image, valid: Mask, marks: np.ndarray) -> ProposalImage:
    target, intruder, obstructed = maps.crop, marks > 0, maps.upsample(marks == SURE) > 0.5
    error = gaussian_blur(maps.difference(target.image, graded) * ~target.hole, 1.0)
    known = valid & ~target.hole
    known = known * (1 - maps.upsample(_shadow(maps, graded, known)))
    trust = known * (1 - maps.upsample(intruder)) / (1 + (error / RIM_OUTLIER) ** 2) ** 2
    tint = maps.upsample(maps.extrapolate(target.image - graded, trust.astype(np.float32))) * spec.colour_strength
    return ProposalImage(spec, graded + tint, tint, valid, intruder, obstructed, known)


def _shadow(maps: ResidualMaps, image: Image, known: Mask) -> Mask:
    """Where the target shows the same thing, only darker. By the rim that is the removed subject's shadow."""
    whole = (maps.downsample(known) > 0.99)[..., None]
    wanted, seen = maps.downsample(maps.crop.image) * whole, maps.downsample(image) * whole
    ratio = grey(wanted) / (grey(seen) + 1e-6)
    dimming = gaussian_blur(ratio, 1.0) / (gaussian_blur(whole[..., 0].astype(np.float32), 1.0) + 1e-6)
    after, before = (gaussian_blur(maps.difference(wanted, seen * gain), 1.0) for gain in (dimming[..., None], 1))
    return dilate((dimming < SHADOW) & (after < 0.3 * before) & (before > RIM_OUTLIER), 2)


def _carried(maps: ResidualMaps, marks: np.ndarray, lead: ProposalSpec, spec: ProposalSpec) -> np.ndarray:
    """Marks on one proposal, where the same part of the reference shows in another."""
    marked, points = (maps.downsample(each.warp.reference_points).reshape(-1, 2) for each in (lead, spec))
    marked = marked[marks.ravel() > 0]
    zoom = abs(area_scale(lead.warp.homography, maps.crop.frame.points[0, 0])) ** 0.5
    distance, nearest = KDTree(marked).query(points, distance_upper_bound=REDUCTION * maps.crop.frame.step * zoom)
    return np.where(np.isfinite(distance), marks[marks > 0].take(nearest, mode="clip"), 0).reshape(marks.shape)


def _validity(spec: ProposalSpec) -> Mask:
    warp, crop = spec.warp, spec.source.crop
    (left, top, right, bottom), slack = crop.frame.box, crop.frame.step
    valid = cv2.inRange(warp.reference_points, (left - slack, top - slack), (right + slack, bottom + slack)) > 0
    if not crop.usable.all():
        places = transform_points(crop.frame.from_photo, warp.reference_points)
        valid &= ~dilate(sample(dilate(~crop.usable, 1).view(np.uint8), places, cv2.INTER_NEAREST) > 0, 1)
    return valid if warp.stretch is None else valid & (warp.stretch < MAX_STRETCH)

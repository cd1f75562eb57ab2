"""The single-photo fill of one box, coarse to fine (Algorithm 3)."""

import math
from dataclasses import dataclass

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask, Segment, Size
from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.rim import RIM_SIGMA, RIM_WIDTH, fringe_width, rim_correction, rim_weights
from twinfill.imaging.threads import single_threaded_blas
from twinfill.inputs import Guidance
from twinfill.progress import NEVER_CANCELLED, CancelToken
from twinfill.structure.budget import FULL, QUICK, Budget
from twinfill.structure.estimation import estimate_transforms
from twinfill.structure.guidance import check_guidance, with_mirror_image
from twinfill.structure.labelling import Labelling, label_hole
from twinfill.structure.poisson import poisson_offset
from twinfill.structure.pyramid import MaskedPhoto, PyramidLevel, positions_of
from twinfill.structure.refinement import refine_labels
from twinfill.structure.rendering import copy_colours
from twinfill.structure.transforms import unit_vector

MIN_CONTEXT = 48
MAX_RIM_SIGMA = 5.0
LARGEST_RISE = 2.6
"""From one level of the pyramid to the next."""


@dataclass(frozen=True, eq=False)
class StructurePlan:
    box: Box
    lines: list[Segment]
    """The dominant structure lines, through the middle of the box."""
    _original: MaskedPhoto
    _labels: Labelling
    _tone: np.ndarray

    @property
    def rim_sigma(self) -> float:
        """In the photo's pixels: how far in to carry the step that is left at the rim."""
        return min(self._labels.level.frame.step, MAX_RIM_SIGMA)

    def colours_at(self, points: Positions, spacing: float) -> np.ndarray:
        """(n, 3) float32, unclipped, at (n, 2) points of the photo in or near the hole, about `spacing` apart."""
        return copy_colours(self._original, self._labels, self._tone, points, spacing)

    def render(self, size: Size) -> Image:
        """The whole box with its hole filled, in float32. For a large box, ask `colours_at` for parts."""
        frame = Frame(self.box, size)
        photo, hole = self._original.read(frame)[0], frame.mask(self._original.hole)
        drawn, fill = dilate(hole, RIM_WIDTH), photo.copy()
        fill[drawn] = self.colours_at(transform_points(frame.to_photo, positions_of(drawn)), frame.step)
        sigma = max(self.rim_sigma / frame.step, RIM_SIGMA)
        fill += rim_correction(photo - fill, rim_weights(hole), sigma)
        np.copyto(photo, fill, where=hole[..., None])
        return photo.clip(0, None if self._original.pixels.dtype.kind == "f" else 1)

    def families(self, size: Size) -> np.ndarray:
        """Over the box: an index into `Family`, or -1 where nothing was copied."""
        frame = Frame(self.box, size)
        hole, families = frame.mask(self._original.hole), np.full(frame.shape, -1, np.int8)
        families[hole] = np.append(self._labels.families, -1)[self._labels.at(frame, positions_of(hole))]
        return families


def plan_structure(
    target: Image,
    hole: Mask,
    box: Box,
    guidance: Guidance,
    quick: bool = False,
    token: CancelToken = NEVER_CANCELLED,
) -> StructurePlan:
    """Plan the fill of the holes in `box`. A `quick` plan is rougher, and takes a tenth of the time."""
    check_guidance(guidance, hole)
    token.check()
    hole = np.ascontiguousarray(hole)
    barred = hole if guidance.exclude is None else hole | guidance.exclude
    original = MaskedPhoto(np.ascontiguousarray(target), hole, barred, fringe_width(target, hole, box))
    with single_threaded_blas():
        return _plan(original, box, guidance, QUICK if quick else FULL, token)


def _plan(original: MaskedPhoto, box: Box, guidance: Guidance, budget: Budget, token: CancelToken) -> StructurePlan:
    finest = PyramidLevel.of(original, box, _context(original, box, guidance, budget))
    judging = finest.within(budget.judging_pixels)
    coarsest = judging.within(budget.judging_pixels, budget.cut_hole)
    pool, angles = estimate_transforms(judging, coarsest, guidance, budget, token)
    labels = label_hole(coarsest, pool, budget.labels, token)
    tone = poisson_offset(labels, None)
    for level in _levels_above(labels.level, finest):
        token.check()
        labels = refine_labels(labels.upsampled(level)) if budget.thorough else labels.upsampled(level)
        tone = poisson_offset(labels, tone)
    return StructurePlan(box, [_line_across(box, angle) for angle in angles], original, labels, tone)


def _context(original: MaskedPhoto, box: Box, guidance: Guidance, budget: Budget) -> Frame:
    """The part of the photo to copy from, at the finest working size."""
    whole, area = Box.of(original.hole), int(np.count_nonzero(original.hole[box.slices]))
    needed, margin = with_mirror_image(box, guidance), max(int(budget.context * box.area**0.5), MIN_CONTEXT)
    while (context := needed.grown(margin).clipped(whole)) != whole and _is_barred(original, context, area):
        margin *= 2
    return Frame.fitting(context, min(budget.finest_pixels, budget.finest_hole * context.area / area))


def _is_barred(original: MaskedPhoto, box: Box, area: int) -> bool:
    """Whether the user's mask leaves too little of the box to fill this area from."""
    return original.barred is not original.hole and np.count_nonzero(~original.barred[box.slices]) < 2 * area


def _levels_above(coarsest: PyramidLevel, finest: PyramidLevel) -> list[PyramidLevel]:
    rise = coarsest.frame.step / finest.frame.step
    count = math.ceil(math.log(rise, LARGEST_RISE))
    return [finest.downsampled(rise ** (-below / count)) for below in reversed(range(count))]


def _line_across(box: Box, angle: float) -> Segment:
    middle, way = np.array([box.left + box.right - 1, box.top + box.bottom - 1]) / 2, unit_vector(angle)
    reach = way * (np.array(box.size) / np.maximum(2 * np.abs(way), 1e-9)).min()
    (x0, y0), (x1, y1) = (middle - reach).tolist(), (middle + reach).tolist()
    return (x0, y0), (x1, y1)

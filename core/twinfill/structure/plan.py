"""The single-photo fill of one box, coarse to fine (Algorithm 3), as a plan that renders at any size."""

import math
from dataclasses import dataclass

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask, Segment, Size
from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.rim import RIM_SIGMA, RIM_WIDTH, fringe_width, rim_correction, rim_weights
from twinfill.imaging.threads import parallel_map, single_threaded_blas
from twinfill.inputs import Guidance
from twinfill.progress import NEVER_CANCELLED, CancelToken
from twinfill.structure.budget import LARGE, LARGE_HOLE, QUICK, SPOT, SPOT_HOLE, USUAL, Budget, split_hole
from twinfill.structure.estimation import estimate_transforms
from twinfill.structure.guidance import check_guidance, with_mirror_image
from twinfill.structure.labelling import Labelling, label_hole
from twinfill.structure.poisson import poisson_offset
from twinfill.structure.pyramid import MaskedPhoto, PyramidLevel, positions_of
from twinfill.structure.refinement import refine_labels
from twinfill.structure.rendering import copy_colours
from twinfill.structure.transforms import unit_vector

MIN_CONTEXT = 48
"""In pixels, so that even a speck has some texture to copy."""
MAX_SIDE = 16_000
"""Of a level. OpenCV cannot sample a picture of twice that."""
MAX_RISE = 2.6
"""From one level of the pyramid to the next. Less refines seams more gradually, in more levels."""
MAX_RIM_SIGMA = 5.0
"""Larger hides more of a coarse plan's step, and makes the renderer's squares overlap more."""


@dataclass(frozen=True, eq=False)
class PlannedPart:
    box: Box
    labelling: Labelling
    offset: np.ndarray
    """From Poisson fusion."""
    lines: list[Segment]


@dataclass(frozen=True, eq=False)
class StructurePlan:
    box: Box
    _photo: MaskedPhoto
    _parts: list[PlannedPart]
    """Their boxes tile `box`, and the first has most of the hole."""

    @property
    def lines(self) -> list[Segment]:
        """The dominant structure lines, through the middle of the hole's largest part."""
        return self._parts[0].lines

    @property
    def rim_sigma(self) -> float:
        """In the photo's pixels: how far in to carry the step that is left at the rim."""
        return min(self._parts[0].labelling.level.frame.step, MAX_RIM_SIGMA)

    def colours_at(self, points: Positions, spacing: float) -> np.ndarray:
        """(n, 3) float32, unclipped, at (n, 2) points of the photo in or near the hole, about `spacing` apart."""
        colours = np.empty((len(points), 3), np.float32)
        for part, own in self._by_part(points):
            colours[own] = copy_colours(self._photo, part.labelling, part.offset, points[own], spacing)
        return colours

    def render(self, size: Size) -> Image:
        """The whole box with its hole filled, in float32. For a large box, ask `colours_at` for what is needed."""
        frame = Frame(self.box, size)
        photo, hole = self._photo.read(frame)[0], frame.mask(self._photo.hole)
        drawn, fill = dilate(hole, RIM_WIDTH), photo.copy()
        fill[drawn] = self.colours_at(transform_points(frame.to_photo, positions_of(drawn)), frame.step)
        fill += rim_correction(photo - fill, rim_weights(hole), max(self.rim_sigma / frame.step, RIM_SIGMA))
        np.copyto(photo, fill, where=hole[..., None])
        return photo.clip(0, None if self._photo.pixels.dtype.kind == "f" else 1)

    def families(self, size: Size) -> np.ndarray:
        """Over the box: an index into `Family`, or -1 where nothing was copied."""
        frame = Frame(self.box, size)
        hole, families = frame.mask(self._photo.hole), np.full(frame.shape, -1, np.int8)
        pixels, listed = positions_of(hole), families[hole]
        for part, own in self._by_part(transform_points(frame.to_photo, pixels)):
            listed[own] = np.append(part.labelling.families, -1)[part.labelling.at(frame, pixels[own])]
        families[hole] = listed
        return families

    def _by_part(self, points: Positions) -> list[tuple[PlannedPart, Mask | slice]]:
        if len(self._parts) == 1:
            return [(self._parts[0], slice(None))]
        pixels = np.clip(points + 0.5, self.box[:2], np.subtract(self.box[2:], 1))
        return [(part, ((part.box[:2] <= pixels) & (pixels < part.box[2:])).all(1)) for part in self._parts]


def plan_structure(
    target: Image, hole: Mask, box: Box, guidance: Guidance, quick: bool = False, token: CancelToken = NEVER_CANCELLED
) -> StructurePlan:
    """Plan the fill of the holes in `box`. A `quick` plan is rougher, and takes a tenth of the time or less."""
    check_guidance(guidance, hole)
    token.check()
    target, hole = np.ascontiguousarray(target), np.ascontiguousarray(hole)
    barred = hole if guidance.exclude is None else hole | guidance.exclude
    photo = MaskedPhoto(target, hole, barred, fringe_width(target, hole, box))
    with single_threaded_blas():
        boxes = [box] if quick else split_hole(hole, box)
        parts = parallel_map(lambda part: _plan_part(photo, part, guidance, quick, token), boxes)
    return StructurePlan(box, photo, parts)


def _plan_part(photo: MaskedPhoto, box: Box, guidance: Guidance, quick: bool, token: CancelToken) -> PlannedPart:
    area, tight = int(np.count_nonzero(photo.hole[box.slices])), Box.around(photo.hole[box.slices]).shifted(*box[:2])
    budget = QUICK if quick else LARGE if area > LARGE_HOLE else SPOT if tight.area < SPOT_HOLE else USUAL
    finest = PyramidLevel.of(photo, tight, _context(photo, tight, area, guidance, budget))
    judging = finest.within(budget.judging_pixels)
    coarsest = judging.within(budget.judging_pixels, budget.cut_hole)
    candidates, model, angles = estimate_transforms(judging, coarsest, guidance, budget, token)
    labelling = label_hole(coarsest, candidates, model, budget.labels, token)
    offset = poisson_offset(labelling, None)
    for level in _levels_above(coarsest, finest):
        token.check()
        labelling = labelling.upsampled(level)
        if budget.thorough:
            labelling = refine_labels(labelling)
        offset = poisson_offset(labelling, offset)
    return PlannedPart(box, labelling, offset, [_line_across(tight, angle) for angle in angles])


def _context(photo: MaskedPhoto, box: Box, area: int, guidance: Guidance, budget: Budget) -> Frame:
    """The part of the photo to copy from, at the finest working size."""
    whole, needed = Box.of(photo.hole), with_mirror_image(box, guidance)
    margin = max(int(budget.context * box.area**0.5), MIN_CONTEXT)
    while (context := needed.grown(margin).clipped(whole)) != whole and guidance.exclude is not None:
        if context.area - np.count_nonzero(photo.barred[context.slices]) >= 2 * area:
            break
        margin *= 2
    shrinking = min(budget.finest_hole / area, (MAX_SIDE / max(context.size)) ** 2)
    return Frame.fitting(context, min(budget.finest_pixels, shrinking * context.area))


def _levels_above(coarsest: PyramidLevel, finest: PyramidLevel) -> list[PyramidLevel]:
    rise = coarsest.frame.step / finest.frame.step
    count = math.ceil(math.log(rise, MAX_RISE))
    return [finest.downsampled(rise ** (-below / count)) for below in reversed(range(count))]


def _line_across(box: Box, angle: float) -> Segment:
    middle, way = np.array([box.left + box.right - 1, box.top + box.bottom - 1]) / 2, unit_vector(angle)
    reach = way * (np.array(box.size) / np.maximum(2 * np.abs(way), 1e-9)).min()
    (x0, y0), (x1, y1) = (middle - reach).tolist(), (middle + reach).tolist()
    return (x0, y0), (x1, y1)

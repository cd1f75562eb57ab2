"""The shots of one scene, laid over each other in one frame of the target, so that they can be compared."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.align.homographies import fit_homography
from twinfill.align.matches import Matches
from twinfill.align.matching import PairMatches
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.warp import Warp
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import dilate, gaussian_blur, gradient_magnitude, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, Positions, norm, pixel_grid, transform_points
from twinfill.imaging.membrane import membrane
from twinfill.imaging.pixels import grey
from twinfill.imaging.sampling import sample, sample_mask
from twinfill.imaging.threads import parallel_map
from twinfill.objects.regions import Region
from twinfill.objects.stack.borders import border_within
from twinfill.objects.stack.layer import Layer
from twinfill.objects.stack.tones import match_tones, to_levels

FLAT = 1.5
"""With less parallax than this, in pixels, a difference is a change. With more, it may be only misalignment."""
STEADY = 0.6
"""With less, the camera has only turned, and not even a near thing has shifted."""
PARALLAX_REACH = 4
"""A near thing may shift this many times as far as most of the scene does."""
MIN_SHOWN = 0.7
MIN_MATCHES_AROUND = 60
"""The first homography is fitted to the matches in the frame, or else to this many of the nearest."""
REFINEMENTS = 2
MIN_CORRECTION = 2.5
"""In pixels. After a larger one the flow is measured again."""
FLOW_CELL = 6
"""The flow is kept once in this many pixels."""
FLOW_REACH = 5.0
"""In cells. Shorter follows more parallax, but bends the scene after someone who moved a little."""
MIN_SLOPE = 0.4
"""In levels a pixel. On plainer ground the flow is only a guess."""
MAX_FLOW_MISS = 12.0
"""In levels. A flow that leaves more than this has not found the same spot."""
MIN_PARALLAX = 0.4
PARALLAX_PERCENTILE = 85
"""Higher sees the parallax of smaller things, but takes more of what moved for parallax."""


@dataclass(frozen=True, eq=False)
class AlignedShot:
    pair: PairMatches
    layer: Layer
    homography: Homography
    """From the frame to the reference's full-size pixels."""
    flow: np.ndarray
    """(rows, columns, 2), coarse and smooth, in the frame's pixels. It comes before the homography."""
    parallax: float
    """How far the scene strays from the homography, in the frame's pixels."""

    @property
    def is_flat(self) -> bool:
        return self.parallax < FLAT

    @property
    def is_steady(self) -> bool:
        return self.parallax < STEADY

    @property
    def greatest_shift(self) -> int:
        """How far a near thing may lie from its place in the target."""
        return round(PARALLAX_REACH * self.parallax)

    def to_reference(self) -> Positions:
        shape = self.layer.valid.shape
        return transform_points(self.homography, pixel_grid(shape) + resize(self.flow, shape[::-1]))

    def warp_over(self, frame: Frame, window: Frame) -> Warp:
        """The same alignment over a `window` of the target. `frame` is the stack's."""
        cells = Frame(frame.box, (self.flow.shape[1], self.flow.shape[0]))
        flow = sample(self.flow, transform_points(cells.from_photo, window.points)) * np.float32(frame.step)
        return Warp(self.homography @ frame.from_photo, window, flow)

    def to_frame(self, reference_points: Positions) -> Positions:
        places = transform_points(np.linalg.inv(self.homography), reference_points)
        return places - sample(resize(self.flow, self.layer.valid.shape[::-1]), places)


@dataclass(frozen=True, eq=False)
class Stack:
    photo: Image
    """The target, at full size."""
    frame: Frame
    target: Layer
    hole: Mask
    """The target is not aligned on here, but it keeps its pixels: they say what to avoid."""
    shots: list[AlignedShot]
    """The references that could be aligned."""

    def shots_showing(self, region: Region) -> list[AlignedShot]:
        return [shot for shot in self.shots if region.values(shot.layer.valid).mean() > MIN_SHOWN]


def align_stack(target: Image, hole: Mask | None, pairs: list[PairMatches], frame: Frame) -> Stack:
    small_hole = np.zeros(frame.shape, bool) if hole is None else frame.mask(hole)
    levels, valid = to_levels(frame.image(target)), ~border_within(target, frame)
    shots = parallel_map(lambda pair: _align(pair, frame, levels, valid & ~small_hole), pairs)
    own = Layer.of(levels, valid)
    return Stack(target, frame, own, small_hole, [shot for shot in shots if shot is not None])


def _align(pair: PairMatches, frame: Frame, target: np.ndarray, known: Mask) -> AlignedShot | None:
    homography = _first_homography(pair, frame)
    if homography is None:
        return None
    crop = ReferenceCrop.of(pair.reference, frame, homography)
    picture, grid = to_levels(crop.image), pixel_grid(frame.shape)

    def look(to_reference: Homography, places: Positions) -> tuple[np.ndarray, Mask]:
        points = transform_points(crop.frame.from_photo @ to_reference, places)
        valid = sample_mask(crop.usable, points)
        return match_tones(sample(picture, points), target, valid & known), valid

    homography = homography @ frame.to_photo
    seen, valid = look(homography, grid)
    if not valid.any():
        return None
    for _ in range(REFINEMENTS):
        correction, flow, parallax = _refine(target, seen, valid & known)
        homography, corners = homography @ correction, grid[:: max(len(grid) - 1, 1), :: max(grid.shape[1] - 1, 1)]
        if norm(transform_points(correction, corners) - corners).max() < MIN_CORRECTION or parallax > 2 * FLAT:
            break
        seen, valid = look(homography, grid)
    seen, valid = look(homography, grid + resize(flow, frame.size))
    return AlignedShot(pair, Layer.of(seen, ~dilate(~valid, 1)), homography, flow, parallax)


def _first_homography(pair: PairMatches, frame: Frame) -> Homography | None:
    matches = pair.matches[pair.inliers]
    if not len(matches):
        return None
    box = frame.box
    points = Frame(box, (5, 5)).points.reshape(-1, 2)
    around = matches[matches.near(points, max(box.size) / 5, MIN_MATCHES_AROUND)]
    fitted = (fit_homography(chosen, points, 3 * pair.tolerance) for chosen in (around, matches))
    return next((each for each in fitted if each is not None), None)


def _refine(target: np.ndarray, seen: np.ndarray, shared: Mask) -> tuple[Homography, np.ndarray, float]:
    """A better homography, the smooth flow that it leaves, and the parallax.

    Keypoints crowd on people. Optical flow gives every part of the frame the same say, so the scene outvotes them.
    """
    flow, trusted, telling = _measure_flow(grey(target), grey(seen), shared)
    centres = Frame(Box.of(shared), Box.of(trusted).size).points
    matches = Matches(centres[trusted], (centres + flow)[trusted]).thinned(1500)
    correction = fit_homography(matches, matches.target_points, 1.0, fewest=MIN_MATCHES_AROUND // 2)
    if correction is None:
        return np.eye(3), np.zeros_like(flow), float(FLOW_CELL)
    residual = transform_points(np.linalg.inv(correction), centres + flow) - centres
    parallax = float(np.percentile((norm(residual) * telling)[trusted], PARALLAX_PERCENTILE))
    parallax = max(parallax, MIN_PARALLAX)
    weight = trusted / (1 + np.square(norm(residual) / (2 * parallax + 0.5))) ** 2
    spread = gaussian_blur(weight, FLOW_REACH)
    smooth = gaussian_blur(residual * weight[..., None], FLOW_REACH) / (spread[..., None] + 1e-6)
    return correction, membrane(smooth, np.minimum(10 * spread, 1), sweeps=1), parallax


def _measure_flow(target: np.ndarray, seen: np.ndarray, shared: Mask) -> tuple[np.ndarray, Mask, Mask]:
    """For each cell: the flow, whether it can be trusted, and whether following it makes a visible difference."""
    target = np.where(shared, target, seen)
    flow = quick_flow(target, seen)
    size = max(target.shape[1] // FLOW_CELL, 1), max(target.shape[0] // FLOW_CELL, 1)
    followed = sample(seen, pixel_grid(target.shape) + flow)
    before, after = (resize(cv2.absdiff(target, each).astype(np.float32), size) for each in (seen, followed))
    slope = resize(gradient_magnitude(cv2.blur(target, (3, 3)).astype(np.float32)), size)
    flow = resize(flow, size)
    far = norm(flow) > 2
    is_match = after < np.minimum(MAX_FLOW_MISS, 2 + slope)
    # Parallax moves whole surfaces. One walker matched to another is an island.
    is_match &= ~far | (cv2.blur((far & ~is_match).astype(np.float32), (5, 5)) < 0.25)
    # Passers-by drag the flow along over the plain ground around them, where it explains nothing.
    is_match &= ~far | (before > 1.3 * after)
    trusted = is_match & (slope > MIN_SLOPE) & (resize(shared.astype(np.float32), size) > 0.99)
    return flow, trusted, before > after + 1


def quick_flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Dense inverse search at half size, with no variational refinement."""
    height, width = first.shape
    # The solver crashes on slivers, so they are padded.
    padding = 0, max(96 - height, 0), 0, max(96 - width, 0)
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    solver.setFinestScale(1)
    solver.setVariationalRefinementIterations(0)
    padded = [cv2.copyMakeBorder(picture, *padding, cv2.BORDER_REPLICATE) for picture in (first, second)]
    return np.ascontiguousarray(solver.calc(*padded, None)[:height, :width])

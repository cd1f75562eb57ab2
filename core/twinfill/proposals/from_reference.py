"""A reference's proposals: by its completed depth, by interpolated flow, and by each depth layer's homography."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from twinfill.adjust.residual_flow import fit_residual_flow
from twinfill.align.coarse import CoarseAlignment
from twinfill.align.homographies import propose_homographies
from twinfill.align.reference_crop import ReferenceCrop, usable_part
from twinfill.align.stereo.dense import DenseMatches, match_densely
from twinfill.align.stereo.interpolation import interpolate_flow
from twinfill.align.stereo.multi_view import add_multi_view_depth
from twinfill.align.stereo.pair import StereoPair
from twinfill.align.stereo.reprojection import complete_parallax, reproject
from twinfill.align.stereo.straightening import Lines, straighten
from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import distance_to
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.threads import parallel_map, run_concurrently
from twinfill.inputs import Reference
from twinfill.networks.completion import SOFTENED_ROUNDS
from twinfill.networks.device import Runtime
from twinfill.proposals.spec import Kind, ProposalSpec, match_source

MIN_FOR_PARALLAX = 30
FEW_PLANES, FEW_ROUNDS = 2, 1
"""For each reference but the best. With several, depth is measured, and more planes or completion add only time."""
MAX_PATCHES = 700
"""That homographies are refined on. More add time, and little exactness."""


@dataclass(frozen=True, eq=False)
class DenseAlignment:
    coarse: CoarseAlignment
    crop: ReferenceCrop
    stereo: StereoPair
    matches: DenseMatches


@dataclass(frozen=True, eq=False)
class ReferenceProposals:
    """What one reference gives one window."""

    specs: list[ProposalSpec]
    layers: np.ndarray | None = None
    """The depth layer of each of its matches, or -1."""

    def from_reference(self, reference: Reference) -> Self:
        """The same maps into the same photo, of which other parts are set aside."""
        sources = {
            old: replace(
                old, reference=reference, crop=replace(old.crop, usable=usable_part(reference, old.crop.frame))
            )
            for old in {spec.source for spec in self.specs}
        }
        return replace(self, specs=[replace(spec, source=sources[spec.source]) for spec in self.specs])


def align_densely(window: Window, alignments: list[CoarseAlignment]) -> list[DenseAlignment]:
    """Match each reference on the known pixels, and against the others inside the hole. The best comes first."""
    searched = ~window.wide.hole & (distance_to(window.wide.filled) * window.wide.frame.step < window.context)

    def align(coarse: CoarseAlignment) -> DenseAlignment:
        pair = coarse.pair
        crop = ReferenceCrop.of(pair.reference, window.wide.frame, coarse.homography)
        boxes = Box.of(window.hole), Box.of(pair.reference.image)
        stereo = StereoPair.of(window.wide, crop, coarse.homography, boxes)
        seeds = stereo.in_window(pair.matches[pair.inliers])
        matches = match_densely(stereo, seeds, searched, rough=coarse is not alignments[0])
        return DenseAlignment(coarse, crop, stereo, matches)

    aligned = parallel_map(align, alignments)
    pooled = add_multi_view_depth([each.stereo for each in aligned], [each.matches for each in aligned], searched)
    return [DenseAlignment(a.coarse, a.crop, a.stereo, matches) for a, matches in zip(aligned, pooled, strict=True)]


def propose_from_dense(
    window: Window, alignment: DenseAlignment, runtime: Runtime, *, is_best: bool
) -> ReferenceProposals:
    stereo, dense = alignment.stereo, alignment.matches
    if len(dense.epipolar_matches) < MIN_FOR_PARALLAX:
        return _propose_without_depth(window, alignment, is_best)
    surfaces, rest, lines = run_concurrently(
        lambda: runtime.run(partial(complete_parallax, stereo, dense, SOFTENED_ROUNDS if is_best else FEW_ROUNDS)),
        lambda: _propose_without_depth(window, alignment, is_best),
        lambda: Lines.find(stereo.reference) if is_best else None,
    )
    by_depth = _warp_by_depth(window, alignment, surfaces, lines)
    specs = [ProposalSpec(kind.name.lower(), kind, rest.specs[0].source, warp) for kind, warp in by_depth.items()]
    return replace(rest, specs=specs + rest.specs)


def propose_from_coarse(window: Window, alignment: CoarseAlignment) -> ReferenceProposals:
    crop = ReferenceCrop.of(alignment.pair.reference, window.wide.frame, alignment.homography)
    warp = Warp.planar(alignment.homography, window.close.frame)
    source = match_source(window, alignment.pair, crop, warp)
    return ReferenceProposals([ProposalSpec("plane1", Kind.PLANE, source, warp)])


def _propose_without_depth(window: Window, alignment: DenseAlignment, is_best: bool) -> ReferenceProposals:
    flow, (planes, layers) = _warp_by_flow(window, alignment), _warp_by_layers(window, alignment, is_best)
    source = match_source(window, alignment.coarse.pair, alignment.crop, flow or planes[0])
    specs = [ProposalSpec("flow", Kind.FLOW, source, flow)] if flow else []
    specs += [ProposalSpec(f"plane{number}", Kind.PLANE, source, warp) for number, warp in enumerate(planes, 1)]
    return ReferenceProposals(specs, layers)


def _warp_by_depth(
    window: Window, alignment: DenseAlignment, surfaces: np.ndarray, lines: Lines | None
) -> dict[Kind, Warp]:
    stereo, dense = alignment.stereo, alignment.matches
    wide, close = window.wide.frame, window.close.frame
    target_points = transform_points(wide.from_photo, close.points)

    def warp(kind: Kind, surface: np.ndarray) -> tuple[Kind, Warp]:
        parallax, stretch = reproject(stereo, dense, surface, target_points)
        if lines and kind is Kind.PARALLAX:
            parallax += straighten(lines, window.wide.hole, dense.epipolar, surface, target_points)
        flow = transform_points(wide.to_photo, dense.epipolar.to_reference(target_points, parallax)) - close.points
        return kind, Warp(alignment.coarse.homography, close, flow, stretch)

    return dict(run_concurrently(lambda: warp(Kind.PARALLAX, surfaces[0]), lambda: warp(Kind.SMOOTH, surfaces[1])))


def _warp_by_flow(window: Window, alignment: DenseAlignment) -> Warp | None:
    if len(alignment.matches.patches.correlation) < MIN_FOR_PARALLAX:
        return None
    flow = interpolate_flow(alignment.matches.patches, window.wide.frame, window.close.frame)
    return Warp(alignment.coarse.homography, window.close.frame, flow)


def _warp_by_layers(window: Window, alignment: DenseAlignment, is_best: bool) -> tuple[list[Warp], np.ndarray]:
    """Each homography with its residual flow, and each match's depth layer."""
    coarse, stereo, patches = alignment.coarse, alignment.stereo, alignment.matches.patches
    pair, wide, close = coarse.pair, window.wide.frame, window.close.frame
    corners = stereo.in_photos(patches.corners().thinned(MAX_PATCHES // 3))
    inliers = np.r_[pair.inliers[coarse.near], np.ones(len(corners), bool)]
    fitted = propose_homographies(pair.matches[coarse.near] + corners, inliers, window.hole_points, pair.tolerance)
    layers = np.full(len(pair.matches), -1)
    layers[coarse.near] = fitted.layers[: np.count_nonzero(coarse.near)]
    patches = patches[:: len(patches.correlation) // MAX_PATCHES + 1]
    matches = stereo.in_photos(patches.matches)
    return [
        Warp(homography, close, fit_residual_flow(homography, matches, patches.precision, wide, close))
        for homography in fitted.homographies[: None if is_best else FEW_PLANES] or [coarse.homography]
    ], layers

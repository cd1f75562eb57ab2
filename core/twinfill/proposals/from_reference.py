"""A reference's proposals: by its completed depth, by interpolated flow, and by each depth layer's homography."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from twinfill.adjust.residual_flow import fit_residual_flow
from twinfill.align.coarse import CoarseAlignment
from twinfill.align.homographies import propose_homographies
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.stereo.dense import DenseMatches, match_densely
from twinfill.align.stereo.interpolation import interpolate_flow
from twinfill.align.stereo.multi_view import add_multi_view_depth
from twinfill.align.stereo.pair import StereoPair
from twinfill.align.stereo.reprojection import complete_parallax, reproject
from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import distance_to
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.threads import parallel_map, run_concurrently
from twinfill.networks.device import Runtime
from twinfill.proposals.spec import Kind, ProposalSpec, match_source

MIN_FOR_PARALLAX = 30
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


def align_densely(window: Window, alignments: list[CoarseAlignment]) -> list[DenseAlignment]:
    """Match each reference on the known pixels, and against the others inside the hole."""
    searched = ~window.wide.hole & (distance_to(window.wide.filled) * window.wide.frame.step < window.context)

    def align(coarse: CoarseAlignment) -> DenseAlignment:
        pair = coarse.pair
        crop = ReferenceCrop.of(pair.reference, window.wide.frame, coarse.homography)
        boxes = Box.of(window.hole), Box.of(pair.reference.image)
        stereo = StereoPair.of(window.wide, crop, coarse.homography, boxes)
        seeds = stereo.in_window(pair.matches[pair.inliers])
        return DenseAlignment(coarse, crop, stereo, match_densely(stereo, seeds, searched))

    aligned = parallel_map(align, alignments)
    pooled = add_multi_view_depth([each.stereo for each in aligned], [each.matches for each in aligned], searched)
    return [DenseAlignment(a.coarse, a.crop, a.stereo, matches) for a, matches in zip(aligned, pooled, strict=True)]


def propose_from_dense(window: Window, alignment: DenseAlignment, runtime: Runtime) -> ReferenceProposals:
    dense_warps, (plane_warps, layers) = run_concurrently(
        lambda: _warp_by_depth(window, alignment, runtime), lambda: _warp_by_layers(window, alignment)
    )
    dense_warps |= _warp_by_flow(window, alignment)
    source = match_source(window, alignment.coarse.pair, alignment.crop, [*dense_warps.values(), *plane_warps][0])
    specs = [ProposalSpec(kind.name.lower(), kind, source, warp) for kind, warp in dense_warps.items()]
    specs += [ProposalSpec(f"plane{number}", Kind.PLANE, source, warp) for number, warp in enumerate(plane_warps, 1)]
    return ReferenceProposals(specs, layers)


def propose_from_coarse(window: Window, alignment: CoarseAlignment) -> ReferenceProposals:
    crop = ReferenceCrop.of(alignment.pair.reference, window.wide.frame, alignment.homography)
    warp = Warp.planar(alignment.homography, window.close.frame)
    source = match_source(window, alignment.pair, crop, warp)
    return ReferenceProposals([ProposalSpec("plane1", Kind.PLANE, source, warp)])


def _warp_by_depth(window: Window, alignment: DenseAlignment, runtime: Runtime) -> dict[Kind, Warp]:
    stereo, dense = alignment.stereo, alignment.matches
    if len(dense.epipolar_matches) < MIN_FOR_PARALLAX:
        return {}
    wide, close = window.wide.frame, window.close.frame
    target_points = transform_points(wide.from_photo, close.points)
    surfaces = runtime.run(partial(complete_parallax, stereo, dense))
    warps = {}
    for kind, surface in zip((Kind.PARALLAX, Kind.SMOOTH), surfaces, strict=True):
        reference_points, stretch = reproject(stereo, dense, surface, target_points)
        flow = transform_points(wide.to_photo, reference_points) - close.points
        warps[kind] = Warp(alignment.coarse.homography, close, flow, stretch)
    return warps


def _warp_by_flow(window: Window, alignment: DenseAlignment) -> dict[Kind, Warp]:
    if len(alignment.matches.patches.correlation) < MIN_FOR_PARALLAX:
        return {}
    flow = interpolate_flow(alignment.matches.patches, window.wide.frame, window.close.frame)
    return {Kind.FLOW: Warp(alignment.coarse.homography, window.close.frame, flow)}


def _warp_by_layers(window: Window, alignment: DenseAlignment) -> tuple[list[Warp], np.ndarray]:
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
        for homography in fitted.homographies or [coarse.homography]
    ], layers

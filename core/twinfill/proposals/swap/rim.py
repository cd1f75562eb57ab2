"""Rigid alignment on the hole's own rim, for swapping in a face or a person that moved between the shots."""

import cv2
import numpy as np

from twinfill.align.coarse import CoarseAlignment
from twinfill.align.matches import Matches
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.warp import Warp
from twinfill.align.window import TargetCrop, Window
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.geometry import Homography, transform_points
from twinfill.imaging.pixels import grey
from twinfill.proposals.from_reference import DenseAlignment
from twinfill.proposals.spec import Kind, ProposalSpec, match_source

RIM = 0.12
"""The width that counts, as a part of the hole's size."""
GROUPS = 3
TOLERANCES = (2, 8)
"""Tight for one surface, and loose for the best compromise between several."""
MIN_MATCHES = 4
MISFIT_CAP = 0.12


def propose_swap(window: Window, coarse: CoarseAlignment, dense: DenseAlignment | None) -> ProposalSpec:
    """Of the similarities that groups of matches along the hole's rim share, the one that best continues that rim."""
    pair, reach = coarse.pair, RIM * window.box.area**0.5
    crop = dense.crop if dense else ReferenceCrop.of(pair.reference, window.wide.frame, coarse.homography)
    matches = pair.matches + dense.stereo.in_photos(dense.matches.patches.corners()) if dense else pair.matches
    matches = matches[matches.near(window.hole_points, reach, 4 * MIN_MATCHES)]
    candidates = [coarse.homography]
    for tolerance in TOLERANCES:
        left = matches
        for _ in range(GROUPS):
            if len(left) >= MIN_MATCHES and (found := _rigid(coarse.homography, left, tolerance * pair.tolerance)):
                candidates, left = [*candidates, found[0]], left[~found[1]]
    warp = Warp.planar(min(candidates, key=lambda each: _misfit(window.close, crop, each, reach)), window.close.frame)
    return ProposalSpec("swap", Kind.SWAP, match_source(window, pair, crop, warp), warp)


def _rigid(viewpoint: Homography, matches: Matches, tolerance: float) -> tuple[Homography, np.ndarray] | None:
    """The change of viewpoint after a shift, turn and zoom. Also the inliers."""
    seen = transform_points(np.linalg.inv(viewpoint), matches.reference_points)
    move, inliers = cv2.estimateAffinePartial2D(matches.target_points, seen, ransacReprojThreshold=tolerance)
    if move is None or not 0.25 < np.linalg.det(move[:, :2]) < 4:
        return None
    return viewpoint @ np.vstack([move, [0, 0, 1]]), inliers.ravel() > 0


def _misfit(target: TargetCrop, reference: ReferenceCrop, homography: Homography, reach: float) -> float:
    """How badly the edges that cross the rim are broken."""
    seen, usable = reference.sample(transform_points(homography, target.frame.points))
    nearness = np.exp(-target.distance * target.frame.step / reach) * ~target.hole + 1e-9
    difference = grey(seen - target.image) * ~target.hole
    difference -= gaussian_blur(difference, 8)
    return float(np.average(np.where(usable, np.minimum(np.abs(difference), MISFIT_CAP), MISFIT_CAP), weights=nearness))

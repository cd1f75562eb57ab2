"""How one reference meets one window, before any dense work: its matches, its plane, and how much it sees."""

from dataclasses import dataclass

import numpy as np

from twinfill.align.matches import Matches
from twinfill.align.planes import fit_plane
from twinfill.align.stereo import StereoPair, WorkingCopy
from twinfill.imaging.boxes import Box
from twinfill.imaging.geometry import Homography, area_scale, transform_points
from twinfill.imaging.threads import unlocked_property
from twinfill.inputs import Reference
from twinfill.window import Window

NEAR = 1.5
"""In widths of the window's context."""
FEWEST_NEAR = 60
PLANE_TOLERANCE = 5.0


@dataclass(frozen=True, eq=False)
class Pairing:
    """A reference and its matches with the whole target."""

    index: int
    reference: Reference
    matches: Matches
    static: np.ndarray
    """Which matches obey the epipolar geometry."""
    tolerance: float
    """How exact a match is, in the target's pixels."""


@dataclass(frozen=True, eq=False)
class Link:
    pairing: Pairing
    window: Window
    plane: Homography
    near: np.ndarray
    """Which matches lie around the hole."""

    @unlocked_property
    def copy(self) -> WorkingCopy:
        return WorkingCopy.of(self.pairing.reference, self.window.wide.frame, self.plane)

    @unlocked_property
    def pair(self) -> StereoPair:
        boxes = Box.of(self.window.hole), Box.of(self.pairing.reference.image)
        return StereoPair.of(self.window.wide, self.copy, self.plane, boxes)

    @property
    def coverage(self) -> float:
        return coverage(self.pairing.reference, self.plane, self.window)

    @property
    def promise(self) -> float:
        """For ranking: it should see the hole, in detail, from a viewpoint that matches well around it."""
        detail = min(float(np.median(area_scale(self.plane, self.window.spots))), 1.0) ** 0.25
        around = self.pairing.matches[self.pairing.static].near(self.window.spots, NEAR * self.window.context, 1)
        return self.coverage * detail * float(np.log(2 + np.count_nonzero(around)))


def link_up(pairing: Pairing, window: Window) -> Link | None:
    if not len(pairing.matches):
        return None
    near = pairing.matches.near(window.spots, NEAR * window.context, FEWEST_NEAR)
    for chosen in (near & pairing.static, pairing.static):
        plane = fit_plane(pairing.matches[chosen], window.spots, PLANE_TOLERANCE * pairing.tolerance)
        if plane is not None:
            return Link(pairing, window, plane, near)
    return None


def coverage(reference: Reference, plane: Homography, window: Window) -> float:
    """The part of the hole that the reference shows through that plane."""
    there = transform_points(plane, window.spots).round()
    columns, rows = there[((there >= 0) & (there < Box.of(reference.image).size)).all(1)].astype(int).T
    hidden = 0 if reference.exclude is None else np.count_nonzero(reference.exclude[rows, columns])
    return (len(rows) - hidden) / len(window.spots)

"""The geometry of two views of a still scene: each point moves along its epipolar line, by its depth."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from twinfill.align.matches import Matches, fit_fundamental
from twinfill.imaging.basis import gaussian_basis
from twinfill.imaging.boxes import Box, Size
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, Positions, norm, pixel_grid, transform_points
from twinfill.imaging.regression import robust_regression
from twinfill.imaging.sampling import sample

TOLERANCE = 1.0
SIDEWAYS = np.array([[0.0, 0, 0], [0, 0, -1], [0, 1, 0]])
"""Any fundamental matrix that moves nothing suits a flat scene or a tripod, where none can be found."""
DISTORTION_SIDE = 6
DISTORTION_STIFFNESS = 0.3
"""Lower follows the lenses' distortion more closely, and wrong matches too."""
DISTORTION_NOISES = (1.6, 0.8, 0.4, 0.4)
DISTORTION_SIZE = (48, 48)


@dataclass(frozen=True, eq=False)
class EpipolarGeometry:
    """Plane plus parallax: a point moves by `homography`, then by `parallax * epipole`, and slightly by the lenses.

    Parallax is linear in position on any flat surface, and one unit of it moves a point by about a pixel.
    """

    homography: Homography
    epipole: np.ndarray
    distortion_frame: Frame
    distortion: np.ndarray

    @classmethod
    def fit(cls, matches: Matches, near: Matches, size: Size) -> Self:
        """Both views are roughly aligned in one window of `size`. `near` are the matches that lie in it."""
        fundamental, _ = fit_fundamental(matches, TOLERANCE)
        fundamental = SIDEWAYS if fundamental is None else fundamental
        anchors = np.array([[0.5, 0.5], [0, 0], [1, 0], [0, 1], [1, 1]]) * size
        epipole = np.linalg.svd(fundamental)[0][:, 2]
        epipole = epipole / norm(epipole[:2] - anchors * epipole[2]).mean()
        homography = _homography_nearest_identity(fundamental, epipole, anchors)
        straight = cls(
            homography, epipole, Frame(Box(0, 0, *size), DISTORTION_SIZE), np.zeros((*DISTORTION_SIZE, 2), np.float32)
        )
        return replace(straight, distortion=straight._fit_distortion(near))

    def direction(self, reference_points: Positions) -> np.ndarray:
        """How far, and which way, one unit of parallax moves a point of the reference."""
        return np.asarray(self.epipole[:2], np.float32) - reference_points * np.asarray(self.epipole[2], np.float32)

    def to_reference(self, target_points: Positions, parallax: np.ndarray | float) -> Positions:
        on_plane = transform_points(self.homography, target_points)
        reference_points = on_plane + self.direction(on_plane) * np.asarray(parallax, np.float32)[..., None]
        return reference_points + self._distortion_at(reference_points)

    def split(self, matches: Matches) -> tuple[np.ndarray, np.ndarray]:
        """Each match's parallax, and how many pixels it lies off its line."""
        on_plane = transform_points(self.homography, matches.target_points)
        offset, direction = (
            matches.reference_points - self._distortion_at(matches.reference_points) - on_plane,
            self.direction(on_plane),
        )
        along = (offset * direction).sum(-1) / (np.square(direction).sum(-1) + 1e-4)
        return along, (offset * _normal(direction)).sum(-1)

    def facing(self, matches: Matches, to_cameras: tuple[Homography, Homography]) -> Self:
        """The same geometry, with more parallax meaning nearer. `to_cameras` turn each view's pixels into rays."""
        if len(matches) < 5:
            return self
        first, second = to_cameras
        essential = np.linalg.inv(second).T @ np.cross(self.epipole, self.homography.T).T @ np.linalg.inv(first)
        some = matches.thinned(60)
        rays = transform_points(first, some.target_points), transform_points(second, some.reference_points)
        travel = cv2.recoverPose(essential, *rays, np.eye(3), distanceThresh=1e9)[2].ravel()
        ahead = np.sign(second[2] @ (*some.reference_points.mean(0), 1))
        return self if ahead * travel @ second @ self.epipole >= 0 else replace(self, epipole=-self.epipole)

    def _distortion_at(self, reference_points: Positions) -> np.ndarray:
        return sample(self.distortion, transform_points(self.distortion_frame.from_photo, reference_points))

    def _fit_distortion(self, near: Matches) -> np.ndarray:
        size, across = self.distortion_frame.box.size, self.split(near)[1]
        basis = gaussian_basis(near.reference_points, size, DISTORTION_SIDE).astype(np.float64)
        weights = robust_regression(
            basis, across, DISTORTION_NOISES, ridge=DISTORTION_STIFFNESS, start=np.zeros(DISTORTION_SIDE**2)
        )
        grid = transform_points(self.distortion_frame.to_photo, pixel_grid(DISTORTION_SIZE))
        return (
            _normal(self.direction(grid))
            * (gaussian_basis(grid, size, DISTORTION_SIDE) @ np.asarray(weights, np.float32))[..., None]
        )


def _homography_nearest_identity(fundamental: np.ndarray, epipole: np.ndarray, anchors: np.ndarray) -> Homography:
    """Of the homographies that keep points on their epipolar lines, the one that moves `anchors` least."""
    some_plane = np.cross(epipole, fundamental.T).T
    points = np.c_[anchors, np.ones(len(anchors))]
    rows = (np.cross(points, epipole)[:, :2, None] * points[:, None, :]).reshape(-1, 3)
    tilt = np.linalg.lstsq(rows, -np.cross(points, points @ some_plane.T)[:, :2].ravel())[0]
    homography = some_plane + np.outer(epipole, tilt)
    return homography / (homography[2] @ points[0])


def _normal(direction: np.ndarray) -> np.ndarray:
    return direction[..., ::-1] * np.asarray([-1, 1], np.float32) / np.maximum(norm(direction), 0.1)[..., None]

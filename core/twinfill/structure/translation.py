"""Patch-offset statistics, the dominant structure lines in them, and translations (Section III-A)."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.imaging.filters import dilate, gaussian_blur
from twinfill.imaging.geometry import Positions, pixel_grid
from twinfill.imaging.sampling import sample
from twinfill.structure.pyramid import TEXTURE, PyramidLevel, at, positions_of, stratified_sample
from twinfill.structure.transforms import Transforms, angle_between, shift_by, unit_vector

PATCH, DIMENSIONS = 5, 15
"""A patch's side and principal components. More find closer matches, at a cost in proportion."""
BATCH = 32
"""Patches at a time, so that their distances stay in the processor's cache."""
MIN_OFFSET = 1 / 15
"""The paper's tau, as a part of the picture's length."""
WEAKEST_LINE = 0.6
"""The paper's lambda_line."""
MAX_LINES, LINE_WIDTH, LINE_GAP = 3, 1.0, np.pi / 9
"""Their number, width and least angle apart. Laxer finds weaker lines, each of which brings transforms to test."""
PEAKS = 40
"""More peaks catch rarer repeats, and each must be judged."""


@dataclass(frozen=True, eq=False)
class PatchIndex:
    """Every patch of a level, reduced to its principal components for an exact search by one matrix product."""

    level: PyramidLevel
    queries: Positions
    """The patches that vote: mostly textured ones near the hole."""
    basis: np.ndarray
    table: np.ndarray
    """(DIMENSIONS + 1, pixels): -2 p above |p|^2, so that (q, 1) times it ranks them as |p - q|^2 does."""

    def offsets(self, linear: np.ndarray, every: int = 1) -> np.ndarray:
        """For each query at p, v such that the patch at `linear` p + v is most like it (eq. 9)."""
        points, shape = self.queries[::every], self.level.hole.shape
        if not len(points):
            return points
        around = (pixel_grid((PATCH, PATCH)) - PATCH // 2).reshape(-1, 2) @ np.linalg.inv(linear).T
        patches = sample(self.level.picture, (points[:, None] + around).astype(np.float32))
        queries = np.c_[patches.reshape(len(points), -1) @ self.basis, np.ones(len(points), np.float32)]
        near, nearest = int(MIN_OFFSET * max(shape)), []
        for start in range(0, len(points), BATCH):
            distances = queries[start : start + BATCH] @ self.table
            for row, (x, y) in zip(distances, points[start : start + BATCH].astype(int).tolist(), strict=True):
                row.reshape(shape)[max(y - near, 0) : y + near + 1, max(x - near, 0) : x + near + 1] = np.inf
            nearest.append(distances.argmin(1))
        rows, columns = np.unravel_index(np.concatenate(nearest), shape)
        return np.c_[columns, rows] - points @ linear.T


def index_patches(level: PyramidLevel, queries: int) -> PatchIndex:
    reach = PATCH // 2
    padded = cv2.copyMakeBorder(level.picture, *[reach] * 4, cv2.BORDER_REPLICATE)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (PATCH, PATCH, padded.shape[2]))
    patches = windows.reshape(level.hole.size, -1)
    some = patches[:: len(patches) // 500 + 1]
    some = some - some.mean(0)
    basis = np.linalg.eigh(some.T @ some)[1][:, -DIMENSIONS:]
    reduced, usable = patches @ basis, ~dilate(~level.source, reach).ravel()
    table = np.vstack([-2 * reduced.T, np.where(usable, np.einsum("nd,nd->n", reduced, reduced), np.float32(1e9))])
    nearness = ~dilate(~level.known, reach) / (level.distance + 2 * PATCH) ** 3
    interest = gaussian_blur(level.picture[..., TEXTURE], reach) + 0.02
    return PatchIndex(level, stratified_sample(nearness * interest * usable.any(), queries), basis, table)


def dominant_lines(offsets: Positions) -> list[float]:
    """The angles of the lines through the origin on which most offsets lie (eq. 11), strongest first."""
    angles = np.arange(180) * np.pi / 180
    votes = np.maximum(1 - np.abs(offsets @ unit_vector(angles + np.pi / 2).T) / (1.5 * LINE_WIDTH), 0)
    needed = WEAKEST_LINE * votes.sum(0).max()
    lines: list[float] = []
    while len(lines) < MAX_LINES and (tally := votes.sum(0)).max() > needed:
        best = tally.argmax()
        lines.append(float(angles[best]))
        votes = votes[votes[:, best] == 0] * (angle_between(angles, angles[best]) > LINE_GAP)
    return lines


def offset_peaks(offsets: Positions, count: int, lines: list[float]) -> Positions:
    """The peaks of the offsets' frequency (eq. 10), where those on a structure line count twice (eq. 12)."""
    if not len(offsets):
        return offsets
    on_line = (np.abs(offsets @ unit_vector(np.array(lines) + np.pi / 2).T) <= LINE_WIDTH).any(1)
    corner = np.floor(offsets.min(0)) - 2
    cells = np.rint(offsets - corner).astype(int)
    frequency = np.zeros(cells.max(0)[::-1] + 3, np.float32)
    np.add.at(frequency, (cells[:, 1], cells[:, 0]), 1.0 + on_line)
    frequency = gaussian_blur(frequency, 0.7)
    peaks = positions_of((frequency > 0) & (frequency == cv2.dilate(frequency, None)))
    return peaks[np.argsort(-at(frequency, peaks), kind="stable")[:count]] + corner


def translations(level: PyramidLevel, offsets: Positions, lines: list[float]) -> Transforms:
    """The commonest offsets and their repeats, each patch's own, and slides that reach across any hole."""
    peaks = offset_peaks(offsets, PEAKS, lines)
    repeats = [peaks, -peaks, *(peaks[: PEAKS // 4] * times for times in (2, -2, 3, -3))]
    along_lines = [unit_vector(line) * level.radius * np.linspace(-6, 6, 24)[:, None] for line in lines]
    compass = [unit_vector(np.arange(12) * np.pi / 6) * (level.radius * times + 1) for times in (0.5, 1.2, 2.2)]
    return level.in_photo(shift_by(np.unique(np.concatenate([*repeats, offsets, *along_lines, *compass]), axis=0)))

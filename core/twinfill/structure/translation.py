"""Patch-offset statistics, the dominant structure lines in them, and translations (Section III-A)."""

import cv2
import numpy as np

from twinfill.imaging.filters import dilate, gaussian_blur
from twinfill.imaging.geometry import Positions, pixel_grid
from twinfill.imaging.sampling import sample
from twinfill.structure.pyramid import PyramidLevel, at, positions_of, stratified_sample
from twinfill.structure.transforms import Transforms, angle_between, translation_matrices, unit_vector

PATCH = 5
DIMENSIONS = 15
SHORTEST_OFFSET = 1 / 15
"""The paper's tau, as a part of the picture's length."""
WEAKEST_LINE = 0.6
MAX_LINES = 3
LINE_WIDTH = 1.0
LINE_GAP = np.pi / 9
BATCH = 32
PEAKS = 40
COMPASS = np.arange(12) * np.pi / 6


class PatchIndex:
    """Every patch that may be copied, reduced to its principal components for an exact search."""

    def __init__(self, level: PyramidLevel, count: int) -> None:
        self.level, reach = level, PATCH // 2
        self._around = (pixel_grid((PATCH, PATCH)) - reach).reshape(-1, 2)
        nearness = ~dilate(~level.known, reach) / (level.distance + 2 * PATCH) ** 3
        self.points = stratified_sample(nearness * (gaussian_blur(level.picture[..., 3], reach) + 0.02), count)
        padded = cv2.copyMakeBorder(level.picture, *[reach] * 4, cv2.BORDER_REPLICATE)
        windows = np.lib.stride_tricks.sliding_window_view(padded, (PATCH, PATCH, padded.shape[2]))
        patches = windows.reshape(level.hole.size, -1)
        some = patches[:: len(patches) // 500 + 1]
        self._basis = _principal_axes(some - some.mean(0))
        reduced = patches @ self._basis
        usable = ~dilate(~level.source, reach).ravel()
        self._table = np.c_[-2 * reduced, np.where(usable, np.square(reduced).sum(1), 1e9)].astype(np.float32).T.copy()
        if not usable.any():
            self.points = self.points[:0]

    def offsets(self, turn: np.ndarray, every: int = 1) -> np.ndarray:
        """For patches near the hole, v such that the patch at `turn` p + v is most like that at p (eq. 9)."""
        points, shape = self.points[::every], self.level.hole.shape
        if not len(points):
            return points
        places = (points[:, None] + self._around @ np.linalg.inv(turn).T).astype(np.float32)
        reduced = sample(self.level.picture, places).reshape(len(points), -1) @ self._basis
        queries, least = np.c_[reduced, np.ones(len(points), np.float32)], int(SHORTEST_OFFSET * max(shape)) + 1
        found = []
        for start in range(0, len(points), BATCH):
            errors = queries[start : start + BATCH] @ self._table
            for error, (x, y) in zip(errors, points[start : start + BATCH].astype(int).tolist(), strict=True):
                error.reshape(shape)[max(y - least + 1, 0) : y + least, max(x - least + 1, 0) : x + least] = np.inf
            found.append(errors.argmin(1))
        return np.stack(np.divmod(np.concatenate(found), shape[1])[::-1], 1) - points @ turn.T


def _principal_axes(rows: np.ndarray) -> np.ndarray:
    return np.linalg.eigh(rows.T @ rows)[1][:, -DIMENSIONS:].astype(np.float32)


def dominant_lines(offsets: Positions) -> list[float]:
    """The angles of the lines through the origin on which most offsets lie (eq. 11), strongest first."""
    angles, first = np.arange(180) * np.pi / 180, 0.0
    lines: list[float] = []
    votes = np.maximum(1 - np.abs(offsets @ unit_vector(angles + np.pi / 2).T) / (1.5 * LINE_WIDTH), 0)
    while len(lines) < MAX_LINES:
        tally = votes.sum(0)
        best = tally.argmax()
        first = first or tally[best]
        if tally[best] <= WEAKEST_LINE * first:
            break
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
    peaks = positions_of((frequency > 0) & (frequency == cv2.dilate(frequency, np.ones((3, 3), np.uint8))))
    return peaks[np.argsort(-at(frequency, peaks), kind="stable")[:count]] + corner


def translations(level: PyramidLevel, offsets: Positions, lines: list[float]) -> Transforms:
    """The commonest offsets and their repeats, each patch's own, and slides that reach across any hole."""
    peaks, depth = offset_peaks(offsets, PEAKS, lines), level.depth.max()
    repeats = [peaks * times for times in (1, -1)] + [peaks[: PEAKS // 4] * times for times in (2, -2, 3, -3)]
    slides = [unit_vector(line) * depth * np.linspace(-6, 6, 24)[:, None] for line in lines]
    around = [unit_vector(COMPASS) * (depth * times + 1) for times in (0.5, 1.2, 2.2)]
    return level.in_photo(
        translation_matrices(np.unique(np.concatenate([*repeats, offsets, *slides, *around]), axis=0))
    )

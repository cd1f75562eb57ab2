"""Choosing the few frames of a clip that are worth giving to the engine: sharp ones that show the hole clear.

This is only a cheap first pass. Each candidate is aligned by one homography, and the frames vote on the colour of the
scene at points in the hole. The engine then aligns the chosen ones properly, and looks for what still blocks them.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Mask, Size
from twinfill.imaging.filters import dilate, gaussian_blur, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.pixels import grey
from twinfill.imaging.regression import correlation
from twinfill.photo.clips import Clip, decoded_frames, frame_pixels, read_frames
from twinfill.photo.colour import for_display
from twinfill.photo.raster import Photo
from twinfill.progress import NEVER_CANCELLED, CancelToken

CANDIDATES = 48  # Each costs about 25 ms. More would catch briefer gaps between passers-by.
NEARBY_SECONDS = 2  # Further from the target's own frame, candidates thin out: the light and the view drift.
WORKING_SIDE = 640
FEATURES, MIN_INLIERS = 700, 15
MIN_CORRELATION = 0.6  # With too few matches, a frame this like the target is taken not to have moved.
HOLE_POINTS, RIM_POINTS, SCENE_POINTS = 1000, 300, 1000
RIM_WIDTH = 10
SAME_COLOUR = 22  # In levels of 255. Noise and a pixel of misalignment stay below, and most clothes above.
TARGET_VOTE = 0.25  # A frame that repeats the target at a point may show the subject there, so it counts this much.
PALETTE_BINS = 8
SHOWN_ANYWAY = 0.02  # The worth of scenery inside a loosely painted hole, which even a blocked frame shows.
VIEW_WORTH = np.array([1, 0.12, 0.06, 0.02])  # Of a point's first view and later ones, which only measure its depth.
MIN_GAIN = 0.04  # Of the first frame's worth. One that adds less is not worth its time in the engine.
SAME_MOMENT = 0.06  # Of the time searched. Frames nearer than this repeat each other's flaws.


@dataclass(frozen=True, eq=False)
class AlignedFrame:
    seconds: float
    sharpness: float
    colours: np.ndarray
    """(points, 3), matched to the target's. NaN where the point is outside the frame."""


def pick_frames(
    clip: Clip,
    target: Photo,
    hole: Mask | None,
    count: int = 4,
    token: CancelToken = NEVER_CANCELLED,
    *,
    around: float | None = None,
    with_file: bool = True,
) -> list[Photo]:
    """At most `count` frames, and none if the clip shows another scene.

    With no hole they are the sharpest of each stretch of time. `around` is the target's own time, if it is a frame.
    """
    times = _candidate_times(clip.seconds, around)
    size = _working_size(target.size)
    small = for_display(resize(target.pixels, size), target)
    has_hole = hole is not None and hole.any()
    small_hole = Frame(Box.of(hole), size).mask(hole) if hole is not None else np.zeros(size[::-1], bool)
    parts = (
        (small_hole, HOLE_POINTS),
        (dilate(small_hole, RIM_WIDTH) & ~small_hole, RIM_POINTS),
        (~small_hole, SCENE_POINTS),
    )
    inside, rim, scene = (_points_in(mask, number) for mask, number in parts)
    points = np.concatenate([inside, rim, scene])
    own = _colours_at(small, points)

    def align(detector: cv2.Feature2D, times: list[float]) -> list[AlignedFrame]:
        return _aligned_frames(clip, times, detector, small, small_hole, points, own, len(inside), token)

    # SIFT reaches views that are further apart than ORB does, and takes several times as long.
    frames = align(cv2.ORB_create(FEATURES, fastThreshold=10), times) or align(
        cv2.SIFT_create(3 * FEATURES, contrastThreshold=0.01), times[::3]
    )
    if around is not None:
        frames = _without_the_frame_at(frames, around)
    if not frames:
        return []
    if has_hole:
        clear, hidden = _clear_points(np.stack([frame.colours for frame in frames]), own, len(inside), len(rim))
        chosen = _covering(frames, clear, np.where(hidden, 1, SHOWN_ANYWAY), count)
    else:
        stretches = np.array_split(np.arange(len(frames)), min(count, len(frames)))
        chosen = [max((frames[index] for index in each), key=lambda frame: frame.sharpness) for each in stretches]
    token.check()
    return read_frames(clip, [frame.seconds for frame in chosen], with_file=with_file)


def _candidate_times(length: float, around: float | None) -> list[float]:
    if around is None:
        return np.linspace(0, length, CANDIDATES).tolist()
    first, last = np.arcsinh(np.array([-around, length - around]) / NEARBY_SECONDS)
    return (around + NEARBY_SECONDS * np.sinh(np.linspace(first, last, CANDIDATES))).tolist()


def _aligned_frames(
    clip: Clip,
    times: list[float],
    detector: cv2.Feature2D,
    target: np.ndarray,
    hole: Mask,
    points: np.ndarray,
    own: np.ndarray,
    inside: int,
    token: CancelToken,
) -> list[AlignedFrame]:
    """Those that show the target's scene. `own` has its colours at `points`, whose first `inside` are in the hole."""
    features, size, aligned = _features(detector, target, ~hole), _working_size(clip.size), []
    last_known = np.diag([size[0] / target.shape[1], size[1] / target.shape[0], 1])
    for seconds, frame in decoded_frames(clip, times):
        token.check()
        pixels = frame_pixels(frame, size)
        homography = _homography(features, _features(detector, pixels)) if len(features[0]) >= MIN_INLIERS else None
        last_known = last_known if homography is None else homography
        colours = _colours_at(pixels, transform_points(last_known, points))
        if homography is not None or _rank_correlation(colours[inside:], own[inside:]) > MIN_CORRELATION:
            aligned.append(AlignedFrame(seconds, _sharpness(pixels), _tone_matched(colours, own, inside)))
    return aligned


def _features(detector: cv2.Feature2D, pixels: np.ndarray, allowed: Mask | None = None) -> tuple:
    """Points, and their descriptors."""
    mask = None if allowed is None else allowed.view(np.uint8)
    keypoints, descriptors = detector.detectAndCompute(grey(pixels), mask)
    return cv2.KeyPoint_convert(keypoints), descriptors


def _homography(target: tuple, frame: tuple) -> np.ndarray | None:
    (target_points, target_descriptors), (frame_points, frame_descriptors) = target, frame
    if len(frame_points) < MIN_INLIERS:
        return None
    norm = cv2.NORM_HAMMING if target_descriptors.dtype == np.uint8 else cv2.NORM_L2
    matches = cv2.BFMatcher(norm, crossCheck=True).match(target_descriptors, frame_descriptors)
    if len(matches) < MIN_INLIERS:
        return None
    pairs = np.array([(target_points[each.queryIdx], frame_points[each.trainIdx]) for each in matches])
    homography, inliers = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.USAC_MAGSAC, 3.0, maxIters=2000)
    return homography if homography is not None and inliers.sum() >= MIN_INLIERS else None


def _rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's, since dark passers-by on a plain floor would outweigh the floor's own faint tones."""
    shared = np.isfinite(first[:, 0])
    if np.count_nonzero(shared) < MIN_INLIERS:
        return 0.0
    ranks = (np.searchsorted(np.sort(levels), levels) for levels in (first[shared].sum(1), second[shared].sum(1)))
    return correlation(*ranks)


def _without_the_frame_at(frames: list[AlignedFrame], seconds: float) -> list[AlignedFrame]:
    """The last that starts by then is the target itself, or so near it as to show the same."""
    own = max((frame.seconds for frame in frames if frame.seconds <= seconds + 1e-4), default=None)
    return [frame for frame in frames if frame.seconds != own]


def _clear_points(colours: np.ndarray, own: np.ndarray, inside: int, rim: int) -> tuple[Mask, Mask]:
    """In the hole: where each frame shows the scene's colour, by a vote, and where the target hides it."""
    like_target = _same(colours, own)
    # Whatever crosses the rim is probably in the hole too.
    clean_rim = like_target[:, inside : inside + rim].mean(1, keepdims=True) if rim else 1
    seen = colours[:, :inside]
    votes = np.where(like_target[:, :inside], TARGET_VOTE, 1) * (0.1 + clean_rim) ** 2
    votes = votes * (1.05 - _subject_likelihood(seen, own[:inside], own[inside:]))
    agreeing = np.stack([_same(seen, each) for each in seen])
    winner = np.einsum("fgp,gp->fp", agreeing, votes).argmax(0)
    each_point = np.arange(inside)
    return agreeing[winner, :, each_point].T, ~like_target[winner, each_point]


def _subject_likelihood(colours: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """From 0 to 1: how much commoner each colour is in the target's hole than around it. It holds in any pose."""

    def bins(values: np.ndarray) -> np.ndarray:
        levels = np.clip(np.nan_to_num(values) * PALETTE_BINS // 256, 0, PALETTE_BINS - 1)
        return (levels @ PALETTE_BINS ** np.arange(3)).astype(int)

    subject, scene = (
        np.bincount(bins(each), minlength=PALETTE_BINS**3) / max(len(each), 1) for each in (inside, outside)
    )
    return (subject / (subject + scene + 1 / HOLE_POINTS))[bins(colours)]


def _covering(frames: list[AlignedFrame], clear: Mask, wanted: np.ndarray, count: int) -> list[AlignedFrame]:
    """Greedily, each the frame that shows most of what is still wanted, weighted by its sharpness."""
    seconds, sharpness = np.array([(frame.seconds, frame.sharpness) for frame in frames]).T
    worth = np.minimum(sharpness / (np.quantile(sharpness, 0.8) + 1e-9), 1) + 1e-3
    chosen: list[AlignedFrame] = []
    gains: list[float] = []
    views = np.zeros(len(wanted), int)
    for _ in range(min(count, len(frames))):
        gain = worth * (clear @ (wanted * VIEW_WORTH.take(views, mode="clip")) + 1e-3)
        best = int(gain.argmax())
        if gains and gain[best] < MIN_GAIN * gains[0]:
            break
        chosen.append(frames[best])
        gains.append(gain[best])
        views += clear[best]
        worth *= 1 - 0.5 * np.exp(-np.abs(seconds - seconds[best]) / (SAME_MOMENT * np.ptp(seconds) + 1e-9))
        worth[best] = 0
    return chosen


def _tone_matched(colours: np.ndarray, own: np.ndarray, inside: int) -> np.ndarray:
    """A phone develops its stills and its video differently. This matches their quantiles outside the hole."""
    shared = inside + np.flatnonzero(np.isfinite(colours[inside:, 0]))
    if len(shared) < MIN_INLIERS:
        return colours
    theirs, ours = (np.quantile(each[shared], np.linspace(0.05, 0.95, 7), axis=0) for each in (colours, own))
    shifts = [np.interp(colours[:, each], theirs[:, each], ours[:, each] - theirs[:, each]) for each in range(3)]
    return colours + np.stack(shifts, 1)


def _sharpness(pixels: np.ndarray) -> float:
    """The second derivative's energy, as a geometric mean over directions: a shake blurs only along itself."""
    levels = grey(pixels).astype(np.float32)
    middle = 2 * levels[1:-1, 1:-1]
    neighbours = (np.s_[1:-1, :-2], np.s_[1:-1, 2:]), (np.s_[:-2, 1:-1], np.s_[2:, 1:-1])
    diagonals = (np.s_[:-2, :-2], np.s_[2:, 2:]), (np.s_[:-2, 2:], np.s_[2:, :-2])
    energies = [np.mean((levels[before] + levels[after] - middle) ** 2) for before, after in neighbours + diagonals]
    return float(np.prod(energies, dtype=np.float64) ** 0.25)


def _same(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.abs(first - second).max(-1) < SAME_COLOUR


def _colours_at(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    smooth = gaussian_blur(pixels, 1.5).astype(np.float32)
    return cv2.remap(smooth, points[None].astype(np.float32), None, cv2.INTER_NEAREST, borderValue=(np.nan,) * 3)[0]


def _points_in(mask: Mask, count: int) -> np.ndarray:
    points = np.argwhere(mask)[:, ::-1].astype(np.float32)
    return np.random.default_rng(0).choice(points, min(count, len(points)), replace=False)


def _working_size(size: Size) -> Size:
    return Box(0, 0, *size).scaled_size(WORKING_SIDE / max(size))

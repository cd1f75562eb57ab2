"""CompletionSamples for the completion network: hide part of a measured pair, and ask for its parallax back."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from twinfill.imaging.regression import cauchy, robust_regression
from twinfill.networks.completion import Completion, CompletionInputs, complete
from twinfill.training.holes import distance_outside, random_bars

SIDE = 272
CONTEXT = 60
MIN_POINTS = 40
VISIBLE_SHIFT = 0.6
"""The misplacement, in working pixels, past which an edge's error stops growing with its square."""
STEEPEST = 0.12
FLOOR = 0.05


@dataclass(frozen=True, eq=False)
class CompletionSample:
    gap: CompletionInputs
    places: Tensor
    parallax: Tensor
    reach: Tensor
    """Pixels that a unit of parallax moves each hidden point."""
    importance: Tensor

    def error(self, surface: Tensor) -> Tensor:
        """Stands for the error of the picture in decibels: only misplaced edges show."""
        shift = (self.gap.samples_at(self.places).read(surface) - self.parallax) * self.reach
        return 10 * (self.importance @ (shift / VISIBLE_SHIFT).square().log1p() + FLOOR).log10()


def completion_loss(
    network: Completion, sample: dict[str, Tensor], random: np.random.Generator
) -> tuple[Tensor, dict[str, float]] | None:
    exercise = cut_exercise(sample, random)
    if exercise is None:
        return None
    *earlier, last = (exercise.error(surface) for surface in complete(exercise.gap, network)[1:])
    figures = {}
    if not torch.is_grad_enabled():
        figures["gain in dB"] = float(exercise.error(complete(exercise.gap, None)[-1]) - last)
    return 0.4 * torch.stack(earlier).mean() + 0.6 * last, figures


def cut_exercise(sample: dict[str, Tensor], random: np.random.Generator) -> CompletionSample | None:
    names = "places", "parallax", "quality", "slope", "epipole"
    places, parallax, quality, slope, epipole = (sample[name].cpu().numpy() for name in names)
    size, zoom = np.array(sample["reference"].shape[:0:-1]), random.uniform(0.7, 1.25)
    side, centre = min(round(SIDE / zoom), *size), places[random.integers(len(places))]
    corner = np.clip(centre - side / 2, 0, size - side).astype(int)
    reference = sample["reference"][:, corner[1] : corner[1] + side, corner[0] : corner[0] + side].float()
    zoom, turn = SIDE / side, np.diag(random.choice((-1, 1), 2))[random.permutation(2)]

    def placed(points: np.ndarray) -> np.ndarray:
        return np.asarray((points - corner - (side - 1) / 2) * zoom @ turn.T + (SIDE - 1) / 2, np.float32)

    def direction_at(points: np.ndarray) -> np.ndarray:
        photo_points = (points - (SIDE - 1) / 2) @ turn / zoom + corner + (side - 1) / 2
        return np.asarray((epipole[:2] - photo_points * epipole[2]) @ turn.T, np.float32)

    places = placed(places)
    inside = ((places >= 0) & (places < SIDE - 1)).all(1)
    places, quality, slope, direction = (
        places[inside],
        quality[inside],
        slope[inside] @ turn.T,
        direction_at(places[inside]),
    )
    if len(places) < 4 * MIN_POINTS:
        return None
    parallax = np.asarray(_flattened(places, parallax[inside]) * zoom * random.uniform(0.8, 1.7), np.float32)
    bars = random_bars(random, np.clip(placed(centre), 0.15 * SIDE, 0.85 * SIDE), SIDE * random.uniform(0.55, 1.05))
    distance = distance_outside(bars, places - direction * parallax[:, None])
    known = (distance > 2) & (distance < CONTEXT)
    hidden = (distance < 0) & ((quality[:, 2] * quality[:, 3] > 0) | (quality[:, 1] > 0.9))
    if min(known.sum(), hidden.sum()) < MIN_POINTS:
        return None
    rows, columns = CompletionInputs.grid_shape(SIDE, SIDE)
    nodes = (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1) + 0.5) * SIDE / rows - 0.5
    reach = np.linalg.norm(direction[hidden], axis=1)
    importance = np.minimum(np.abs((slope * direction)[hidden].sum(1)) / (reach + 1e-6), STEEPEST) ** 1.5 + 1e-6

    def tensors(*arrays: np.ndarray) -> list[Tensor]:
        return [torch.from_numpy(np.asarray(array, np.float32)).to(reference.device) for array in arrays]

    maps = tensors(distance_outside(bars, nodes)[None] < 0, direction_at(nodes).transpose(2, 0, 1))
    gap = CompletionInputs(
        _varied(reference, turn, random), *maps, *tensors(places[known], parallax[known], quality[known])
    )
    return CompletionSample(gap, *tensors(places[hidden], parallax[hidden], reach, importance / importance.sum()))


def _flattened(places: np.ndarray, parallax: np.ndarray) -> np.ndarray:
    """Less its main plane, as a window's own homography would leave it."""
    terms = np.c_[places / SIDE, np.ones(len(places))]
    return parallax - terms @ robust_regression(terms, parallax, [2.0] * 4, ridge=1e-6, kernel=cauchy)


def _varied(reference: Tensor, turn: np.ndarray, random: np.random.Generator) -> Tensor:
    reference = functional.interpolate(reference[None], (SIDE, SIDE), mode="bilinear")[0]
    reference = reference if turn[0, 0] else reference.transpose(1, 2)
    reference = reference.flip([axis for axis, sign in zip((2, 1), turn.sum(1), strict=True) if sign < 0])
    return reference[random.permutation(3).tolist()] * random.uniform(0.75, 1.35)

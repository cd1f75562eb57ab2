"""The losses of CST, SPF and MPF (TransFill, eq. 1 to 7), on stored fills.

Each error enters by its logarithm, so that an easy scene counts as much as a hard one.
"""

from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch import Tensor

from twinfill.imaging.tensors import warp
from twinfill.networks.bundle import Networks, predict
from twinfill.networks.cst import Residual
from twinfill.networks.fusion_inputs import REDUCTION, FusionInputs
from twinfill.networks.layers import resize_bilinear
from twinfill.networks.mpf import predict_weights
from twinfill.networks.spf import merge
from twinfill.training.perceptual import PerceptualLoss

MAX_PROPOSALS = 5
DROPPED = 0.12
PAINTED_OUT = 0.08
SHORTEST_CROP = 0.6
PERCEIVED_SIDE = 96
GHOSTING = 0.15
"""The share of the error that is counted as if one proposal were picked by the weights. A blend hides it in blur."""
FLOOR = 0.003
ADJUSTED, MERGED, PERCEIVED, SMOOTHNESS = 0.02, 0.15, 0.35, 0.05
"""`ADJUSTED` is slight, or CST pulls every proposal onto the best one and leaves fusion nothing to choose from."""

Answer = tuple[Tensor, dict[str, float]] | None


@dataclass(frozen=True, eq=False)
class FusionSample:
    """A case, and its pictures in 0..1 at `REDUCTION` times its size."""

    inputs: FusionInputs
    images: Tensor
    single: Tensor
    truth: Tensor
    valid: Tensor
    hole: Tensor
    contrast: Tensor

    def adjusted(self, residual: Residual) -> Tensor:
        return warp(self.images, residual.flow, "bicubic") + self.enlarged(residual.tint) * self.contrast

    def enlarged(self, maps: Tensor) -> Tensor:
        return resize_bilinear(maps, self.hole.shape[2:])

    def error(self, pictures: Tensor, where: Tensor, *, pooled: bool = False) -> Tensor:
        """Half the paper's L1 and half L2, for each picture or for all together."""
        miss, over = pictures - self.truth, (0, 1, 2, 3) if pooled else (1, 2, 3)
        where = where / (3 * where.sum(over, keepdim=True) + 1)
        absolute, squared = (miss.abs() * where).sum(over), (miss.square() * where).sum(over)
        return (absolute + FLOOR).log() / 2 + (squared + FLOOR**2).log() / 4

    def blend(self, images: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Eq. 5, and the weights that it used."""
        weights = self.enlarged(weights) * torch.cat([self.valid, torch.ones_like(self.hole)]) + 1e-9
        weights = weights / weights.sum(0)
        return (weights * torch.cat([images, self.single])).sum(0, keepdim=True), weights

    def decibels(self, picture: Tensor) -> float:
        return float(-10 * (((picture - self.truth).square() * self.hole).sum() / self.hole.sum() + FLOOR**2).log10())


def adjustment_loss(networks: Networks, sample: dict[str, Tensor], random: np.random.Generator) -> Answer:
    """Eq. 1, for CST alone."""
    if (exercise := cut_exercise(sample, random, most=2)) is None:
        return None
    where = exercise.valid * exercise.hole
    loss = exercise.error(exercise.adjusted(networks.cst(exercise.inputs)), where).mean()
    if torch.is_grad_enabled():
        return loss, {}
    return loss, {"fall in error": float(exercise.error(exercise.images, where).mean() - loss)}


def whole_loss(
    networks: Networks, perceptual: PerceptualLoss, sample: dict[str, Tensor], random: np.random.Generator
) -> Answer:
    """Eq. 7."""
    if (exercise := cut_exercise(sample, random, most=MAX_PROPOSALS)) is None:
        return None
    prediction, hole, kept = predict(exercise.inputs, networks), exercise.hole, _painted_out(exercise.inputs, random)
    assert prediction.residual is not None
    weights = predict_weights(prediction.inputs, prediction.confidence * kept, prediction.packed, networks.mpf)
    images = exercise.adjusted(prediction.residual)
    blend, shares = exercise.blend(images, weights * torch.cat([kept, torch.ones_like(kept[:1])]))
    merged = merge(images.detach(), exercise.enlarged(prediction.confidence) * exercise.valid, exercise.single)
    picked = exercise.error(torch.cat([images, exercise.single]), shares * hole, pooled=True)
    loss = (
        (1 - GHOSTING) * exercise.error(blend, hole)[0] + GHOSTING * picked
        + PERCEIVED * (_perceived(perceptual, exercise, blend, random) + 0.02).log()
        + ADJUSTED * exercise.error(images, exercise.valid * hole).mean()
        + MERGED * exercise.error(merged, hole.expand_as(exercise.valid)).mean()
        + SMOOTHNESS * (_variation(prediction.confidence) + _variation(weights))
    )  # fmt: skip
    if torch.is_grad_enabled():
        return loss, {}
    solved = predict(exercise.inputs, None)
    weights = predict_weights(solved.inputs, solved.confidence * kept, solved.packed, None) * torch.cat(
        [kept, torch.ones_like(kept[:1])]
    )
    return loss, {
        "gain in dB": exercise.decibels(blend) - exercise.decibels(exercise.blend(exercise.images, weights)[0])
    }


def cut_exercise(sample: dict[str, Tensor], random: np.random.Generator, most: int) -> FusionSample | None:
    """A crop of a stored fill, with some proposals dropped, so that the rest learn to take over."""
    inputs = FusionInputs(**{field.name: sample[field.name].float() for field in fields(FusionInputs)})
    luck = np.log(inputs.score.softmax(0).mean((1, 2, 3)).cpu().numpy() + 0.05) + random.gumbel(
        0, 0.7, len(inputs.images)
    )
    kept = [index for index in np.argsort(-luck).tolist() if random.random() > DROPPED][:most]
    rows, columns = (_span(side, random) for side in inputs.hole.shape[2:])
    if not kept or inputs.hole[..., rows, columns].sum() < 100:
        return None
    down, across = (slice(span.start * REDUCTION, span.stop * REDUCTION) for span in (rows, columns))
    part = ..., down, across
    pictures, masks = sample["pictures"][[*kept, -2, -1]][part] / 255, sample["masks"][[*kept, -1]][part].float()
    inputs = inputs.select(kept).map(lambda maps: maps[..., rows, columns])
    exercise = FusionSample(
        inputs, pictures[:-2], pictures[-2:-1], pictures[-1:], masks[:-1], masks[-1:], sample["contrast"]
    )
    return _turned(exercise, random)


def _span(side: int, random: np.random.Generator) -> slice:
    length = max(round(side * random.uniform(SHORTEST_CROP, 1)), 2)
    start = int(random.integers(side - length + 1))
    return slice(start, start + length)


def _turned(exercise: FusionSample, random: np.random.Generator) -> FusionSample:
    """Mirrored at random on each axis, which also reverses the hints of flow along it."""
    signs = random.choice((-1, 1), 2).tolist()
    axes = [axis for axis, sign in zip((3, 2), signs, strict=True) if sign < 0]
    inputs = exercise.inputs.map(lambda maps: maps.flip(axes))
    inputs.hints[:, :4] *= inputs.hints.new_tensor(signs * 2).view(4, 1, 1)
    pictures = {name: getattr(exercise, name).flip(axes) for name in ("images", "single", "truth", "valid", "hole")}
    return replace(exercise, inputs=inputs, **pictures)


def _painted_out(inputs: FusionInputs, random: np.random.Generator) -> Tensor:
    """Ones, with now and then a part zeroed, as by "not here"."""
    kept, (height, width) = torch.ones_like(inputs.valid), inputs.hole.shape[2:]
    for index in np.flatnonzero(random.random(len(kept)) < PAINTED_OUT):
        top, left = random.integers(height), random.integers(width)
        kept[index, :, top : top + height // 2, left : left + width // 2] = 0
    return kept


def _perceived(
    perceptual: PerceptualLoss, exercise: FusionSample, blend: Tensor, random: np.random.Generator
) -> Tensor:
    """On one square of the hole."""
    inside = exercise.hole[0, 0].nonzero()
    top, left = (inside[random.integers(len(inside))] - PERCEIVED_SIDE // 2).clamp(min=0).tolist()
    blend, truth, hole = (
        p[..., top : top + PERCEIVED_SIDE, left : left + PERCEIVED_SIDE] for p in (blend, exercise.truth, exercise.hole)
    )
    return perceptual.distance(torch.lerp(truth, blend, hole), truth, hole)


def _variation(maps: Tensor) -> Tensor:
    """Eq. 4."""
    return maps.diff(dim=2).abs().sum(0).mean() + maps.diff(dim=3).abs().sum(0).mean()

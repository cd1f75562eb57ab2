"""The losses of CST, SPF and MPF (TransFill, eq. 1 to 7), on stored fills.

The paper scores the weighted average of the proposals, which rewards a blur. Here each proposal is scored whole, and
the weights are the chances of picking it. A whole thing slightly misplaced then beats an average.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from twinfill.imaging.tensors import resize_bilinear, warp
from twinfill.networks.bundle import Networks, Prediction, predict
from twinfill.networks.cst import Residual
from twinfill.networks.fusion_inputs import FLOW_HINTS, REDUCTION, FusionInputs
from twinfill.networks.mpf import predict_log_weights
from twinfill.training.phases import Batch, Sample

SIDE = 64
PROPOSALS = 5
DROPPED = 0.1
PAINTED_OUT = 0.08
FLOOR = 0.004
SQUARED, PERCEIVED, CONTRAST = 0.4, 1.0, 0.35
"""The parts of a picture's cost. The first two count by their logarithms, so that easy scenes weigh as hard ones do."""
TEMPERATURE = 0.06
"""The cost that one unit of log weight stands for. The graph cut trades seams against it."""
CONFIDENCE_TEMPERATURE = 0.15
ADJUSTED, MERGED, SMOOTHNESS = 0.1, 0.02, 0.05
"""`ADJUSTED` is slight, or CST pulls every proposal onto the best one and leaves fusion nothing to choose from."""
FADING = 0.7
"""The cost of a whole proposal's wrong contrast. Lower lets CST hedge a misplaced one by dulling it."""


@dataclass(frozen=True, eq=False)
class FusionBatch:
    """The networks' inputs, and their pictures in 0..1 at `REDUCTION` times that size."""

    inputs: FusionInputs
    allowed: Tensor
    images: Tensor
    single: Tensor
    truth: Tensor
    shown: Tensor
    """Where each image is valid and in the hole."""
    perceived: Tensor
    """The perceptual distance of each image, and last of the single-photo fill. CST changes it too little to count."""
    mean: Tensor
    contrast: Tensor

    @classmethod
    def of(cls, batch: Batch) -> Self:
        inputs = FusionInputs(**{field.name: batch[field.name].float() for field in fields(FusionInputs)})
        images, single, truth = (batch["pictures"] / 255).split([PROPOSALS, 1, 1], 1)
        mean, contrast = batch["levels"].view(-1, 2, 1, 1, 1).split(1, 1)
        allowed = (inputs.valid > 0.99) * batch["kept"]
        return cls(
            inputs, allowed, images, single, truth, batch["shown"].float(), batch["perceived"].float(), mean, contrast
        )

    def adjusted(self, residual: Residual) -> Tensor:
        """The images with CST's residual, each pasted into the truth."""
        gain, tint = (
            resize_bilinear(part.flatten(0, 1), self.truth.shape[3:]) for part in (residual.gain, residual.tint)
        )
        warped, gain, tint = map(
            self.inputs.unstack, (warp(self.images.flatten(0, 1), residual.flow.flatten(0, 1), "bicubic"), gain, tint)
        )
        return torch.lerp(self.truth, (warped - self.mean) * gain + self.mean + tint * self.contrast, self.shown)

    def squared_error(self, pictures: Tensor) -> Tensor:
        return _pooled((pictures - self.truth).square().mean(2, keepdim=True))

    def contrast_ratios(self, pictures: Tensor) -> Tensor:
        """Logarithms, at a fine and at a coarse scale. A slight misplacement does not change them."""
        ours, theirs = (_contrasts(each) + 0.03 * self.contrast for each in (pictures, self.truth))
        return (ours / theirs).log()

    def over_each(self, maps: Tensor) -> Tensor:
        """(batch, proposals, channels): the mean over the part of the hole that each is allowed."""
        where = self.allowed * self.inputs.hole
        return (maps * where).sum((3, 4)) / (where.sum((3, 4)) + 1)

    def over_hole(self, maps: Tensor, weights: Tensor) -> Tensor:
        """The weighted mean for each fill."""
        weights = weights * self.inputs.hole
        return (maps * weights).sum((1, 2, 3, 4), keepdim=True) / (weights.sum((1, 2, 3, 4), keepdim=True) + 1e-3)


def adjustment_loss(networks: Networks, stacked: Batch) -> tuple[Tensor, dict[str, float]]:
    """Eq. 1, for CST alone."""
    batch = FusionBatch.of(stacked)

    def loss_of(pictures: Tensor) -> Tensor:
        squared, ratios = batch.over_each(batch.squared_error(pictures)), batch.contrast_ratios(pictures)
        lost = CONTRAST * batch.over_each(ratios.abs()) + FADING * batch.over_each(ratios).abs()
        return ((squared + FLOOR**2).log() / 2 + lost).mean()

    loss = loss_of(batch.adjusted(networks.cst(batch.inputs)[0]))
    if torch.is_grad_enabled():
        return loss, {}
    return loss, {"fall in error": float(loss_of(torch.lerp(batch.truth, batch.images, batch.shown)) - loss)}


def whole_loss(networks: Networks, stacked: Batch) -> tuple[Tensor, dict[str, float]]:
    """Eq. 7."""
    batch = FusionBatch.of(stacked)
    prediction, log_weights, pictures = _run(batch, networks)
    squared, perceived, ratios = batch.squared_error(pictures), batch.perceived, batch.contrast_ratios(pictures)
    weights, lost = log_weights.exp(), ratios.abs().mean(2, keepdim=True)
    mean_squared = batch.over_hole(squared, weights) + FLOOR**2
    mean_perceived = batch.over_hole(perceived, weights) + 0.01
    cost = SQUARED * squared / mean_squared.detach() + PERCEIVED * perceived / mean_perceived.detach() + CONTRAST * lost
    advantage = ((cost[:, -1:] - cost[:, :-1]).detach() / CONFIDENCE_TEMPERATURE).clamp(-15, 15)
    misjudged = functional.smooth_l1_loss(prediction.logit, advantage, reduction="none")
    fused = batch.over_hole(cost + TEMPERATURE * log_weights, weights)  # Eq. 6.
    adjusted = batch.over_hole(cost[:, :-1].log1p(), batch.allowed)  # Eq. 1.
    merged = batch.over_hole(misjudged, batch.allowed)  # Eq. 3.
    roughness = _total_variation(prediction.logit.sigmoid() * batch.allowed) + _total_variation(weights)
    faded = batch.over_each(ratios[:, :-1]).abs().mean()
    loss = (fused + ADJUSTED * adjusted + MERGED * merged).mean() + SMOOTHNESS * roughness + FADING * faded
    if torch.is_grad_enabled():
        return loss, {}
    _, solved, pictures = _run(batch, None)
    error = mean_squared / (batch.over_hole(batch.squared_error(pictures), solved.exp()) + FLOOR**2)
    distance = mean_perceived / (batch.over_hole(perceived, solved.exp()) + 0.01)
    return loss, {"gain in dB": float(-10 * error.log10().mean()), "perceptual ratio": float(distance.mean())}


def _run(batch: FusionBatch, networks: Networks | None) -> tuple[Prediction, Tensor, Tensor]:
    """The prediction, and the log weight and picture of each proposal and of the single-photo fill."""
    inputs, found = batch.inputs, predict(batch.inputs, networks)
    mpf = networks.mpf if networks else None
    log_weights = predict_log_weights(
        mpf, found.images, inputs.single, inputs.hole, found.logit, found.packed, batch.allowed
    )
    return found, log_weights, torch.cat([batch.adjusted(found.residual), batch.single], 1)


def _pooled(maps: Tensor) -> Tensor:
    return functional.avg_pool2d(maps.flatten(0, 1), REDUCTION).unflatten(0, maps.shape[:2])


def _contrasts(pictures: Tensor) -> Tensor:
    """(batch, pictures, 2, h, w) at the networks' size: the mean gradient near each pixel, fine and coarse."""

    def gradient(grey: Tensor) -> Tensor:
        return functional.pad(grey.diff(dim=3).abs(), (0, 0, 0, 1)) + functional.pad(grey.diff(dim=4).abs(), (0, 1))

    grey = pictures.mean(2, keepdim=True)
    both = torch.cat([_pooled(gradient(grey)), gradient(_pooled(grey))], 2)
    return functional.avg_pool2d(both.flatten(0, 1), 9, 1, 4, count_include_pad=False).view_as(both)


def _total_variation(maps: Tensor) -> Tensor:
    """Eq. 4."""
    return maps.diff(dim=3).abs().sum(1).mean() + maps.diff(dim=4).abs().sum(1).mean()


def cut_fill(sample: Sample, random: np.random.Generator) -> Sample | None:
    """A square of a stored fill, with some proposals dropped or painted out, so that the rest learn to take over."""
    score = sample["score"].mean((1, 2, 3), dtype=np.float32)
    order = np.argsort(-score / 2 - random.gumbel(0, 0.7, len(score))).tolist()
    chosen = [index for index in order if random.random() > DROPPED][:PROPOSALS]
    top, left = (int(random.integers(max(side - SIDE, 0) + 1)) for side in sample["hole"].shape[2:])
    if not chosen or sample["hole"][..., top : top + SIDE, left : left + SIDE].sum(dtype=float) < 100:
        return None
    padded = chosen + chosen[:1] * (PROPOSALS - len(chosen))
    signs, transposed = random.choice((-1, 1), 2), random.random() < 0.5

    def cut(name: str, rows: list[int], scale: int = 1, mode: str = "edge") -> np.ndarray:
        part = sample[name][rows, :, top * scale : (top + SIDE) * scale, left * scale : (left + SIDE) * scale]
        margins = [(0, 0), (0, 0), *((0, SIDE * scale - side) for side in part.shape[2:])]
        part = np.pad(part, margins, mode)[..., :: signs[1], :: signs[0]]  # type: ignore[call-overload]
        return np.ascontiguousarray(part.swapaxes(2, 3) if transposed else part)

    arrays = {name: cut(name, padded) for name in ("images", "evidence", "hints", "score")}
    flows = (
        arrays["hints"][:, : 2 * FLOW_HINTS].reshape(PROPOSALS, -1, 2, SIDE, SIDE)
        * signs.astype(np.float16)[:, None, None]
    )
    arrays["hints"][:, : 2 * FLOW_HINTS] = flows[:, :, :: -1 if transposed else 1].reshape(PROPOSALS, -1, SIDE, SIDE)
    kept = np.zeros((PROPOSALS, 1, SIDE, SIDE), np.float32)
    kept[: len(chosen)] = 1
    for index in np.flatnonzero(random.random(len(chosen)) < PAINTED_OUT):
        down, right = random.integers(SIDE, size=2)
        kept[index, :, down : down + SIDE // 2, right : right + SIDE // 2] = 0
    return arrays | {
        "single": cut("single", [0]),
        "hole": cut("hole", [0], mode="constant"),
        "pictures": cut("pictures", [*padded, -2, -1], REDUCTION),
        "shown": cut("shown", padded, REDUCTION, "constant"),
        "perceived": cut("perceived", [*padded, -1]),
        "kept": kept,
        "levels": sample["levels"],
    }

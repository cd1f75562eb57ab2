"""Training the completion network: hide part of a measured pair, and ask for its parallax back."""

from dataclasses import fields

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from twinfill.imaging.tensors import grid_sample
from twinfill.networks.completion import NODE_PIXELS, Completion, CompletionInputs, complete
from twinfill.networks.thin_plate import GridSamples, differences
from twinfill.training.holes import distance_outside, random_hole
from twinfill.training.phases import Batch, Sample

NODES = 40
KNOWN, HIDDEN = 4096, 2048
"""Measurements in a sample."""
MIN_POINTS = 40
USUAL_SPACING = 11
"""Of the nodes in a fill, in the window's pixels."""
SEEN_BETWEEN_REFERENCES = 0.12
"""The chance that patches of the hole are measured too, as they are with several references."""
ROLLED, ROLL = 0.5, 0.35
"""The chance of a roll, and its usual angle. More teach slanting edges better, and that things stand upright less."""
VISIBLE_SHIFT = 0.6
"""The misplacement, in working pixels, past which an edge's error stops growing with its square."""
STEEPEST = 0.12
FLOOR = 0.05
BENDING = 1.0
"""The cost of bending what is hidden. Higher keeps shapes where depth is a guess, and follows true edges less."""


def completion_loss(network: Completion, batch: Batch) -> tuple[Tensor, dict[str, float]]:
    inputs = CompletionInputs(**{field.name: batch[field.name] for field in fields(CompletionInputs)})
    hidden = GridSamples.at(batch["hidden_places"], inputs.shape)

    def decibels(surface: Tensor) -> Tensor:
        """Stands for the error of the picture: only misplaced edges show."""
        shift = (hidden.read(surface) - batch["hidden_parallax"]) * batch["reach"]
        return 10 * ((batch["importance"] * (shift / VISIBLE_SHIFT).square().log1p()).sum(2) + FLOOR).log10().mean()

    surfaces = complete(inputs, network)
    *earlier, last = map(decibels, surfaces[1:])
    bends = (differences(surfaces[-1])[:, 4:6, 0].square().sum(1, keepdim=True) + 0.01).sqrt().log1p()
    bending = (batch["importance"] * hidden.read(bends)).sum(2).mean()
    figures = {} if torch.is_grad_enabled() else {"gain in dB": float(decibels(complete(inputs, None)[-1]) - last)}
    return 0.3 * torch.stack(earlier).mean() + 0.7 * last + BENDING * bending, figures


def cut_parallax(sample: Sample, random: np.random.Generator) -> Sample | None:
    """A square of a measured pair, with a hole. It may be mirrored and rolled. Places are in nodes."""
    size = np.array(sample["reference"].shape[:0:-1])
    side = round(size.min() * random.uniform(0.55, 1))
    corner = np.clip(random.choice(sample["places"]) - side / 2, 0, size - side).astype(int)
    spacing, turn, middle = side / NODES, _random_turn(random), (NODES - 1) / 2

    def direction_at(places: np.ndarray) -> np.ndarray:
        in_photo = (places - middle) @ turn * spacing + corner + (side - 1) / 2
        return (sample["epipole"][:2] - in_photo * sample["epipole"][2]) @ turn.T

    places = (sample["places"] - corner - (side - 1) / 2) / spacing @ turn.T + middle
    inside = (np.abs(places - middle) < NODES / 2).all(1)
    if inside.sum() < 4 * MIN_POINTS:
        return None
    places, quality, slope = places[inside], sample["quality"][inside], sample["slope"][inside] @ turn.T
    # A window's own homography would take the main plane out.
    terms, nodes = np.c_[places, np.ones(len(places))], np.stack(np.meshgrid(np.arange(NODES), np.arange(NODES)), -1)
    plane, gain = np.linalg.lstsq(terms[::8], sample["parallax"][inside][::8])[0], np.exp(random.uniform(-0.5, 0.6))
    parallax = (sample["parallax"][inside] - terms @ plane) * gain
    frontal = (nodes - middle) @ (turn @ sample["frontal_slope"] * spacing - plane[:2]) * gain
    direction = direction_at(places)
    hole = random_hole(random, middle + random.normal(0, 0.08 * NODES, 2), NODES * random.uniform(0.55, 1.1))
    in_target = places - direction * parallax[:, None] / spacing
    distance = distance_outside(hole, in_target)
    _, correlation, agreed, unique = quality.T
    is_sure = (agreed * unique > 0) | (correlation > 0.9)
    is_known = (distance > 0.25) & (distance < NODES * random.uniform(0.12, 0.3))
    if random.random() < SEEN_BETWEEN_REFERENCES:
        patches = random.random((8, 8))[tuple((in_target / NODES * 8).astype(int).clip(0, 7).T)] < 0.6
        is_known |= (distance < 0) & is_sure & patches & (random.random(len(places)) < 0.6)
    is_hidden = (distance < 0) & is_sure
    if min(is_known.sum(), is_hidden.sum()) < MIN_POINTS:
        return None
    (known, count), (hidden, real) = _draw(is_known, KNOWN, random), _draw(is_hidden, HIDDEN, random)
    reach = np.linalg.norm(direction[hidden], axis=1)
    steepness = np.abs((slope * direction)[hidden].sum(1)) / (reach + 1e-6)
    importance = (np.minimum(steepness, STEEPEST) ** 1.5 + 1e-6) * real
    arrays = {
        "reference": _recoloured(_square(sample["reference"], corner + side / 2, side, turn), random),
        "hole": (distance_outside(hole, nodes) < 0).repeat(NODE_PIXELS, 0).repeat(NODE_PIXELS, 1)[None],
        "direction": direction_at(nodes).transpose(2, 0, 1),
        "spacing": np.full((1, 1, 1), spacing),
        "frontal": frontal[None],
        "places": places[known],
        "parallax": parallax[None, known],
        "quality": quality[known].T,
        "count": count[None] * random.uniform(0.7, max(USUAL_SPACING / spacing, 1) ** 2),
        "hidden_places": places[hidden],
        "hidden_parallax": parallax[None, hidden],
        "reach": reach[None],
        "importance": importance[None] / importance.sum(),
    }
    return {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}


def _draw(among: np.ndarray, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Exactly `count` indices, and how many each stands for. Those that only pad stand for none."""
    indices = random.permutation(np.flatnonzero(among))
    return np.resize(indices, count), (np.arange(count) < len(indices)) * max(len(indices) / count, 1)


def _random_turn(random: np.random.Generator) -> np.ndarray:
    angle = random.normal(0, ROLL) * (random.random() < ROLLED)
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * (random.choice((-1, 1)), 1)


def _square(photo: np.ndarray, centre: np.ndarray, side: int, turn: np.ndarray) -> np.ndarray:
    """At the network's size."""
    pixels, size = NODE_PIXELS * NODES, np.array(photo.shape[:0:-1])
    shape = (size[::-1] * pixels // side).tolist()
    small = functional.interpolate(torch.from_numpy(photo[None]), shape, mode="bilinear", antialias=True).float()
    to_photo = torch.from_numpy(np.c_[turn.T * side, 2 * centre - size] / size[:, None]).float()
    places = functional.affine_grid(to_photo[None], [1, 3, pixels, pixels], align_corners=False)
    return grid_sample(small, places, "bicubic")[0].numpy()


def _recoloured(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """So that the few real scenes are not learnt by heart."""
    mixing = np.eye(3)[random.permutation(3)] + random.normal(0, 0.12, (3, 3))
    mixing *= random.uniform(0.7, 1.3) * random.choice((-1, 1), p=(0.15, 0.85)) / 255
    return np.tensordot(mixing.astype(np.float32), picture, 1)

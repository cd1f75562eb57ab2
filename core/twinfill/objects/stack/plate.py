"""The clean plate: the scene with nothing before it, pieced together from a stack by one graph cut.

Each pixel prefers a shot that others agree with, and whose colour is at home there. Seams are dear wherever two
shots differ, so a passer-by is taken whole or not at all, and whole they are outvoted.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.expansion import FORBIDDEN, LabelEnergy, grid_edges
from twinfill.imaging.filters import dilate, gradient_magnitude, resize
from twinfill.imaging.pixels import grey
from twinfill.imaging.threads import parallel_map
from twinfill.objects.regions import opened, solid
from twinfill.objects.stack.alignment import Stack
from twinfill.objects.stack.colours import ColourDensity
from twinfill.objects.stack.layer import VISIBLE, Layer

MAX_WITNESSES = 8
"""Each shot is compared with this many others, so that the work grows only in step with the stack."""
NODES = 30_000
"""Of the graph. More outlines smaller people, and takes more than proportionally longer."""
SEAM_COST = 2.5 / 255
"""For each level of a step. Higher keeps things whole, but lets a small passer-by stay to save a seam."""
FOREIGN_COST = 0.5
"""Against 1 for a shot that all others contradict."""
OUTLINE_COST = 2.0
SHARP_EDGE = 12.0
"""In levels a pixel."""
COLOUR_CELLS = 8
TARGET_BONUS = 0.02
"""What nothing speaks against stays."""
TWIN = 0.1
"""A shot with less change than this part of the most changed one's repeats the target, and has no vote."""


@dataclass(frozen=True, eq=False)
class Votes:
    """What the layers say of each other."""

    support: np.ndarray
    """(layers, h, w): how many others show the same."""
    dissent: np.ndarray
    """(layers, h, w): the share of the layers that show something else."""


@dataclass(frozen=True, eq=False)
class Plate:
    layer: Layer
    source: np.ndarray
    """The index of the layer that each pixel comes from."""


def clean_plate(stack: Stack) -> Plate:
    """With a vote for the target too, outside its hole."""
    layers = [stack.target, *(shot.layer for shot in stack.shots)]
    changes = parallel_map(lambda each: opened((stack.target.difference(each) > VISIBLE) & each.valid, 3), layers)
    changed, most = np.any(changes, axis=0), max(np.count_nonzero(each) for each in changes)
    voters = [
        layer.valid & (np.count_nonzero(change) >= TWIN * most) for layer, change in zip(layers, changes, strict=True)
    ]
    voters[0] = stack.target.valid & ~stack.hole
    contested = dilate(changed, 3) | stack.hole
    scene = ColourDensity.of(stack.target.image, ~contested, COLOUR_CELLS)
    costs = count_votes(layers, voters).dissent
    costs += parallel_map(lambda each: FOREIGN_COST * scene.foreignness(each.image), layers)
    if sum(each.any() for each in voters) <= 2:
        costs += _outline_costs(layers, solid(changed, 2, 0.002 * contested.size))
    costs[0] -= TARGET_BONUS
    return solve_plate(layers, costs, [voters[0], *(layer.valid for layer in layers[1:])], contested)


def count_votes(layers: list[Layer], voters: list[Mask]) -> Votes:
    """`voters` says where each layer has a say."""
    count = len(layers)
    alike, asked = np.zeros((2, count, *voters[0].shape), np.uint8)
    strides = {round(each) for each in np.linspace(1, count // 2, MAX_WITNESSES // 2)} if count > 1 else set()
    pairs = {tuple(sorted((index, (index + stride) % count))) for index in range(count) for stride in strides}
    agreements = parallel_map(lambda pair: layers[pair[0]].difference(layers[pair[1]]) < VISIBLE, pairs)
    for (first, second), same in zip(pairs, agreements, strict=True):
        for one, other in ((first, second), (second, first)):
            alike[one] += same & voters[other]
            asked[one] += voters[other]
    return Votes(alike, (asked - alike) / (asked + np.float32(1)))


def _outline_costs(layers: list[Layer], changed: Mask) -> np.ndarray:
    """(layers, h, w): where two shots begin to differ, the one that has an edge there holds the occluder."""
    outline = dilate(changed, 2) & dilate(~changed, 1)
    edges = [gradient_magnitude(grey(layer.image).astype(np.float32)) for layer in layers]
    return OUTLINE_COST * np.minimum(np.stack(edges) / SHARP_EDGE, 1) * outline


def solve_plate(layers: list[Layer], costs: np.ndarray, allowed: list[Mask], contested: Mask) -> Plate:
    """The first layer is the target. It is kept wherever nothing is `contested`, or no layer is allowed."""
    height, width = contested.shape
    scale = min((NODES / max(int(np.count_nonzero(contested)), 1)) ** 0.5, 0.5)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    free = dilate(resize(contested.astype(np.float32), size) > 0, 1)
    nodes = dilate(free, 1)
    source = np.zeros(free.shape, np.uint8)
    if nodes.any():

        def at_nodes(pictures: Iterable[np.ndarray]) -> np.ndarray:
            return np.stack(parallel_map(lambda each: resize(each, size)[nodes], pictures))

        barred = at_nodes(each.view(np.uint8) * np.uint8(255) for each in allowed) < 253
        barred[1:, ~free[nodes]] = True
        barred[0, barred.all(0)] = False
        data = np.where(barred, np.float32(FORBIDDEN), at_nodes(costs))
        values = at_nodes(_or_target(layer, layers[0]) for layer in layers)
        source[nodes] = LabelEnergy(data, values * np.float32(SEAM_COST), grid_edges(nodes)).minimised()
    return compose_plate(layers, cv2.resize(source, (width, height), interpolation=cv2.INTER_NEAREST_EXACT))


def compose_plate(layers: list[Layer], source: np.ndarray) -> Plate:
    parts = [part.copy() for part in (layers[0].image, layers[0].darkest, layers[0].lightest)]
    for index, layer in enumerate(layers[1:], 1):
        taken = ((source == index) & layer.valid).view(np.uint8)
        for part, own in zip(parts, (layer.image, layer.darkest, layer.lightest), strict=True):
            cv2.copyTo(own, taken, part)
    return Plate(Layer(parts[0], np.ones(source.shape, bool), parts[1], parts[2]), source)


def _or_target(layer: Layer, target: Layer) -> np.ndarray:
    return cv2.copyTo(layer.image, layer.valid.view(np.uint8), target.image.copy())

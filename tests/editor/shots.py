"""The photos that the editor's tests open."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from tests.scenes import Scene, covered, painting

WIDTH, HEIGHT = 320, 240
MIDDLE = (160, 80)
CORNERS = (134, 54), (186, 106)
"""Of a hole that covers the unwanted thing."""
UNWANTED = (255, 0, 255)


@dataclass
class Shots:
    truth: np.ndarray
    pixels: np.ndarray
    thing: np.ndarray
    target: Path
    reference: Path
    second: Path
    unrelated: Path


def write_shots(folder):
    scene, thing = Scene(WIDTH, HEIGHT, seed=3), np.zeros((HEIGHT, WIDTH), bool)
    thing[60:100, 140:180] = True
    truth = scene.shot()
    pictures = {
        "target": covered(truth, thing),
        "reference": scene.shot(1),
        "second": scene.shot(-1),
        "unrelated": painting(WIDTH, HEIGHT, seed=99),
    }
    paths = [write(folder / f"{name}.png", pixels) for name, pixels in pictures.items()]
    return Shots(truth, pictures["target"], thing, *paths)


def write(path, pixels, **options):
    Image.fromarray(pixels).save(path, **options)
    return path


def read(path):
    with Image.open(path) as image:
        return np.array(image)

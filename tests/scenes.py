"""Made-up scenes whose truth is known."""

from dataclasses import dataclass

import cv2
import numpy as np


def painting(width, height, seed=0):
    """Overlapping discs and bars of every size, which have a photo's statistics."""
    random = np.random.default_rng(seed)
    picture = cv2.resize(random.integers(40, 215, (4, 5, 3), np.uint8), (width, height))
    side = (width * height) ** 0.5
    for radius in np.sort(side * 0.006 / np.sqrt(random.uniform(0.002, 1, 2500)))[::-1]:
        x, y = random.integers((width, height)).tolist()
        colour = (random.integers(30, 190) + random.integers(0, 50, 3)).tolist()
        if random.random() < 0.5:
            cv2.circle(picture, (x, y), int(radius), colour, -1, cv2.LINE_AA)
        else:
            corners = cv2.boxPoints(((x, y), (3 * radius, radius), random.uniform(0, 180)))
            cv2.fillConvexPoly(picture, corners.astype(np.int32), colour, cv2.LINE_AA)
    return cv2.GaussianBlur(picture, (0, 0), 0.7)


@dataclass
class Scene:
    """A wall with a nearer panel before its lower part."""

    width: int = 400
    height: int = 300
    seed: int = 0
    slant: float = 0
    """Of the panel's edge. With any, a step to the side hides some of the wall and uncovers more."""

    def __post_init__(self):
        self._wall, self._panel = (painting(self.width, self.height, self.seed + n) for n in (0, 1000))

    def shot(self, step=0.0, parallax=1.0):
        """From `step` paces to the side."""

        def moved(layer, pixels):
            shift = np.float32([[1, 0, pixels * self.width / 400], [0, 1, 0]])
            return cv2.warpAffine(layer, shift, (self.width, self.height), borderMode=cv2.BORDER_REFLECT)

        near, (y, x) = (5 + 7 * parallax) * step, np.ogrid[: self.height, : self.width]
        on_panel = y >= int(0.55 * self.height) + self.slant * (x - (200 + near) * self.width / 400)
        return np.where(on_panel[..., None], moved(self._panel, near), moved(self._wall, 5 * step))


def make_hole(kind, width, height):
    """`kind` is small, large, thin or scattered."""
    hole = np.zeros((height, width), np.uint8)

    def at(x, y):
        return round(x * width), round(y * height)

    if kind == "thin":
        cv2.line(hole, at(0, 0.2), at(1, 0.35), 1, max(width // 300, 1))
    elif kind == "scattered":
        for x, y in np.random.default_rng(0).uniform(0.05, 0.95, (20, 2)):
            cv2.circle(hole, at(x, y), width // 80, 1, -1)
    else:
        cv2.ellipse(hole, at(0.5, 0.55), at(*{"small": (0.03, 0.04), "large": (0.09, 0.25)}[kind]), 0, 0, 360, 1, -1)
    return hole > 0


def covered(photo, hole):
    """With something unwanted in the hole."""
    unwanted = photo.copy()
    unwanted[hole] = (255, 0, 255)
    return unwanted


def psnr(result, truth, hole):
    return 10 * np.log10(255**2 / (np.mean((result[hole].astype(float) - truth[hole]) ** 2) + 1e-3))

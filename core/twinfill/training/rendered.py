"""Made-up rooms and streets, seen by a moving camera. They teach that things stand upright on what carries them."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from twinfill.imaging.boxes import Image
from twinfill.imaging.filters import gaussian_blur, resize
from twinfill.imaging.jit import compiled, jitable
from twinfill.imaging.sampling import sample
from twinfill.training.synthetic import recoloured

BOX, BALL, ROOM = range(3)
TILE = 160
"""The side of a texture."""
PARALLAX = (0.015, 0.16)
"""The camera's step, as a part of its distance from what it looks at."""


@dataclass(frozen=True, eq=False)
class _Solid:
    """The world's y points down, the camera starts at its origin, and the ground lies one unit below."""

    kind: int
    centre: np.ndarray
    half_size: np.ndarray
    turn: np.ndarray
    material: int

    @property
    def to_unit(self) -> np.ndarray:
        """(3, 4): from the world to where the solid spans -1 to 1."""
        linear = self.turn.T / self.half_size[:, None]
        return np.c_[linear, -linear @ self.centre]


def rendered_shots(photos: list[Image], count: int, random: np.random.Generator) -> list[Image]:
    """`photos` give the textures, and the size."""
    height, width = photos[0].shape[:2]
    focal = max(height, width) * random.uniform(0.7, 1.4)
    camera = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
    pitch = random.uniform(-0.15, 0.15) if random.random() < 0.5 else random.uniform(0.15, 0.7)
    distance = min(1 / max(np.sin(pitch), 0.05), random.uniform(2.5, 7))
    solids = _furnish(distance, distance * max(height, width) / focal, random)
    materials = [_material(photos, random) for _ in range(solids[-1].material + 1)]
    light, shots = random.normal(0, 0.2, 3) - (0, 0.15, 0), []
    for number in range(count):
        step = (number > 0) * random.normal(0, (1, 0.35, 0.7))
        step *= distance * np.exp(random.uniform(*np.log(PARALLAX))) / (np.linalg.norm(step) + 1e-9)
        step[1] = min(step[1], 0.5)
        follow = random.random() / distance
        angles = np.array([follow * step[1] - pitch, -follow * step[0], 0]) + random.normal(0, 0.025, 3)
        to_rays = Rotation.from_euler("xyz", angles).as_matrix() @ np.linalg.inv(camera)
        shots.append(recoloured(_render(solids, materials, step, to_rays, light, (height, width)), random))
    return shots


def _furnish(distance: float, span: float, random: np.random.Generator) -> list[_Solid]:
    """`span` is the width of the view at `distance`. Materials are numbered in order."""
    grid = _yaw(random.uniform(-0.8, 0.8))
    reach = distance * (random.uniform(1.1, 2.2) if random.random() < 0.6 else 30)
    half = np.array([reach * random.uniform(0.3, 1), reach * random.uniform(0.3, 0.7) + 1, reach])
    solids = [
        _Solid(ROOM, np.zeros(3), half + 0.3 * distance, grid, 0),
        _Solid(BOX, np.array([0, 2.0, 0]), np.array([2 * reach, 1, 2 * reach]), grid, 1),
    ]
    tops: list[_Solid] = []
    for material in range(2, random.integers(12, 40)):
        depth = min(distance * np.exp(random.normal(0.1, 0.4)), 1.2 * reach)
        foot = np.array([random.uniform(-0.6, 0.6) * span * depth / distance, 1, depth])
        size = span * depth / distance * np.exp(random.normal(-2.55, 0.55) + random.normal((0, 0.3, -0.2), 0.45))
        if tops and random.random() < 0.35:
            under = tops[random.integers(len(tops))]
            foot = under.centre + under.turn @ (under.half_size * (random.uniform(-1, 1), -1, random.uniform(-1, 1)))
            size *= 0.5
        size[::2] = np.minimum(size[::2], 0.3 * np.linalg.norm(foot[::2]))
        turn = grid if random.random() < 0.6 else _yaw(random.uniform(0, np.pi))
        parts = _thing(random)
        solids += [
            _Solid(kind, foot + turn @ (size * centre), size * half, turn @ tilt, material)
            for kind, centre, half, tilt in parts
        ]
        if parts[-1][0] == BOX:
            tops.append(solids[-1])
    return solids


def _thing(random: np.random.Generator) -> list[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """Each part's kind, centre, half size and turn. The whole is about two units each way, and stands on the origin."""
    level, choice = np.eye(3), random.random()
    if choice < 0.4:
        return [(BOX if choice < 0.3 else BALL, np.array([0, -1.0, 0]), np.ones(3), level)]
    if choice < 0.6:  # A table, or a chair with its back.
        legs = [((x, -0.6, z), (0.08, 0.6, 0.08)) for x in (-0.9, 0.9) for z in (-0.9, 0.9)]
        back = [((0, -1.9, 0.9), (1, 0.7, 0.08))] * (choice < 0.48)
        boxes = [*legs, *back, ((0, -1.2, 0), (1, 0.06, 1))]
        return [(BOX, np.array(centre), np.array(half), level) for centre, half in boxes]
    # A figure or a plant: a trunk, and lumps, limbs or leaves around it.
    trunk = np.array([girth := random.uniform(0.05, 0.5), 1.2, girth])
    parts, thinness = [(BALL, np.array([0, -1.0, 0]), trunk, level)], random.uniform(0.15, 1)
    for _ in range(random.integers(2, 12)):
        half = random.uniform(0.3, 0.7) * np.array([thinness, 1, thinness])
        tilt = Rotation.from_rotvec(random.normal(0, 0.7, 3)).as_matrix()
        parts.append((BALL, np.array([0, -random.uniform(0.5, 2), 0]) - 0.9 * half[1] * tilt[:, 1], half, tilt))
    return parts


def _yaw(angle: float) -> np.ndarray:
    return Rotation.from_rotvec([0, angle, 0]).as_matrix()


def _material(photos: list[Image], random: np.random.Generator) -> tuple[Image, float]:
    """A texture, from plain to bold, and how many of its pixels lie along one unit of the world."""
    photo = photos[random.integers(len(photos))]
    side = max(int(min(photo.shape[:2]) * random.uniform(0.1, 0.7)), 1)
    top, left = (random.integers(length - side + 1) for length in photo.shape[:2])
    tile = resize(np.rot90(photo[top : top + side, left : left + side], int(random.integers(4))).copy(), (TILE, TILE))
    mean = tile.mean((0, 1))
    colour = mean * random.uniform(0.5, 1.5) + random.normal(0, 0.1 * random.random() ** 2, 3)
    return (colour + (tile - mean) * random.uniform(0.1, 1.2)).astype(np.float32), TILE * random.uniform(0.25, 1.3)


def _render(
    solids: list[_Solid],
    materials: list[tuple[Image, float]],
    origin: np.ndarray,
    to_rays: np.ndarray,
    light: np.ndarray,
    shape: tuple[int, int],
) -> Image:
    nearest, seen = np.full(shape, np.inf), np.zeros((*shape, 3), np.float32)
    corners = np.stack(np.meshgrid(*[(-1, 1)] * 3), -1).reshape(-1, 3)
    for solid in reversed(solids):
        pixels = (solid.centre + corners * solid.half_size @ solid.turn.T - origin) @ np.linalg.inv(to_rays).T
        outline = pixels[:, :2] / pixels[:, 2:] if pixels[:, 2].min() > 0 else np.array([(0, 0), shape[::-1]])
        box = np.clip([outline.min(0), outline.max(0) + 1], 0, shape[::-1]).astype(int).ravel()
        # A far wall is painted coarsely, or its texture would be finer than the pixels.
        scale = solid.half_size * materials[solid.material][1] / max(solid.half_size[1] / 3, 1)
        rays = np.c_[solid.to_unit[:, :3] @ to_rays, solid.to_unit @ (*origin, 1)]
        _cast(solid.kind, rays, box, scale, solid.turn.T @ light, TILE * solid.material, nearest, seen)
    colours = sample(np.vstack([tile for tile, _ in materials]), seen[..., :2].copy(), cv2.INTER_LINEAR)
    return gaussian_blur((colours * seen[..., 2:]).clip(0, 1), 0.7)


@jitable
def _mirrored(place: float) -> float:
    return abs(place % (2 * TILE - 2) - (TILE - 1))


@jitable
def _slab(start: float, way: float) -> tuple[float, float]:
    """Where a ray enters and leaves -1 to 1."""
    middle, half = -start / (way + 1e-12), 1 / abs(way + 1e-12)
    return middle - half, middle + half


@compiled
def _cast(
    kind: int,
    rays: np.ndarray,
    box: np.ndarray,
    scale: np.ndarray,
    light: np.ndarray,
    tile_top: int,
    nearest: np.ndarray,
    seen: np.ndarray,
) -> None:
    """Where a unit solid is the nearest so far, write its depth, its place in the textures, and its shading."""
    sx, sy, sz = rays[0, 3], rays[1, 3], rays[2, 3]
    for row in range(box[1], box[3]):
        for column in range(box[0], box[2]):
            dx = rays[0, 0] * column + rays[0, 1] * row + rays[0, 2]
            dy = rays[1, 0] * column + rays[1, 1] * row + rays[1, 2]
            dz = rays[2, 0] * column + rays[2, 1] * row + rays[2, 2]
            if kind == BALL:
                squared, along = dx * dx + dy * dy + dz * dz, sx * dx + sy * dy + sz * dz
                gap = along * along - squared * (sx * sx + sy * sy + sz * sz - 1)
                depth = (-along - np.sqrt(gap)) / squared if gap > 0 else 0.0
            else:
                (x0, x1), (y0, y1), (z0, z1) = _slab(sx, dx), _slab(sy, dy), _slab(sz, dz)
                enters, leaves = max(x0, y0, z0), min(x1, y1, z1)
                depth = (leaves if kind == ROOM else enters) * (enters < leaves)
            if not 0 < depth < nearest[row, column]:
                continue
            x, y, z = sx + depth * dx, sy + depth * dy, sz + depth * dz
            u, v = x * scale[0], y * scale[1]
            if kind == BALL:
                u, shade = u + z * scale[2] / 2, x * light[0] + y * light[1] + z * light[2]
            elif abs(y) > max(abs(x), abs(z)):
                v, shade = z * scale[2], y * light[1]
            elif abs(x) > abs(z):
                u, shade = z * scale[2], x * light[0]
            else:
                shade = z * light[2]
            nearest[row, column], seen[row, column, 2] = depth, 1 + shade
            seen[row, column, 0], seen[row, column, 1] = _mirrored(u), tile_top + _mirrored(v)

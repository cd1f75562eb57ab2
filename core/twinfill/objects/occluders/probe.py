"""Finding what was painted over again in a reference, in any pose, by a linear probe on DINOv2's patch features."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import distance_to
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, Positions, norm, transform_points
from twinfill.imaging.regression import ridge_regression
from twinfill.imaging.sampling import sample
from twinfill.objects.crops import box_through, closeup
from twinfill.objects.occluders.candidate import Candidate
from twinfill.objects.occluders.suspicion import Signs
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import regions, thickness
from twinfill.objects.stack.alignment import Stack
from twinfill.objects.stack.layer import VISIBLE

PATCH_COUNTS = (200, 300, 450, 700, 1000)
PATCHES_ACROSS = 3.0
"""The hole should be this many patches thick. More sees thinner limbs, in a time that goes with its square."""
PATCH_SIDE = 14
CONTEXT = 0.35
"""How far around the hole the scene is looked at, as a part of the hole's size."""
MIN_NOVELTY = 0.6
"""Of the most novel patches in the hole. Patches that are more like the scene are scenery in a loose hole."""
MIN_SCENE, MIN_CROSSING = 8, 2
"""Patches that a probe needs."""
NEAR = 2.5
"""In patches."""
MIN_STRANGE = 0.4
"""The novelty of a stranger. Ground that is only bare in this shot, and stood on in the target, has less."""
CORE_DEPTH = 0.45
"""Of a hole's greatest depth. Deeper allows for looser strokes, but learns less of the subject."""
RIDGE = 3.0
"""Higher keeps to what the subject's patches share, so that a little scenery among them teaches nothing."""


@dataclass(frozen=True, eq=False)
class Closeup:
    """The part of the stack that the models look at."""

    box: Box
    """In the frame."""
    patches: int

    def at_most(self, patches: int) -> "Closeup":
        return Closeup(self.box, min(self.patches, patches))


@dataclass(frozen=True, eq=False)
class SubjectProbe:
    view: Closeup
    weights: np.ndarray
    """(384, 2): for all of the subject, and for its core."""
    bias: np.ndarray
    scene: np.ndarray
    """(patches, 384): the target's features outside the hole."""
    places: Positions
    """Of those patches, in the frame."""
    patch_side: int


@dataclass(frozen=True, eq=False)
class Likeness:
    """Maps over the frame, for one reference. All are zero outside the view."""

    subject: np.ndarray
    """About 1 on the subject and its kind, and 0 on the scene."""
    core: np.ndarray
    """The same, learnt only from the middle of each hole, which holds no scenery however loosely it was painted."""
    stranger: np.ndarray
    """The same for whatever stands outside the hole in this shot, but not in the target."""
    novelty: np.ndarray
    """One less the cosine to the nearest patch of the scene."""
    absence: np.ndarray
    """The same, to the target's patches close by. What is merely misaligned is not absent."""
    patch_side: int


def plan_view(holes: Mask) -> Closeup:
    box = Box.around(holes)
    box = box.grown(round(CONTEXT * box.area**0.5) + 4).clipped(Box.of(holes))
    wanted = box.area * (PATCHES_ACROSS / thickness(holes)) ** 2
    return Closeup(box, min(PATCH_COUNTS, key=lambda count: abs(np.log(count / wanted))))


def fit_probe(stack: Stack, view: Closeup, recogniser: Recogniser) -> SubjectProbe | None:
    """None if the view holds too little of the hole or of the scene to tell them apart."""
    grid, features = describe(stack.photo, stack.frame.to_photo, view, recogniser)
    side, places = max(int(grid.step / stack.frame.step), 1), transform_points(stack.frame.from_photo, grid.points)
    covered, central = (
        sample(cv2.blur(mask.astype(np.float32), (side, side)), places) for mask in (stack.hole, _cores(stack.hole))
    )
    scene = features[covered < 0.01]
    if not central.any() or len(scene) < MIN_SCENE:
        return None
    subjects = (features[share > min(0.5, 0.8 * share.max())] for share in (covered, central))
    weights = np.stack([_separate(subject, scene) for subject in subjects], 1, dtype=np.float32)
    return SubjectProbe(view, weights, -scene.mean(0) @ weights, scene, places[covered < 0.01], side)


def _cores(hole: Mask) -> Mask:
    depth, cores = distance_to(~hole), np.zeros_like(hole)
    for each in regions(hole):
        cores[each.box.slices] |= each.mask & (depth[each.box.slices] > CORE_DEPTH * each.values(depth).max())
    return cores


def _separate(inside: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """The direction from the scene's patches to the subject's, of a length that puts them one apart."""
    novelty, centre = _novelty(inside, scene), scene.mean(0)
    subject = inside[novelty >= min(MIN_NOVELTY * np.percentile(novelty, 90), novelty.max())]
    labels = np.r_[np.ones(len(subject)), np.zeros(len(scene))]
    weights = ridge_regression(np.r_[subject, scene] - centre, labels, np.ones(len(labels), np.float32), RIDGE)
    return weights / max(float(np.mean((subject - centre) @ weights)), 0.3)


def look_for_subject(
    probe: SubjectProbe, stack: Stack, candidate: Candidate, signs: Signs, recogniser: Recogniser
) -> Likeness:
    grid, features = describe(candidate.photo, candidate.to_photo, probe.view, recogniser)
    places, inside = transform_points(grid.from_photo, candidate.places), np.zeros_like(stack.hole)
    inside[probe.view.box.slices] = candidate.layer.valid[probe.view.box.slices]
    cells = np.ravel_multi_index(np.round(places[inside]).astype(int).T[::-1], grid.shape, mode="clip")
    counts = np.bincount(cells, minlength=grid.size[0] * grid.size[1]).reshape(grid.shape)

    def share(mask: Mask) -> np.ndarray:
        return np.bincount(cells, mask[inside], counts.size).reshape(grid.shape) / np.maximum(counts, 1)

    # Where the two shots agree outside the hole is surely scene: it holds none of the target's other people.
    settled = features[share(~stack.hole & (signs.difference < VISIBLE)) > 0.9]
    scene = settled if signs.is_flat and len(settled) >= MIN_SCENE else probe.scene
    novelty, stranger = _novelty(features, scene), np.zeros(grid.shape, np.float32)
    absence = _absence(features, transform_points(np.linalg.inv(candidate.to_photo), grid.points), probe)
    crossing = features[(share(signs.crossing) > 0.4) & (np.minimum(novelty, absence) > MIN_STRANGE)]
    if scene is settled and len(crossing) >= MIN_CROSSING:
        stranger = ((features - scene.mean(0)) @ _separate(crossing, scene)).astype(np.float32)
    maps = *cv2.split(features @ probe.weights + probe.bias), stranger, novelty, absence
    subject, core, stranger, novelty, absence = (sample(each, places) * inside for each in maps)
    return Likeness(subject, core, stranger, novelty, absence, probe.patch_side)


def describe(photo: Image, to_photo: Homography, view: Closeup, recogniser: Recogniser) -> tuple[Frame, np.ndarray]:
    """The patches' grid on the photo, and their features. The crop is not warped, so the next stroke reuses it."""
    box = box_through(to_photo, view.box, Box.of(photo))
    features = recogniser.patch_features(closeup(photo, box, 2 * view.patches * PATCH_SIDE**2), view.patches)
    return Frame(box, (features.shape[1], features.shape[0])), features


def _absence(features: np.ndarray, places: Positions, probe: SubjectProbe) -> np.ndarray:
    is_near = norm(places[..., None, :] - probe.places) < NEAR * probe.patch_side
    return 1 - np.where(is_near, features @ probe.scene.T, 0).max(-1)


def _novelty(features: np.ndarray, scene: np.ndarray) -> np.ndarray:
    return 1 - np.partition(features @ scene.T, -2, axis=-1)[..., -2:].mean(-1)

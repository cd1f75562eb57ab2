"""Finding what was painted over again in a reference, in any pose, by a linear probe on DINOv2's patch features."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import distance_to
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, transform_points
from twinfill.imaging.regression import ridge_regression
from twinfill.imaging.sampling import sample
from twinfill.imaging.threads import parallel_map
from twinfill.networks.pretrained import DINOV2
from twinfill.objects.crops import box_through, closeup
from twinfill.objects.occluders.candidate import Candidate
from twinfill.objects.recognition import Recogniser
from twinfill.objects.regions import regions, thickness
from twinfill.objects.stack.alignment import Stack

PATCH_COUNTS = (200, 300, 450, 700, 1000)
PATCHES_ACROSS = 3.0
"""The hole should be this many patches thick. More sees thinner limbs, in a time that goes with its square."""
PATCH_SIDE = 14
CONTEXT = 0.35
"""How far around the hole the scene is looked at, as a part of the hole's size."""
MIN_NOVELTY = 0.6
"""Of the most novel patches in the hole. Patches that are more like the scene are scenery in a loose hole."""
MIN_SCENE = 8
"""Patches that a probe needs."""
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
    weights: np.ndarray
    """(384, 2): for all of the subject, and for its core."""
    bias: np.ndarray
    scene: np.ndarray
    """(patches, 384): the target's features outside the hole."""
    patch_side: int


@dataclass(frozen=True, eq=False)
class Likeness:
    """Maps over the frame, for one reference. All are zero outside the view."""

    subject: np.ndarray
    """About 1 on the subject and its kind, and 0 on the scene."""
    core: np.ndarray
    """The same, learnt only from the middle of each hole, which holds no scenery however loosely it was painted."""
    novelty: np.ndarray
    """One less the cosine to the nearest patch of the scene."""
    patch_side: int


def plan_view(holes: Mask) -> Closeup:
    box = Box.around(holes)
    box = box.grown(round(CONTEXT * box.area**0.5) + 4).clipped(Box.of(holes))
    wanted = box.area * (PATCHES_ACROSS / thickness(holes)) ** 2
    return Closeup(box, min(PATCH_COUNTS, key=lambda count: abs(np.log(count / wanted))))


def look_for_subject(
    stack: Stack, view: Closeup, candidates: list[Candidate], recogniser: Recogniser
) -> Sequence[Likeness | None]:
    """None for each, if DINOv2 is missing or the view holds too little of the hole or the scene to tell them apart."""
    if not recogniser.has(DINOV2):
        return [None] * len(candidates)
    photos = [(stack.photo, stack.frame.to_photo), *((each.photo, each.to_photo) for each in candidates)]
    own, *others = _describe(photos, view, recogniser)
    if (probe := _fit_probe(stack, *own)) is None:
        return [None] * len(candidates)
    pairs = zip(candidates, others, strict=True)
    return parallel_map(lambda pair: _apply_probe(probe, view, pair[0], *pair[1]), pairs)


def _describe(
    photos: list[tuple[Image, Homography]], view: Closeup, recogniser: Recogniser
) -> list[tuple[Frame, np.ndarray]]:
    """The patches' grid on each photo, and their features. The crops are not warped, so the next stroke reuses them."""
    crops = [(photo, box_through(to_photo, view.box, Box.of(photo))) for photo, to_photo in photos]
    pictures = parallel_map(lambda crop: closeup(*crop, 2 * view.patches * PATCH_SIDE**2), crops)
    described = zip(crops, recogniser.batch_features(pictures, view.patches), strict=True)
    return [(Frame(box, Box.of(features).size), features) for (_, box), features in described]


def _fit_probe(stack: Stack, grid: Frame, features: np.ndarray) -> SubjectProbe | None:
    side, places = max(int(grid.step / stack.frame.step), 1), transform_points(stack.frame.from_photo, grid.points)
    covered, central = (
        sample(cv2.blur(mask.astype(np.float32), (side, side)), places) for mask in (stack.hole, _cores(stack.hole))
    )
    scene = features[covered < 0.01]
    if not central.any() or len(scene) < MIN_SCENE:
        return None
    subjects = (features[share > min(0.5, 0.8 * share.max())] for share in (covered, central))
    weights = np.stack([_separate(subject, scene) for subject in subjects], 1, dtype=np.float32)
    return SubjectProbe(weights, -scene.mean(0) @ weights, scene, side)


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


def _apply_probe(probe: SubjectProbe, view: Closeup, shot: Candidate, grid: Frame, features: np.ndarray) -> Likeness:
    places, inside = transform_points(grid.from_photo, shot.places), np.zeros_like(shot.layer.valid)
    inside[view.box.slices] = shot.layer.valid[view.box.slices]
    maps = *cv2.split(features @ probe.weights + probe.bias), _novelty(features, probe.scene)
    subject, core, novelty = (sample(each, places) * inside for each in maps)
    return Likeness(subject, core, novelty, probe.patch_side)


def _novelty(features: np.ndarray, scene: np.ndarray) -> np.ndarray:
    return 1 - np.partition(features @ scene.T, -2, axis=-1)[..., -2:].mean(-1)

"""Who is in the hole, the site of their head, and that person in another shot."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np

from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Image, Mask, Tile
from twinfill.imaging.filters import dilate, distance_to
from twinfill.imaging.frames import Frame
from twinfill.imaging.resampling import resample
from twinfill.imaging.sampling import sample_mask
from twinfill.inputs import Guidance, Reference
from twinfill.objects.heads.figures import Figure
from twinfill.objects.heads.outlining import Bust
from twinfill.objects.matting import ramp
from twinfill.proposals.pins import fit_pins
from twinfill.proposals.swap.alignment import align
from twinfill.proposals.swap.compositing import RING
from twinfill.proposals.swap.exposure import match_exposure
from twinfill.proposals.swap.joining import MARGIN, Graft, join
from twinfill.proposals.swap.site import Donor, Site
from twinfill.proposals.swap.takes import Head

PlainFill = Callable[[Image, Mask, list[Reference], Guidance], list[Tile]]
"""The ordinary fill of a target's hole."""

ROOM = 1.1
"""Around the old head, for a new one that leans, in radii."""
CHEST = 2.3
"""Around the neck, for the seam to find its way."""
MIN_BODY = 6.0
"""With this much of a person painted beyond the head's area, in squared radii, their body is taken too."""
SAME_HANDS = 0.3
"""Hands that overlap by this much in two shots are in one pose, and the seam can pass through them."""
MAX_HIDDEN = 0.03
"""The part of the old face that may lie where the new one is behind someone. More leaves a second chin."""
LOOSE_HAIR = 1.0
"""How far from a head strands may fly that its outline lacks, in radii."""
FACE_MARGIN = 0.45
"""Around a neighbour's face, in radii. Less leaves a second ear; more trades real background for the plate."""
MAX_LEAN = 2.5
"""How far a head may move, in radii, when the whole person is taken. Farther, it is on another body."""
MAX_OWN_ZOOM = 1.12
"""A face's size is measured only so well, and a turned head's worse. Within this, the group's zoom is preferred."""


def describe_head(bust: Bust) -> Head:
    outline = _enlarged(bust.head > 0, bust.frame)
    return Head(outline.box, bust.figure.centre, outline, _enlarged(head_area(bust), bust.frame))


def head_area(bust: Bust) -> Mask:
    """Over the bust's frame: what a head from any other shot may need."""
    skull = bust.skull
    area = (distance_to(bust.head > 0) < ROOM * skull.radius) | (skull.distances(bust.frame.shape, 1.6) < CHEST)
    return area & ~bust.other_faces


def is_painted(figure: Figure, hole: Mask) -> bool:
    """Whether most of the face is in the hole, or a dab lies wholly on the head, as one over the eyes does."""
    frame = Frame(figure.skull._replace(radius=2.5 * figure.skull.radius).box, (100, 100))
    painted = sample_mask(hole, frame.points)
    distances = figure.skull.through(frame.from_photo).distances(frame.shape, 0.4)
    count, labels = cv2.connectedComponents(painted.view(np.uint8))
    dabs = (distances[labels == label] for label in range(1, count))
    return painted[distances < 0.6].mean() > 0.7 or any(dab.max() < 1.6 and dab.mean() < 1 for dab in dabs)


def has_painted_body(figure: Figure, hole: Mask, subjects: Sequence[Figure]) -> bool:
    frame = figure.frame
    body = figure.silhouette & sample_mask(hole, frame.points)
    for each in subjects:
        body &= each.skull.through(frame.from_photo).distances(frame.shape, 1) > CHEST + 1.2
    return int(np.count_nonzero(body)) * frame.step**2 > MIN_BODY * figure.skull.radius**2


def person_site(target: Image, hole: Mask, bust: Bust, plate: Tile) -> Site:
    frame, whole = bust.frame, bust.whole
    radius, painted = bust.skull.radius, sample_mask(hole, frame.points)
    allowed = painted & (~bust.other_faces if whole else head_area(bust))
    wanted = dilate((bust.person if whole else bust.head) > 0, 1) & allowed
    depth = distance_to(~painted & ~dilate(bust.other_faces, 2))
    core = wanted & (depth > min((0.6 if whole else 0.15) * radius, 0.5 * depth[wanted].max(initial=0)))
    return Site(
        bust.figure.centre, frame, resample(target, frame.points, frame.step), radius, allowed, core, bust, plate
    )


def fill_plate(target: Image, bust: Bust, shots: Sequence[tuple[Reference, Sequence[Figure]]], fill: PlainFill) -> Tile:
    """What is behind a person, from the other shots with their people left out, or else from the target."""
    frame, skull = bust.frame, bust.skull
    # Whoever stands in front must not be continued behind.
    people = distance_to((bust.person > 0) | bust.in_front) < RING * skull.radius
    near = distance_to((bust.person if bust.whole else bust.head) > 0) < 1.8 * skull.radius
    hole = _in_photo(people & near, frame, target)
    barred = _in_photo(people | dilate(bust.other_faces, 2), frame, target) | _silhouettes([bust.figure], target)
    references = [
        Reference(each.image, each.name, _silhouettes(figures, each.image, each.exclude)) for each, figures in shots
    ]
    pixels = target[frame.box.slices].copy()
    # A face that fills the photo leaves nothing to fill from, and nothing to uncover.
    with suppress(InputError):
        for tile in fill(target, hole, references, Guidance(exclude=barred)):
            shared = tile.box.clipped(frame.box)
            pixels[shared.within(frame.box).slices] = tile.pixels[shared.within(tile.box).slices]
    return Tile(frame.box, pixels)


def graft_person(site: Site, own: Bust, reference: Reference, other: Bust, group_zoom: float) -> Graft | None:
    """None if someone hides so much of the head that the old one would have to finish it."""
    donor = _place(site, own.figure, reference, other, group_zoom)
    new = other.warped(site.frame, donor.homography)
    if (own.face & site.core & new.in_front).sum() > MAX_HIDDEN * own.face.sum():
        return None
    if not own.whole and (new.hands & own.hands).sum() < SAME_HANDS * (new.hands | own.hands).sum():
        # The target's hands stay in front of the new face, and the donor's are not copied.
        site, donor = replace(site, bust=own.with_hands_in_front()), replace(donor, bust=other.with_hands_in_front())
    return join(site, donor)


def graft_with_surroundings(site: Site, own: Bust, patch: Donor, other: Bust) -> Graft | None:
    """A whole person with their shadow and loose hair, if the painted patch brings that same person and joins well."""
    new = other.warped(site.frame, patch.homography)
    allowed = site.allowed & ~own.other_faces & (site.core | ~new.other_faces)
    if math.dist(new.skull[:2], own.skull[:2]) > MAX_LEAN * site.radius or allowed[new.face].mean() < 0.95:
        return None
    hair = (own.head > -LOOSE_HAIR * site.radius) & (distance_to(~allowed) > 0.3 * site.radius)
    # All of the old head goes, or its soft edge would stay as a line across a face behind it.
    head = (own.head > -MARGIN * site.radius) & dilate(site.allowed, round(MARGIN * site.radius) + 1)
    core = site.core | hair | head | (new.head > 0)
    site = replace(site, bust=None, allowed=allowed | head, core=core, plate_share=_uncovered_faces(own, new))
    graft = join(site, replace(patch, appeal=other.figure.appeal))
    return None if graft.flaws.problem else graft


def _uncovered_faces(old: Bust, new: Bust) -> np.ndarray:
    """Where the old person stood and the donor has a neighbour's face. That has moved too, and would be doubled."""
    radius = old.skull.radius
    faces = ramp(distance_to(new.other_faces) / radius, 1.4 * FACE_MARGIN, FACE_MARGIN)
    return faces * ramp(old.person / radius, -2 * MARGIN, -MARGIN) * ramp(new.person, 0.5, -1.5)


def _place(site: Site, own: Figure, reference: Reference, bust: Bust, group_zoom: float) -> Donor:
    """Pins on the person replace the search."""
    old, new = own.skull, bust.figure.skull
    slack = MAX_OWN_ZOOM if own.appeal and bust.figure.appeal else MAX_OWN_ZOOM**3
    start = old.onto(new._replace(radius=np.clip(group_zoom * old.radius, new.radius / slack, new.radius * slack)))
    donor = Donor(reference, bust, start, appeal=bust.figure.appeal)
    pins = [pin for pin in reference.pins if own.frame.read(own.silhouette, np.array([pin.target], np.float32))[0]]
    if pins:
        pinned = fit_pins(tuple(pins[:2]), start, site.frame.points[site.core])
        return match_exposure(site, replace(donor, homography=pinned))
    return align(site, donor).donor


def _enlarged(mask: Mask, frame: Frame) -> Tile:
    full = cv2.resize(mask.view(np.uint8) * 255, frame.box.size) > 127
    box = Box.around(full)
    return Tile(box.shifted(*frame.box[:2]), full[box.slices])


def _in_photo(mask: Mask, frame: Frame, photo: Image) -> Mask:
    full, tile = np.zeros(photo.shape[:2], bool), _enlarged(mask, frame)
    full[tile.box.slices] = tile.pixels
    return full


def _silhouettes(figures: Sequence[Figure], photo: Image, others: Mask | None = None) -> Mask | None:
    if not figures:
        return others
    grown = [dilate(each.silhouette, round(0.25 * each.skull.radius / each.frame.step) + 1) for each in figures]
    mask = _in_photo(np.any(grown, axis=0), figures[0].frame, photo)
    return mask if others is None else mask | others

"""A swap, from the photos and the hole to every subject's takes."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from twinfill.align.image_features import FeatureCache
from twinfill.align.matching import IS_THE_TARGET, PairMatches
from twinfill.align.window import Window
from twinfill.imaging.boxes import Image, Mask, Tile
from twinfill.imaging.threads import parallel_map, run_concurrently
from twinfill.inputs import Steering
from twinfill.networks.pretrained import DETR, DINOV2, MODELS, SAM2, ModelMissing
from twinfill.objects.heads.figures import Figure, covered_by, find_figures, main_figures, people_boxes
from twinfill.objects.heads.matching import group_zoom, match_figures
from twinfill.objects.heads.outlining import Bust, outline_bust
from twinfill.objects.recognition import Recogniser, fingerprint
from twinfill.progress import CancelToken, Stages
from twinfill.proposals.swap import people
from twinfill.proposals.swap.choosing import Options, choose, take_name
from twinfill.proposals.swap.fill import SwapFill
from twinfill.proposals.swap.joining import Graft, join
from twinfill.proposals.swap.patches import open_patch, patch_donor
from twinfill.proposals.swap.site import Donor, Site
from twinfill.proposals.swap.takes import Head
from twinfill.reports import ReferenceReport

Answer = TypeVar("Answer")

MAX_KEPT = 200
"""Outlines, plates and takes, of 1 to 6 MB each. The oldest go first."""
NOT_THERE = "does not show this person"
HIDDEN = "shows this face partly behind someone"
WITHOUT_MODELS = "So the swap went by the painted area, not by the person."


@dataclass(frozen=True, eq=False)
class Group:
    """The people of one photo."""

    image: Image
    key: Hashable = None
    figures: tuple[Figure, ...] = ()


@dataclass(frozen=True, eq=False)
class PeopleShot:
    pair: PairMatches
    group: Group

    @property
    def key(self) -> Hashable:
        pins, exclude = self.pair.reference.pins, self.pair.reference.exclude
        return self.group.key, repr(pins), None if exclude is None else hash(np.packbits(exclude).tobytes())


@dataclass(frozen=True, eq=False)
class Swap:
    fills: list[SwapFill]
    reports: list[ReferenceReport]
    notes: tuple[str, ...]


class SwapCache:
    """What swaps have found, so that one more person costs only their own takes."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}
        self.features = FeatureCache()
        """Of the photos with their people left out."""

    def recall(self, key: Hashable, work: Callable[[], Answer]) -> Answer:
        answer = self._kept.pop(key) if key in self._kept else work()
        self._kept[key] = answer
        for old in list(self._kept)[:-MAX_KEPT]:
            self._kept.pop(old, None)
        return answer


@dataclass(frozen=True, eq=False)
class Swapper:
    recogniser: Recogniser
    cache: SwapCache
    stages: Stages
    plain_fill: people.PlainFill

    def find_heads(self, target: Image) -> tuple[Head, ...]:
        if missing := [spec for spec in MODELS if not self.recogniser.has(spec)]:
            raise ModelMissing(missing)
        with self.stages.stage("Finding people", 0):
            group = self._group(target)
        with self.stages.stage("Outlining heads", 0.4):
            busts = parallel_map(lambda figure: self._bust(group, figure, whole=False), main_figures(group.figures))
        return tuple(people.describe_head(bust) for bust in busts)

    def swap(self, windows: list[Window], pairs: list[PairMatches], steering: Steering) -> Swap:
        target, hole = windows[0].target, windows[0].hole
        with self.stages.stage("Finding people", 0.1):
            group = self._group(target) if self._touches_someone(target, hole) else Group(target)
            subjects = sorted(
                (each for each in group.figures if people.is_painted(each, hole)), key=lambda each: each.chin
            )
            shots = parallel_map(self._shot, pairs) if subjects else []
        found = []
        for number, figure in enumerate(subjects):
            with self.stages.stage("Fitting heads", 0.4 + 0.5 * number / len(subjects)):
                whole = people.has_painted_body(figure, hole, subjects)
                found.append(self._person_options(group, self._bust(group, figure, whole), windows, shots))
        fills, names = [], [pair.reference.name for pair in pairs]
        for window in windows:
            own = [each for each in found if _reaches(each.site, window)]
            if not own:
                with self.stages.stage("Aligning", 0.9):
                    own = [_patch_options(window, pairs, self.stages.token)]
            fills.append(SwapFill(target, hole, window.box, names, [choose(each, steering) for each in own], steering))
        return Swap(fills, [_report_on(pair, fills) for pair in pairs], self._notes())

    def _notes(self) -> tuple[str, ...]:
        models = self.recogniser.models
        missing = models.missing_note(MODELS) if self.recogniser.notes else ""
        return tuple(filter(None, (missing and f"{missing} {WITHOUT_MODELS}", models.device_note)))

    def _touches_someone(self, target: Image, hole: Mask) -> bool:
        """False too without the models. A swap of something else needs only the first."""
        boxes = people_boxes(self.recogniser.detections(target)) if self.recogniser.has(DETR) else []
        return any(hole[box.slices].any() for box in boxes) and all(map(self.recogniser.has, (SAM2, DINOV2)))

    def _shot(self, pair: PairMatches) -> PeopleShot:
        image = pair.reference.image
        return PeopleShot(pair, Group(image) if pair.problem == IS_THE_TARGET else self._group(image))

    def _group(self, image: Image) -> Group:
        def find() -> tuple[Figure, ...]:
            boxes = people_boxes(self.recogniser.detections(image))
            self.stages.token.check()  # Only here: the next swap will want what has been begun.
            return find_figures(image, boxes, self.recogniser.models)

        key = fingerprint(image), image.shape, image.dtype
        return Group(image, key, self.cache.recall(key, find))

    def _bust(self, group: Group, figure: Figure, whole: bool) -> Bust:
        self.stages.token.check()
        models = self.recogniser.models
        return self.cache.recall(
            (figure, whole), lambda: outline_bust(group.image, figure, group.figures, models, whole)
        )

    def _person_options(self, group: Group, bust: Bust, windows: list[Window], shots: list[PeopleShot]) -> Options:
        scenes = [(shot.pair.reference, shot.group.figures) for shot in shots if not shot.pair.problem]
        matches = {
            shot: match_figures(group.figures, shot.group.figures, same_scene=not shot.pair.problem) for shot in shots
        }

        def same_person(shot: PeopleShot) -> Bust | None:
            figure = matches[shot].get(bust.figure)
            return self._bust(shot.group, figure, bust.whole) if figure else None

        def fill_plate() -> Tile:
            # It takes as long as all the outlines, and keeps only one core busy, so they are made meanwhile.
            outlining = (partial(same_person, shot) for shot in shots)
            return run_concurrently(lambda: people.fill_plate(group.image, bust, scenes, self.plain_fill), *outlining)[
                0
            ]

        plate = self.cache.recall((bust, *(shot.key for shot in shots)), fill_plate)
        site = people.person_site(group.image, windows[0].hole, bust, plate)
        patch = next((open_patch(each) for each in windows if bust.whole and _reaches(site, each)), None)

        def graft(shot: PeopleShot) -> Graft | str:
            if (same := same_person(shot)) is None:
                return shot.pair.problem or NOT_THERE
            zoom = group_zoom(matches[shot])
            donor = patch and patch_donor(patch, shot.pair)
            found = people.graft_with_surroundings(site, bust, donor, same) if isinstance(donor, Donor) else None
            return found or people.graft_person(site, bust, shot.pair.reference, same, zoom) or HIDDEN

        def recalled(shot: PeopleShot) -> Graft | str:
            kept = self.cache.recall((plate, shot.pair.index, site.allowed.tobytes()), lambda: graft(shot))
            if isinstance(kept, str):
                return kept
            # The same pixels may have come in another array this time.
            return replace(kept, donor=replace(kept.donor, reference=shot.pair.reference))

        return Options(site, parallel_map(recalled, shots))


def _reaches(site: Site, window: Window) -> bool:
    return bool((covered_by(window.box, site.frame) & site.allowed).any())


def _patch_options(window: Window, pairs: list[PairMatches], token: CancelToken) -> Options:
    patch = open_patch(window)

    def graft(pair: PairMatches) -> Graft | str:
        token.check()
        donor = patch_donor(patch, pair)
        return donor if isinstance(donor, str) else join(patch.site, donor)

    return Options(patch.site, parallel_map(graft, pairs))


def _report_on(pair: PairMatches, fills: list[SwapFill]) -> ReferenceReport:
    name, matches = take_name(pair.index), pair.matches
    options = [choice.options for fill in fills for choice in fill.choices]
    seen = [1 - each.grafts[name].flaws.hidden for each in options if name in each.grafts]
    problem = None if seen else str(options[0].takes[pair.index])
    layers, share = np.full(len(matches), -1), sum(seen) / len(options)
    return ReferenceReport(
        pair.reference.name, problem, share, matches.target_points, matches.reference_points, layers, share
    )

"""The people, vehicles, animals and other known things in one photo, by DETR's boxes and SAM's outlines."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import distance_to, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.threads import parallel_map
from twinfill.networks.pretrained import SAM2, Detection
from twinfill.objects.crops import box_in_frame, box_in_photo, closeup
from twinfill.objects.kinds import CARRIED, kind_of
from twinfill.objects.recognition import DETECTION_SIDE, OUTLINE_SIDE, Recogniser
from twinfill.objects.regions import Region
from twinfill.objects.stack.alignment import Stack
from twinfill.reports import ObjectKind

MIN_SCORE = 0.7
MAX_ENLARGEMENT = 1.5
SAME_THING = 0.85
"""A box that lies this far within a surer one of its class, and is not much smaller, is that thing again."""
SMALL = 0.12
"""As a part of the photo's length. Where people are smaller than this, others may be too small to be seen at once."""
TILE_SIDE = 0.6
"""Of each of the four overlapping tiles that then get a closer look, as a part of the photo's."""
LARGE = 0.3
"""Things that all fill this much of their crop are outlined at half size, where the shots will mend the outline."""
CARRYING_REACH = 0.15
MAX_COMPLETED, MIN_COMPLETED = 3, 0.002
"""How many unknown things get an outline of their own, and from what part of the frame. Each takes half a second."""
MIN_WITHIN, MIN_CHANGED = 0.5, 0.8
"""Such an outline must hold this much of what is known of the thing, and this much of it must have changed."""


@dataclass(frozen=True, eq=False)
class Thing:
    kind: ObjectKind
    region: Region


def detect(photo: Image, box: Box, recogniser: Recogniser, longest: int = DETECTION_SIDE) -> list[Detection]:
    """In a box of the photo. The answers are in the photo's pixels."""
    side = min(longest, round(MAX_ENLARGEMENT * max(box.size)))
    picture = closeup(photo, box, side * side)
    frame = Frame(box, Box.of(picture).size)
    found = [each for each in recogniser.detections(picture, side) if each.score > MIN_SCORE and each.box.area]
    return _distinct([replace(each, box=box_in_photo(frame, each.box)) for each in found])


def detect_closely(photo: Image, recogniser: Recogniser) -> list[Detection]:
    """In the whole photo, and then in tiles unless all its people are large."""
    whole = Box.of(photo)
    found = detect(photo, whole, recogniser)
    heights = [each.box.height for each in found if kind_of(each.label) is ObjectKind.PERSON]
    if max(whole.size) <= DETECTION_SIDE / 2 or min(heights, default=0) > SMALL * max(whole.size):
        return found

    def detect_in(tile: Box) -> list[Detection]:
        uncut = Box(*(side if side in (0, far) else side + way for side, far, way in _sides(tile, whole)))
        return [each for each in detect(photo, tile, recogniser) if each.box.clipped(uncut) == each.box]

    return _distinct(found + [each for some in parallel_map(detect_in, _tiles(whole)) for each in some])


def outline_things(
    photo: Image, detections: list[Detection], frame: Frame, recogniser: Recogniser, *, closely: bool = False
) -> list[Thing]:
    """Over a frame of the whole photo. What someone carries is part of them. `closely` gives small things tiles."""
    whole, groups = Box.of(photo), dict[Box, list[Detection]]()
    for each in detections:
        is_small = closely and max(each.box.size) < 2 * SMALL * max(whole.size)
        holding = (tile for tile in _tiles(whole) if is_small and each.box.clipped(tile) == each.box)
        groups.setdefault(next(holding, whole), []).append(each)
    outlined = parallel_map(lambda group: _outline(photo, group, frame, recogniser, closely=closely), groups.values())
    return _with_belongings([each for some in outlined for each in some if each[1].area])


def complete_things(
    stack: Stack, parts: list[Region], cut: Mask, changed: Mask, recogniser: Recogniser
) -> list[Region]:
    """The largest parts that end at the `cut`, with the rest of each as SAM sees it, if that has `changed` too."""
    short = sorted((each for each in parts if each.values(cut).any()), key=lambda each: -each.area)[:MAX_COMPLETED]
    short = [each for each in short if each.area > MIN_COMPLETED * cut.size and recogniser.has(SAM2)]
    return [_completed(stack, each, changed, recogniser) if each in short else each for each in parts]


def _completed(stack: Stack, part: Region, changed: Mask, recogniser: Recogniser) -> Region:
    around = part.padded(max(part.box.size), Box.of(changed))
    picture = stack.target.image[around.box.slices]
    middle = cv2.minMaxLoc(distance_to(~around.mask))[3]

    def with_best(outlines: list[Mask]) -> Mask:
        fitting = [each for each in outlines if each[around.mask].mean() > MIN_WITHIN]
        fitting = [each for each in fitting if changed[around.box.slices][each].mean() > MIN_CHANGED]
        return around.mask | max(fitting, key=np.count_nonzero, default=around.mask)

    # A point may give only the stripes of one colour. A box around those then gives the rest.
    pieces = with_best(recogniser.outlines_at(picture, middle))
    box = Box.around(pieces)
    boxes = [box.grown(round(share * max(box.size))).clipped(Box.of(pieces)) for share in (0, 0.1, 0.2)]
    whole = pieces | with_best(recogniser.outlines(picture, boxes))
    return Region(around.box, whole).trimmed()


def _outline(
    photo: Image, group: list[Detection], frame: Frame, recogniser: Recogniser, *, closely: bool
) -> list[tuple[str, Region]]:
    corners = np.array([each.box for each in group])
    box = Box(*corners[:, :2].min(0).tolist(), *corners[:, 2:].max(0).tolist())
    box = box.grown(max(box.size) // 8 + 2).clipped(Box.of(photo))
    picture = closeup(photo, box, OUTLINE_SIDE**2)
    crop, outlined = Frame(box, Box.of(picture).size), []
    prompts = [box_in_frame(crop, each.box) for each in group]
    smallest = min(max(each.box.size) for each in group) / max(box.size)
    masks = recogniser.outlines(
        picture, prompts, OUTLINE_SIDE // 2 if smallest > LARGE and not closely else OUTLINE_SIDE
    )
    for each, prompt, mask in zip(group, prompts, masks, strict=True):
        around = prompt.grown(max(prompt.size) // 10 + 1).clipped(Box.of(mask))
        placed = box_in_frame(frame, box_in_photo(crop, around))
        outlined.append((each.label, Region(placed, resize(mask[around.slices].astype(np.float32), placed.size) > 0.5)))
    return outlined


def _with_belongings(outlined: list[tuple[str, Region]]) -> list[Thing]:
    things = [Thing(kind_of(label), region) for label, region in outlined if label not in CARRIED]
    for carried in (region for label, region in outlined if label in CARRIED):
        reach = carried.box.grown(round(CARRYING_REACH * max(carried.box.size)))
        overlaps = [(thing.kind is ObjectKind.PERSON) * reach.clipped(thing.region.box).area for thing in things]
        if any(overlaps):
            owner = int(np.argmax(overlaps))
            things[owner] = replace(things[owner], region=things[owner].region.joined(carried))
        else:
            things.append(Thing(ObjectKind.OTHER, carried))
    return things


def _distinct(detections: list[Detection]) -> list[Detection]:
    kept: list[Detection] = []
    for each in sorted(detections, key=lambda each: -each.score):
        if not any(_is_same(each, other) for other in kept):
            kept.append(each)
    return kept


def _is_same(first: Detection, second: Detection) -> bool:
    smaller, larger = sorted((first.box.area, second.box.area))
    is_within = first.box.clipped(second.box).area > SAME_THING * smaller
    return kind_of(first.label) is kind_of(second.label) and is_within and smaller > 0.55 * larger


def _tiles(whole: Box) -> list[Box]:
    width, height = whole.scaled_size(TILE_SIDE)
    tile = Box(0, 0, width, height)
    return [tile.shifted(right, down) for down in (0, whole.height - height) for right in (0, whole.width - width)]


def _sides(tile: Box, whole: Box) -> list[tuple[int, int, int]]:
    """For each side: where it lies, where the photo ends on that axis, and a step inwards."""
    step = max(tile.size) // 100 + 1
    return list(zip(tile, whole.size * 2, (step, step, -step, -step), strict=True))

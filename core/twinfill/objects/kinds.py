"""What the detector's classes are, to someone who empties a scene."""

from twinfill.reports import ObjectKind

VEHICLES = frozenset({"bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat"})
ANIMALS = frozenset({"bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"})
CARRIED = frozenset(
    {"backpack", "umbrella", "handbag", "tie", "suitcase", "skis", "snowboard", "skateboard", "surfboard"}
    | {"tennis racket", "baseball bat", "baseball glove", "cell phone"}
)
"""These go with the person whom they touch."""
LIVING = ObjectKind.PERSON, ObjectKind.ANIMAL


def kind_of(label: str) -> ObjectKind:
    if label == "person":
        return ObjectKind.PERSON
    if label in VEHICLES:
        return ObjectKind.VEHICLE
    return ObjectKind.ANIMAL if label in ANIMALS else ObjectKind.OTHER

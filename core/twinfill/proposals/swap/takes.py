"""Plain facts about a swap, light enough to show or send without loading the engine."""

from dataclasses import dataclass

from twinfill.imaging.boxes import Box, Image, Point, Tile


@dataclass(frozen=True, eq=False)
class Head:
    """One person of the target."""

    box: Box
    centre: Point
    outline: Tile
    """Boolean: the head and its hair."""
    area: Tile
    """Boolean: the hole that leaves room for this person's head from any other shot."""


@dataclass(frozen=True, eq=False)
class Take:
    """A subject as one reference shows it."""

    name: str
    """Of its proposal."""
    reference: int
    problem: str | None
    """Why it would look wrong, as a phrase to follow the reference's name."""
    thumbnail: Image | None
    """As it would be delivered, in uint8. None if the reference does not show enough of the subject."""


@dataclass(frozen=True, eq=False)
class Subject:
    """A person in the hole, or a painted patch that holds nobody's head."""

    point: Point
    """By which `Steering.takes` names it."""
    box: Box
    """What the thumbnails show."""
    original: Image
    takes: tuple[Take, ...]
    """One for each reference."""
    chosen: str | None
    """The name of the take in use; None for the original."""

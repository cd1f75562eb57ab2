"""Face tags in XMP, as Lightroom, digiKam, Apple, Windows, ACDSee and IPTC write them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from xml.dom import minidom

import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.photo.metadata import xmp
from twinfill.photo.orientation import as_stored, turned, upright_points

REGION_LISTS = ("RegionList", "Regions", "ImageRegion")
NAMES = ("Name", "PersonDisplayName", "PersonInImage")
# Programs copy a face's name into these. A caption is the user's own text, and stays.
KEYWORD_LISTS = (
    *("subject", "hierarchicalSubject", "weightedFlatSubject", "TagsList", "LastKeywordXMP", "LastKeywordIPTC"),
    *("CatalogSets", "PersonInImage", "PersonInImageWDetails", "People", "keywords"),
)
KEYWORD_TEXTS = ("Keywords", "categories")
CENTRED, FROM_CORNER = ("x", "y", "w", "h"), ("rbX", "rbY", "rbW", "rbH")
MIN_COVERED = 0.4  # Of a tag's box. A face fills about half of it, and a neighbour's hole takes only its edge.


@dataclass(frozen=True)
class FaceTag:
    element: minidom.Element
    fields: dict[str, xmp.Property]
    name: str
    corners: np.ndarray
    """Top left and bottom right, as parts of the width and height."""


def follow_edit(document: minidom.Document, removed: Mask, orientation: int, *, turn: bool) -> tuple[bool, set[str]]:
    """Drop the tags of faces under `removed`, which is upright, and with `turn` make the others upright too.

    Gives whether anything changed, and the names of those who no longer show.
    """
    sizes = [_fields(each) for each in document.getElementsByTagNameNS("*", "AppliedToDimensions")]
    height, width = removed.shape
    # Tags belong to the rows as stored, but some programs place them on the upright photo and give its size.
    if turned((width, height), orientation) != (width, height) and any(
        _size(each) == (width, height) for each in sizes
    ):
        orientation = 1
    stored = as_stored(removed, orientation)
    tags = list(_face_tags(document, stored.shape[::-1]))
    gone = [tag for tag in tags if _covered(tag, stored) >= MIN_COVERED]
    kept = [tag for tag in tags if all(tag is not other for other in gone)]
    for tag in gone:
        _remove_entry(tag.element)
    names = {tag.name for tag in gone} - {tag.name for tag in kept} - {""}
    _forget_keywords(document, names)
    turn = turn and orientation != 1 and bool(kept)
    if turn:
        for tag in kept:
            _move(tag, np.sort(upright_points(tag.corners, orientation), axis=0))
        for size in sizes:
            _set(size, ("w", "h"), (width, height))
    return bool(gone) or turn, names


def is_among(keyword: str, names: set[str]) -> bool:
    """Also at the end of a path, such as People/Family/Ann."""
    return re.split(r"[/|]", keyword)[-1].strip() in names


def _face_tags(document: minidom.Document, size: tuple[int, ...]) -> Iterator[FaceTag]:
    for element in document.getElementsByTagNameNS(xmp.RDF, "li"):
        if _list_name(element) in REGION_LISTS:
            fields = _fields(element)
            with suppress(KeyError, ValueError):
                corners = _corners(fields)
                in_pixels = any(xmp.text_of(fields[unit]) == "pixel" for unit in fields.keys() & {"unit", "rbUnit"})
                name = next((_all_text(fields[key]) for key in NAMES if key in fields), "")
                if np.isfinite(corners).all():
                    yield FaceTag(element, fields, name, corners / size if in_pixels else corners)


def _corners(fields: dict[str, xmp.Property]) -> np.ndarray:
    if "Rectangle" in fields:
        texts = xmp.text_of(fields["Rectangle"]).split(",")
    else:
        texts = [xmp.text_of(fields[key]) for key in (CENTRED if "x" in fields else FROM_CORNER)]
    place, size = np.array(texts, float).reshape(2, 2)
    return np.array([place, place + size]) - (size / 2 if "x" in fields else 0)


def _move(tag: FaceTag, corners: np.ndarray) -> None:
    size = corners[1] - corners[0]
    _set(tag.fields, CENTRED, np.r_[corners.mean(0), size].round(6).tolist())
    _set(tag.fields, FROM_CORNER, numbers := np.r_[corners[0], size].round(6).tolist())
    _set(tag.fields, ("Rectangle", "unit", "rbUnit"), (", ".join(map(str, numbers)), "normalized", "relative"))


def _covered(tag: FaceTag, removed: Mask) -> float:
    (left, top), (right, bottom) = np.rint(np.clip(tag.corners, 0, 1) * removed.shape[::-1]).astype(int)
    part = removed[top:bottom, left:right]
    return float(part.mean()) if part.size else 0.0


def _forget_keywords(document: minidom.Document, names: set[str]) -> None:
    for item in list(xmp.properties(document)) if names else ():
        if item.localName == "li":
            if _list_name(item) in KEYWORD_LISTS and is_among(_all_text(item), names):
                _remove_entry(item)
        elif item.localName in KEYWORD_TEXTS and any(name in xmp.text_of(item) for name in names):
            xmp.remove(item)


def _remove_entry(entry: Any) -> None:
    """The last entry takes its list along, since readers take an empty list's spaces for a value."""
    entries = entry.parentNode
    is_last = not any(each is not entry and each.localName == "li" for each in entries.childNodes)
    xmp.remove(entries.parentNode if is_last else entry)


def _list_name(item: xmp.Property) -> str:
    return getattr(getattr(item.parentNode, "parentNode", None), "localName", "")


def _fields(element: minidom.Element) -> dict[str, xmp.Property]:
    """All that a structure holds at any depth, whether as attributes or as elements. The first of a name counts."""
    inside = [*element.attributes.values(), *xmp.properties(element)]
    return {item.localName or "": item for item in reversed(inside)}


def _size(fields: dict[str, xmp.Property]) -> tuple[int, ...]:
    texts = (xmp.text_of(fields[key]) for key in "wh" if key in fields)
    return tuple(int(text) for text in texts if text.isdecimal())


def _all_text(item: xmp.Property) -> str:
    """A name may be wrapped in a list of languages."""
    inner = [] if isinstance(item, minidom.Attr) else item.getElementsByTagName("*")
    return next(filter(None, map(xmp.text_of, [item, *inner])), "")


def _set(fields: dict[str, xmp.Property], keys: tuple[str, ...], values: tuple | list) -> None:
    for key, value in zip(keys, values, strict=True):
        if key in fields:
            xmp.set_text(fields[key], str(value))

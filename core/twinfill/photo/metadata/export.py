"""Choosing the metadata that leaves with an export."""

import struct
from dataclasses import replace
from xml.parsers.expat import ExpatError

from twinfill.photo.formats import AVIF, BMP, HEIC, JPEG, PNG, RAW, TIFF, WEBP
from twinfill.photo.metadata import Metadata, exif, photoshop, xmp
from twinfill.photo.orientation import turned
from twinfill.photo.raster import Photo, Raster

EXIF_DAMAGE = (struct.error, RuntimeError, ValueError)
UNREADABLE_EXIF = "Its EXIF could not be read, and was left out."


def with_gathered_exif(photo: Photo) -> Photo:
    """A TIFF or RAW file has it spread about. Gathering copies the file twice, so it waits for an export."""
    original = photo.original
    if original.format is not RAW and not (original.format is TIFF and exif.describes_photo(photo.data)):
        return photo
    try:
        original = replace(original, metadata=replace(original.metadata, exif=exif.gathered_from(photo.data)))
    except EXIF_DAMAGE:
        original = replace(original, left_out=(*original.left_out, UNREADABLE_EXIF))
    return replace(photo, decoded=original)


def with_metadata(raster: Raster, photo: Photo, *, strip: bool) -> tuple[Raster, list[str]]:
    """`raster` with as much of the photo's metadata as its format holds, and no hidden picture.

    Stripped, it keeps only what decides how it looks and prints: colour space, orientation and resolution.
    """
    original, kind = photo.original, raster.format
    notes: list[str] = []
    dpi = original.metadata.dpi and turned(original.metadata.dpi, raster.orientation)
    metadata = replace(original.metadata, dpi=dpi, colour_chunks=original.metadata.colour_chunks * (kind is PNG))
    if strip:
        metadata = Metadata(dpi=dpi, colour_chunks=metadata.colour_chunks)
    else:
        metadata, notes = _cleaned(metadata, photo, raster.orientation, turned(raster.size, raster.orientation))
        notes += _without_a_place(metadata, raster)
    if not metadata.exif:
        has_no_other_place = kind in (WEBP, AVIF, HEIC)
        metadata = replace(metadata, exif=exif.minimal(raster.orientation, dpi if has_no_other_place else None))
    # A colour space that was only implied stays so while what implied it is still there.
    still_implied = (raster.cicp and kind is not PNG) or (
        kind is original.format and (kind is PNG or exif.says_adobe_rgb(metadata.exif))
    )
    profile = raster.profile or raster.implied_profile
    if still_implied and original.profile is None:
        profile = None if original.implied_profile else raster.profile
    return replace(raster, metadata=metadata, profile=profile), notes


def _cleaned(metadata: Metadata, photo: Photo, orientation: int, size: tuple[int, int]) -> tuple[Metadata, list[str]]:
    block, packet, notes = b"", b"", []
    try:
        block = metadata.exif and exif.cleaned(metadata.exif, orientation, size)
    except EXIF_DAMAGE:
        notes.append(UNREADABLE_EXIF)
    try:
        packet = metadata.xmp and xmp.cleaned(metadata.xmp, orientation, size)
    except (ExpatError, ValueError, LookupError, RecursionError):
        notes.append("Its XMP could not be read, and was left out.")
    resources = metadata.photoshop
    if orientation != photo.original.orientation:  # Paths are drawn on the rows as they were stored.
        resources = {number: resource for number, resource in resources.items() if number not in photoshop.PATHS}
    return replace(metadata, exif=block, xmp=packet, photoshop=resources), notes


def _without_a_place(metadata: Metadata, raster: Raster) -> list[str]:
    kind = raster.format
    lost = {
        "EXIF": metadata.exif and kind is BMP,
        "XMP": metadata.xmp and kind is BMP,
        "IPTC": photoshop.IPTC in metadata.photoshop and kind in (BMP, WEBP, AVIF, HEIC),
        "text": metadata.text.keys() - ({"Comment"} if kind is JPEG else set()) and kind is not PNG,
    }
    names = [name for name, is_lost in lost.items() if is_lost]
    return [f"{kind.name} has no place for its {' or '.join(names)}."] if names else []

"""Choosing the metadata that leaves with an export."""

import struct
from dataclasses import replace

from twinfill.imaging.boxes import Mask
from twinfill.photo import icc, losses
from twinfill.photo.formats import AVIF, BMP, HEIC, JPEG, PNG, RAW, TIFF, WEBP, ColourModel
from twinfill.photo.metadata import Metadata, exif, faces, photoshop, xmp
from twinfill.photo.orientation import turned
from twinfill.photo.raster import Photo, Raster

EXIF_DAMAGE = (struct.error, ValueError)


def with_gathered_exif(photo: Photo) -> Photo:
    """A TIFF or RAW file has it spread about. Gathering it is slow, so it waits for an export."""
    original = photo.original
    if original.format is not RAW and not (original.format is TIFF and photo.data and exif.describes_photo(photo.data)):
        return photo
    try:
        original = replace(original, metadata=replace(original.metadata, exif=exif.gathered_from(photo.data)))
    except EXIF_DAMAGE:
        original = replace(original, left_out=(*original.left_out, losses.UNREADABLE_EXIF))
    return replace(photo, decoded=original)


def with_metadata(raster: Raster, original: Raster, removed: Mask, *, strip: bool) -> tuple[Raster, list[str]]:
    """`raster` with as much of the original's metadata as its format holds, and nothing of what was `removed`.

    Stripped, it keeps only what decides how it looks and prints: colour space, orientation and resolution.
    """
    kind = raster.format
    notes: list[str] = []
    dpi = original.metadata.dpi and turned(original.metadata.dpi, raster.orientation)
    metadata = replace(original.metadata, dpi=dpi, colour_chunks=original.metadata.colour_chunks * (kind is PNG))
    if strip:
        metadata = Metadata(dpi=dpi, colour_chunks=metadata.colour_chunks)
    else:
        metadata, notes = _cleaned(metadata, raster, original, removed)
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


def _cleaned(metadata: Metadata, raster: Raster, original: Raster, removed: Mask) -> tuple[Metadata, list[str]]:
    block, packet, notes = b"", b"", []
    names: set[str] = set()
    size, colour_space = turned(raster.size, raster.orientation), _new_colour_space(raster, original)
    try:
        packet, names = _cleaned_xmp(raster, original, removed) if metadata.xmp else (packet, names)
    except xmp.DAMAGE:
        notes.append(losses.UNREADABLE_XMP)
    if names:
        notes.append(f"The face tags and keywords of {', '.join(sorted(names))} are left out: they were removed.")

    def is_kept(keyword: str) -> bool:
        return not faces.is_among(keyword, names)

    try:
        block = metadata.exif and exif.cleaned(metadata.exif, raster.orientation, size, colour_space, is_kept)
    except EXIF_DAMAGE:
        notes.append(losses.UNREADABLE_EXIF)
    resources = photoshop.with_keywords(metadata.photoshop, is_kept)
    if raster.orientation != original.orientation:  # Paths are drawn on the rows as they were stored.
        resources = {number: resource for number, resource in resources.items() if number not in photoshop.PATHS}
    return replace(metadata, exif=block, xmp=packet, photoshop=resources), notes


def _cleaned_xmp(raster: Raster, original: Raster, removed: Mask) -> tuple[bytes, set[str]]:
    """The same bytes if there is nothing to change. Also gives the names of those who no longer show."""
    packet = xmp.trimmed(original.metadata.xmp)
    document, size = xmp.parse(packet), turned(raster.size, raster.orientation)
    facts: dict[str, object] = {f"{xmp.TIFF}Orientation": raster.orientation}
    facts |= zip((f"{xmp.TIFF}ImageWidth", f"{xmp.TIFF}ImageLength"), size, strict=True)
    facts |= zip((f"{xmp.EXIF}PixelXDimension", f"{xmp.EXIF}PixelYDimension"), size, strict=True)
    if colour_space := _new_colour_space(raster, original):
        facts |= {f"{xmp.EXIF}ColorSpace": colour_space, f"{xmp.PHOTOSHOP}ICCProfile": None}
    # HEIF's decoder turns the rows itself.
    stored = exif.orientation_of(original.metadata.exif) if original.format in (HEIC, AVIF) else original.orientation
    faces_changed, names = faces.follow_edit(document, removed, stored, turn=raster.orientation != stored)
    changes = faces_changed, xmp.remove_pictures(document), xmp.correct(document, facts)
    return xmp.serialise(document) if any(changes) else packet, names


def _new_colour_space(raster: Raster, original: Raster) -> int | None:
    """EXIF's number for it, if the colours are not those that the camera's tags describe."""
    profile = raster.profile or raster.implied_profile
    unchanged = raster.model is original.model and profile == (original.profile or original.implied_profile)
    if raster.model is not ColourModel.RGB or (unchanged and original.format is not RAW):
        return None
    return exif.SRGB if icc.same_colours(profile, None) else exif.UNCALIBRATED


def _without_a_place(metadata: Metadata, raster: Raster) -> list[str]:
    kind = raster.format
    lost = {
        "EXIF": metadata.exif and kind is BMP,
        "XMP": metadata.xmp and kind is BMP,
        "IPTC": photoshop.IPTC in metadata.photoshop and kind in (BMP, WEBP, AVIF, HEIC),
        "text": metadata.text.keys() - ({"Comment"} if kind is JPEG else set()) and kind is not PNG,
    }
    names = losses.those(lost)
    return [f"{kind.name} has no place for its {' or '.join(names)}."] if names else []

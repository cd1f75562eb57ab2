"""The one writer of photos."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyvips

from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Size
from twinfill.imaging.pixels import white_of
from twinfill.photo.atomic import atomic_write
from twinfill.photo.codecs import bmp, heif, jpeg, jpeg_blocks, png, tiff, tiff_writer, webp
from twinfill.photo.conversion import converted_for
from twinfill.photo.formats import AVIF, BMP, HEIC, JPEG, PNG, PSD, RAW, TIFF, WEBP, WRITABLE, ColourModel, Format
from twinfill.photo.metadata import Metadata
from twinfill.photo.metadata.export import with_gathered_exif, with_metadata
from twinfill.photo.orientation import as_stored
from twinfill.photo.patches import Patch, patched_part
from twinfill.photo.raster import Photo, Raster

ENCODERS = {JPEG: jpeg, PNG: png, WEBP: webp, AVIF: heif, HEIC: heif, BMP: bmp}


def export_photo(
    photo: Photo,
    patches: Sequence[Patch],
    path: Path,
    *,
    strip_metadata: bool = False,
    quality: int | None = None,
    fill_only: bool = False,
) -> list[str]:
    """Write the photo with its patches, in the format that the suffix names. Returns what the user should be told.

    `quality`, from 1 to 100, is for the lossy formats. Without it a JPEG keeps its own compression.
    """
    kind = check_export(path, photo.size, fill_only=fill_only)
    photo = photo if strip_metadata else with_gathered_exif(photo)
    raster, notes = converted_for(photo, patches, kind, quality=quality)
    if fill_only:
        raster = _fill_alone(raster, photo, patches)
    in_place = kind is JPEG and photo.original.format is JPEG and quality is None and jpeg_blocks.can_patch(photo.data)
    if in_place:
        raster = replace(raster, orientation=photo.original.orientation)
    elif not raster.lossless:
        notes.append(f"{kind.name} is lossy, so the whole photo was compressed anew.")
    raster, more = with_metadata(raster, photo, strip=strip_metadata)
    notes += [*more, *photo.original.left_out]
    pages = tiff.further_pages(photo.data) if photo.original.format is TIFF else []
    if pages:
        notes.append("Its further pages are " + ("kept, unchanged." if kind is TIFF else f"not in the {kind.name}."))
    with atomic_write(path) as file:
        try:
            if in_place:
                notes += _write_patched_jpeg(raster, photo, patches, file)
            elif kind is TIFF:
                compress = not (photo.original.format is TIFF and tiff.is_uncompressed(photo.data))
                tiff_writer.write(raster, (tiff.decode_page(photo.data, n) for n in pages), file, compress=compress)
            elif kind is PSD:
                notes += _write_layers(raster, photo, patches, file)
            else:
                notes += ENCODERS[kind].encode(raster, file, quality)
        except (pyvips.Error, RuntimeError, ValueError, MemoryError) as error:
            cause = " ".join(str(error).split()) or "not enough memory"
            raise InputError(f"{path}: cannot be written as {kind.name}: {cause}") from error
    return notes


def check_export(path: Path, size: Size, *, fill_only: bool = False) -> Format:
    """The format that the suffix names, if it can take a photo of this size."""
    suffix = Path(path).suffix.lower()
    kind = next((kind for kind in WRITABLE if suffix in kind.suffixes), None)
    if kind is None:
        raise InputError(f"{path}: the name must end in one of {', '.join(kind.suffixes[0] for kind in WRITABLE)}")
    if fill_only and kind is not PNG:
        raise InputError(f"{path}: the fill alone is written as PNG, so the name must end in .png")
    if max(size) > kind.max_side:
        raise InputError(f"{path}: {kind.name} holds at most {kind.max_side} pixels a side, not {max(size)}")
    return kind


def export_suffix(photo: Photo) -> str:
    """For the photo's own format, spelled as its name spells it; TIFF for RAW."""
    kind = TIFF if photo.original.format is RAW else photo.original.format
    suffix = Path(photo.name).suffix
    return suffix if suffix.lower() in kind.suffixes else kind.suffixes[0]


def write_picture(pixels: np.ndarray, path: Path, *, text: Mapping[str, str] | None = None) -> None:
    """A plain grey or sRGB PNG, for masks and views."""
    model = ColourModel.GREY if pixels.ndim == 2 else ColourModel.RGB
    with atomic_write(path) as file:
        png.encode(Raster(PNG, np.atleast_3d(pixels), model, metadata=Metadata(text=text or {})), file, None)


def _fill_alone(raster: Raster, photo: Photo, patches: Sequence[Patch]) -> Raster:
    changed, dtype = patched_part(photo, patches), raster.samples.dtype
    opacity = dtype.type(white_of(dtype)) if raster.alpha is None else raster.alpha
    return replace(raster, samples=raster.samples * changed[..., None], alpha=opacity * changed)


def _write_patched_jpeg(raster: Raster, photo: Photo, patches: Sequence[Patch], file: BinaryIO) -> list[str]:
    samples, changed = (as_stored(each, raster.orientation) for each in (raster.samples, patched_part(photo, patches)))
    # JFIF and EXIF often disagree on the resolution, and so do programs on which to believe. Each keeps its own.
    metadata = replace(raster.metadata, dpi=jpeg.jfif_dpi(photo.data) or raster.metadata.dpi)
    return jpeg.write(jpeg_blocks.patched(photo.data, samples, changed), replace(raster, metadata=metadata), file)


def _write_layers(merged: Raster, photo: Photo, patches: Sequence[Patch], file: BinaryIO) -> list[str]:
    from twinfill.photo.codecs import psd  # It takes a quarter of a second to import.

    below, _ = converted_for(photo, (), PSD)
    layers = [psd.PsdLayer("Original", Box.of(below.samples), below.samples, below.alpha)]
    for number, patch in enumerate(patches, 1):
        piece, _ = converted_for(_cropped(photo, patch.box), [replace(patch, box=Box.of(patch.hole))], PSD)
        layers.append(psd.PsdLayer(f"Fill {number}", patch.box, piece.samples, piece.alpha, patch.hole))
    psd.write(merged, layers, file)
    return ['The layer "Original" still shows what was removed: flatten the file before you share it.']


def _cropped(photo: Photo, box: Box) -> Photo:
    alpha = None if photo.alpha is None else photo.alpha[box.slices]
    original = replace(photo.original, samples=photo.original.samples[box.slices], alpha=alpha)
    return replace(photo, pixels=photo.pixels[box.slices], alpha=alpha, decoded=original)

"""The one writer of photos."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyvips

from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Mask, Size
from twinfill.imaging.pixels import white_of
from twinfill.photo import losses
from twinfill.photo.atomic import PUBLIC, atomic_write
from twinfill.photo.codecs import bmp, heif, jpeg, jpeg_blocks, png, tiff, ultra_hdr, webp
from twinfill.photo.codecs.jpeg_blocks import JpegBlocks
from twinfill.photo.conversion import Conversion, converted, plan_conversion
from twinfill.photo.formats import AVIF, BMP, HEIC, JPEG, PNG, PSD, RAW, TIFF, WEBP, WRITABLE, ColourModel, Format
from twinfill.photo.gain_map import filled_gains
from twinfill.photo.metadata import Metadata
from twinfill.photo.metadata.export import with_gathered_exif, with_metadata
from twinfill.photo.orientation import as_stored, upright
from twinfill.photo.patches import Patch, patched_part
from twinfill.photo.raster import Photo, Raster
from twinfill.photo.reading import is_raw_file

ENCODERS = {JPEG: jpeg, PNG: png, WEBP: webp, AVIF: heif, HEIC: heif, BMP: bmp}
PSD_REACH = 16
"""How far past its mask a PSD's fill should be drawn, so that a retoucher can move the edge."""


class HiddenLayer(NamedTuple):
    name: str
    patch: Patch
    """Its pixels hold where its `hole` is set."""


@dataclass(frozen=True, eq=False)
class ExportPlan:
    """Everything about an export that is known before a pixel is touched."""

    conversion: Conversion
    further_pages: list[int]
    notes: list[str]


def export_photo(
    photo: Photo,
    patches: Sequence[Patch],
    path: Path,
    *,
    strip_metadata: bool = False,
    quality: int | None = None,
    fill_only: bool = False,
    hidden_layers: Sequence[HiddenLayer] = (),
    permissions: int = PUBLIC,
    blocks: JpegBlocks | None = None,
    before_writing: Callable[[list[str]], None] = lambda notes: None,
) -> list[str]:
    """Write the photo with its patches, in the format that the suffix names. Returns what the user should be told.

    `quality`, from 1 to 100, is for the lossy formats. Without it a JPEG keeps its own compression.
    Only a PSD takes `hidden_layers`. The file is never open to more users than the photo's own is.
    `blocks` come from `read_blocks_ahead`, and `before_writing` gets the same notes that are returned.
    """
    kind = check_export(path, photo.size, fill_only=fill_only)
    plan = _plan(photo, patches, kind, strip_metadata, quality)
    before_writing(plan.notes)
    with atomic_write(path, permissions=permissions & photo.permissions) as file:
        try:
            raster = converted(photo, patches, plan.conversion)
            if fill_only:
                raster = _fill_alone(raster, patched_part(photo, patches))
            if kind is JPEG:
                _write_jpeg(raster, photo, patched_part(photo, patches), quality, blocks, file)
            elif kind is TIFF:
                _write_tiff(raster, photo, plan.further_pages, file)
            elif kind is PSD:
                _write_psd(raster, photo, patches, hidden_layers, file)
            else:
                ENCODERS[kind].encode(raster, file, quality)
        except (pyvips.Error, RuntimeError, ValueError, MemoryError) as error:
            # The details of libvips's errors are shared by all threads, and may be another file's.
            cause = " ".join(str(getattr(error, "message", error)).split()) or "not enough memory"
            raise InputError(f"{path}: cannot be written as {kind.name}: {cause}") from error
    return plan.notes


def export_losses(
    photo: Photo,
    path: Path,
    *,
    patches: Sequence[Patch] = (),
    strip_metadata: bool = False,
    quality: int | None = None,
    fill_only: bool = False,
) -> list[str]:
    """What `export_photo` would return, with nothing written. Face tags and transparency depend on the patches."""
    return _plan(photo, patches, check_export(path, photo.size, fill_only=fill_only), strip_metadata, quality).notes


def read_blocks_ahead(photo: Photo, path: Path, quality: int | None = None) -> JpegBlocks | None:
    """Half the work of one export from JPEG to JPEG, for a caller with time to spare before the fill is ready."""
    if _keeps_blocks(photo, check_export(path, photo.size), quality) and photo.original.model is not ColourModel.CMYK:
        with suppress(OSError):  # The export meets it again, and names it.
            return jpeg_blocks.read_blocks(photo.data)
    return None


def check_export(path: Path, size: Size, *, fill_only: bool = False) -> Format:
    """The format that the suffix names, if it can take a photo of this size and may go there."""
    suffix = Path(path).suffix.lower()
    kind = next((kind for kind in WRITABLE if suffix in kind.suffixes), None)
    if kind is None:
        raise InputError(f"{path}: the name must end in one of {', '.join(kind.suffixes[0] for kind in WRITABLE)}")
    if fill_only and kind is not PNG:
        raise InputError(f"{path}: the fill alone is written as PNG, so the name must end in .png")
    if max(size) > kind.max_side:
        raise InputError(f"{path}: {kind.name} holds at most {kind.max_side} pixels a side, not {max(size)}")
    if is_raw_file(Path(path)):
        raise InputError(f"{path}: is a camera RAW file, and is never replaced: choose another name")
    return kind


def export_suffix(photo: Photo) -> str:
    """For the photo's own format, spelled as its name spells it. TIFF for RAW, and PNG for GIF and JPEG XL."""
    kind = photo.original.format
    kind = kind if kind in WRITABLE else TIFF if kind is RAW else PNG
    suffix = Path(photo.name).suffix
    return suffix if suffix.lower() in kind.suffixes else kind.suffixes[0]


def write_picture(
    pixels: np.ndarray, path: Path, *, text: Mapping[str, str] | None = None, permissions: int = PUBLIC
) -> None:
    """A plain grey or sRGB PNG, for masks and views."""
    model = ColourModel.GREY if pixels.ndim == 2 else ColourModel.RGB
    with atomic_write(path, permissions=permissions) as file:
        png.encode(Raster(PNG, np.atleast_3d(pixels), model, metadata=Metadata(text=text or {})), file, None)


def _plan(photo: Photo, patches: Sequence[Patch], kind: Format, strip: bool, quality: int | None) -> ExportPlan:
    photo = photo if strip else with_gathered_exif(photo)
    original, conversion = photo.original, plan_conversion(photo, patches, kind, quality)
    header, notes = conversion.header, list(conversion.notes)
    if _keeps_blocks(photo, kind, quality):
        header = replace(header, orientation=original.orientation)
    elif not header.lossless:
        notes.append(f"{kind.name} is lossy, so the whole photo is compressed anew.")
    removed = patched_part(photo, [patch for patch in patches if not patch.is_swap])
    header, metadata_notes = with_metadata(header, original, removed, strip=strip)
    notes += [*metadata_notes, *(jpeg.overflow(header) if kind is JPEG else ()), *original.left_out]
    if original.gain_map and kind is not JPEG:
        notes.append(f"{losses.GAIN_MAP} Only a JPEG keeps it.")
    pages, has_previews = tiff.further_pages(photo.data, original) if original.format is TIFF else ([], False)
    if has_previews:
        notes.append(losses.PREVIEW_PAGE)
    if pages:
        notes.append("Its further pages are " + ("kept, unchanged." if kind is TIFF else f"not in the {kind.name}."))
    if kind is PSD:
        notes.append('The layer "Original" still shows what was removed: flatten the file before you share it.')
    return ExportPlan(replace(conversion, header=header), pages, list(dict.fromkeys(notes)))


def _keeps_blocks(photo: Photo, kind: Format, quality: int | None) -> bool:
    """Whether it is a JPEG that changes only near the holes."""
    return kind is JPEG is photo.original.format and quality is None and jpeg_blocks.can_patch(photo.data)


def _fill_alone(raster: Raster, changed: Mask) -> Raster:
    dtype = raster.samples.dtype
    opacity = dtype.type(white_of(dtype)) if raster.alpha is None else raster.alpha
    return replace(raster, samples=raster.samples * changed[..., None], alpha=opacity * changed)


def _write_jpeg(
    raster: Raster, photo: Photo, changed: Mask, quality: int | None, blocks: JpegBlocks | None, file: BinaryIO
) -> None:
    if raster.gain_map:
        raster = replace(raster, gain_map=_filled_gain_map(raster, photo.original.orientation, changed))
    if not _keeps_blocks(photo, JPEG, quality):
        jpeg.encode(raster, file, quality)
        return
    # JFIF and EXIF often disagree on the resolution, and so do programs on which to believe. Each keeps its own.
    metadata = replace(raster.metadata, dpi=jpeg.jfif_dpi(photo.data) or raster.metadata.dpi)
    samples, changed = (as_stored(each, raster.orientation) for each in (raster.samples, changed))
    jpeg.write(jpeg_blocks.patched(photo.data, samples, changed, blocks), replace(raster, metadata=metadata), file)


def _filled_gain_map(raster: Raster, orientation: int, changed: Mask) -> bytes:
    """A map's rows are stored as its photo's are. `orientation` is the old file's."""
    gains = upright(jpeg.pixels_of(raster.gain_map), orientation)
    gains, hole = filled_gains(gains, raster.samples, changed)
    if raster.orientation == orientation and jpeg_blocks.can_patch(raster.gain_map):
        coded = jpeg_blocks.patched(raster.gain_map, as_stored(gains, orientation), as_stored(hole, orientation))
    else:
        coded = jpeg.compressed(as_stored(gains, raster.orientation))
    return ultra_hdr.described_like(coded, raster.gain_map)


def _write_tiff(raster: Raster, photo: Photo, further_pages: list[int], file: BinaryIO) -> None:
    from twinfill.photo.codecs import tiff_writer  # tifffile is slow to import.

    compress = not (photo.original.format is TIFF and tiff.is_uncompressed(photo.data))
    tiff_writer.write(raster, (tiff.decode_page(photo.data, page) for page in further_pages), file, compress=compress)


def _write_psd(
    merged: Raster, photo: Photo, patches: Sequence[Patch], hidden: Sequence[HiddenLayer], file: BinaryIO
) -> None:
    """Each layer keeps all of its patch's pixels, so that painting on its mask shows more of them."""
    from twinfill.photo.codecs.psd_writer import PsdLayer, write  # It takes a quarter of a second to import.

    conversion = plan_conversion(photo, (), PSD)

    def layer(name: str, patch: Patch) -> PsdLayer:
        whole = replace(patch, box=Box.of(patch.hole), hole=np.ones_like(patch.hole))
        piece = converted(_cropped(photo, patch.box), [whole], conversion)
        return PsdLayer(name, patch.box, piece.samples, piece.alpha, patch.hole)

    def hidden_layer(name: str, patch: Patch) -> PsdLayer:
        shown = layer(name, patch)
        opacity = patch.hole * shown.samples.dtype.type(white_of(shown.samples.dtype))
        return shown._replace(alpha=opacity, mask=None, visible=False)

    below = converted(photo, (), conversion)
    layers = [
        PsdLayer("Original", Box.of(below.samples), below.samples, below.alpha),
        *(layer(f"Fill {number}", patch) for number, patch in enumerate(patches, 1)),
        *(hidden_layer(name, patch) for name, patch in hidden),
    ]
    write(merged, layers, file)


def _cropped(photo: Photo, box: Box) -> Photo:
    alpha = None if photo.alpha is None else photo.alpha[box.slices]
    original = replace(photo.original, samples=photo.original.samples[box.slices], alpha=alpha)
    return replace(photo, pixels=photo.pixels[box.slices], alpha=alpha, decoded=original)

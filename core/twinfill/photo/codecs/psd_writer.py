"""Writing a layered PSD. psd-tools' layer classes go through Pillow, which has 8 bits, so this fills in its records."""

import errno
import struct
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

import numpy as np
from psd_tools.constants import ChannelID, ColorMode, Compression, Resource, Tag
from psd_tools.psd import PSD
from psd_tools.psd import layer_and_mask as records
from psd_tools.psd.header import FileHeader
from psd_tools.psd.image_data import ImageData
from psd_tools.psd.image_resources import ImageResource, ImageResources
from psd_tools.psd.tagged_blocks import TaggedBlocks

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.pixels import as_float, white_of
from twinfill.photo.formats import ColourModel
from twinfill.photo.icc import at_depth
from twinfill.photo.raster import Raster

MAX_BYTES = 2**31


class PsdLayer(NamedTuple):
    name: str
    box: Box
    samples: np.ndarray
    alpha: np.ndarray | None
    mask: Mask | None = None
    visible: bool = True


def write(merged: Raster, layers: Sequence[PsdLayer], file: BinaryIO) -> None:
    """`layers` go from the bottom up. `merged` is what programs without layers show."""
    planes = list(np.moveaxis(merged.samples, 2, 0))
    if merged.alpha is not None:  # The merged colours are stored as seen over white.
        opacity = as_float(merged.alpha)
        planes = [*(at_depth(1 + (as_float(plane) - 1) * opacity, plane.dtype) for plane in planes), merged.alpha]
    mode = ColorMode.GRAYSCALE if merged.model is ColourModel.GREY else ColorMode.RGB
    width, height = merged.size
    header = FileHeader(channels=len(planes), height=height, width=width, depth=merged.bits, color_mode=mode)
    image = ImageData(Compression.RAW)
    image.set_data([_big_endian(plane) for plane in planes], header)
    section = _layer_section(layers, merged.bits, transparent=merged.alpha is not None)
    document = PSD(header, image_resources=_resources(merged), layer_and_mask_information=section, image_data=image)
    if document.write(file) > MAX_BYTES:
        raise OSError(errno.EFBIG, "a PSD holds at most 2 GB")


def _layer_section(layers: Sequence[PsdLayer], bits: int, *, transparent: bool) -> records.LayerAndMaskInformation:
    described, pixels = zip(*(_record(layer, bits) for layer in layers), strict=True)
    # A negative count says that the merged picture's last channel is its transparency.
    content = -len(layers) if transparent else len(layers), records.LayerRecords(list(described))
    channels = records.ChannelImageData(list(pixels))
    blocks = TaggedBlocks()
    if bits == 8:
        return records.LayerAndMaskInformation(
            records.LayerInfo(*content, channels), records.GlobalLayerMaskInfo(), blocks
        )
    blocks.set_data(Tag.LAYER_16, *content, channels)
    if transparent:
        blocks.set_data(Tag.SAVING_MERGED_TRANSPARENCY16)
    return records.LayerAndMaskInformation(records.LayerInfo(), records.GlobalLayerMaskInfo(), blocks)


def _record(layer: PsdLayer, bits: int) -> tuple[records.LayerRecord, records.ChannelDataList]:
    dtype, edges = layer.samples.dtype, layer.box._asdict()
    opaque = np.broadcast_to(dtype.type(white_of(dtype)), layer.samples.shape[:2])
    planes = {ChannelID.TRANSPARENCY_MASK: opaque if layer.alpha is None else layer.alpha}
    planes |= {ChannelID(index): plane for index, plane in enumerate(np.moveaxis(layer.samples, 2, 0))}
    # The record's own name is short and in Mac Roman. Programs show the Unicode one.
    name = layer.name.encode("ascii", "replace").decode()[:255]
    record = records.LayerRecord(**edges, name=name, channel_info=[], flags=records.LayerFlags(visible=layer.visible))
    record.tagged_blocks.set_data(Tag.UNICODE_LAYER_NAME, layer.name.encode(errors="replace").decode())
    channels = records.ChannelDataList()
    if layer.mask is not None:
        planes[ChannelID.USER_LAYER_MASK] = opaque * layer.mask
        record.mask_data = records.MaskData(**edges, background_color=0)
    for channel, plane in planes.items():
        # Run lengths shrink masks to nothing, and photos not at all.
        data = records.ChannelData(Compression.RLE if channel < 0 else Compression.RAW)
        data.set_data(_big_endian(plane), *layer.box.size, bits)
        record.channel_info.append(records.ChannelInfo(channel, len(data.data) + 2))
        channels.append(data)
    return record, channels


def _resources(raster: Raster) -> ImageResources:
    metadata, resources = raster.metadata, ImageResources.new()
    blocks: dict[int, bytes | None] = {Resource.ICC_PROFILE: raster.profile, Resource.EXIF_DATA_1: metadata.exif}
    blocks[Resource.XMP_METADATA] = metadata.xmp
    if metadata.dpi:
        x, y = metadata.whole_dots(65536)
        blocks[Resource.RESOLUTION_INFO] = struct.pack(">I2HI2H", x, 1, 1, y, 1, 1)
    for key, (name, content) in {**metadata.photoshop, **{key: (b"", block) for key, block in blocks.items()}}.items():
        if content:
            resources[key] = ImageResource(key=key, name=name.decode("macroman"), data=content)
    return resources


def _big_endian(plane: np.ndarray) -> bytes:
    return plane.astype(plane.dtype.newbyteorder(">")).tobytes()

"""Reading a PSD's flattened picture."""

import io
import struct
from pathlib import Path

import numpy as np

from twinfill.errors import InputError
from twinfill.imaging.boxes import Size
from twinfill.imaging.pixels import as_float
from twinfill.photo import losses
from twinfill.photo.codecs import head_of
from twinfill.photo.formats import PSD, ColourModel
from twinfill.photo.icc import at_depth
from twinfill.photo.metadata import Metadata, exif, photoshop
from twinfill.photo.raster import Raster

SIGNATURE = b"8BPS"
MODELS = {1: (ColourModel.GREY, 1), 3: (ColourModel.RGB, 3), 4: (ColourModel.CMYK, 4)}
"""By Photoshop's number for it: the model, and its count of channels."""
SAMPLE_TYPES = {8: ">u1", 16: ">u2", 32: ">f4"}


def size_of(file: Path | bytes) -> Size:
    height, width = struct.unpack_from(">II", head_of(file), 14)
    return width, height


def decode(data: bytes) -> Raster:
    from psd_tools.constants import Resource  # It takes a quarter of a second to import.
    from psd_tools.psd import PSD as Document

    document = Document.read(io.BytesIO(data))
    header, resources, section = document.header, document.image_resources, document.layer_and_mask_information
    if header.color_mode not in MODELS or header.depth not in SAMPLE_TYPES:
        raise InputError("its colours are not RGB, grey or CMYK: convert it in the program that made it")
    if not getattr(resources.get_data(Resource.VERSION_INFO), "has_composite", True):
        raise InputError('it holds no flattened picture: save it with "Maximize Compatibility"')
    model, colours = MODELS[header.color_mode]
    stored = np.dtype(SAMPLE_TYPES[header.depth])
    planes = [
        np.frombuffer(bytes(plane), stored).reshape(header.height, -1) for plane in document.image_data.get_data(header)
    ]
    samples = np.stack(planes[:colours], -1, dtype=stored.newbyteorder("="))

    # Photoshop keeps the layers of a deep file in a tagged block. A negative count marks the picture as transparent.
    blocks = [block.data for block in (section.tagged_blocks or {}).values()]
    counts = [getattr(each, "layer_count", 0) for each in (section.layer_info, *blocks)]
    alpha = planes[colours].astype(samples.dtype) if min(counts) < 0 and len(planes) > colours else None
    if alpha is not None:  # The colours are stored as seen over white.
        opacity = np.maximum(as_float(alpha), np.float32(1e-6))[..., None]
        samples = at_depth(1 + (as_float(samples) - 1) / opacity, samples.dtype)

    def content(key: int) -> bytes:
        found = resources.get_data(key) or b""
        return found if isinstance(found, bytes) else found.tobytes()

    resolution = content(Resource.RESOLUTION_INFO)
    metadata = Metadata(
        exif=exif.without_prefix(content(Resource.EXIF_DATA_1)),
        xmp=content(Resource.XMP_METADATA),
        photoshop=photoshop.parsed(b"".join(each.tobytes() for each in resources.values())),
        dpi=tuple(each / 65536 for each in struct.unpack(">I4xI4x", resolution)) if len(resolution) == 16 else None,
    )
    has_selections = len(planes) > colours + (alpha is not None)
    return Raster(
        PSD,
        ~samples if model is ColourModel.CMYK else samples,  # Inks are stored inverted.
        model,
        alpha,
        bits=header.depth,
        profile=content(Resource.ICC_PROFILE) or None,
        metadata=metadata,
        left_out=losses.those({losses.LAYERS: any(counts), losses.SELECTIONS: has_selections}),
    )

"""HEIC and AVIF, which share a container. pillow-heif reads that and codes HEVC; libvips codes AV1."""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
import pyvips

from twinfill.imaging.boxes import Size
from twinfill.photo import losses, vips
from twinfill.photo.codecs import trailer
from twinfill.photo.formats import AVIF, HEIC, ColourModel
from twinfill.photo.metadata import Metadata, exif
from twinfill.photo.profiles import ADOBE_RGB, SRGB, cicp_profile
from twinfill.photo.raster import Raster, split_alpha, with_alpha

HEIC_QUALITY, AVIF_QUALITY = 70, 90  # Each at least as close to the original as JPEG at 95.
# At this quality, slower settings take four times as long and save few bytes.
HEIC_SPEED, AVIF_EFFORT = {"preset": "ultrafast", "tu-intra-depth": 1}, 0
UNSPECIFIED, BT601, FULL_RANGE = 2, 6, 1


def size_of(file: Path | bytes) -> Size:
    return pillow_heif.open_heif(file).size


def decode(data: bytes) -> Raster:
    heif = pillow_heif.open_heif(data, convert_hdr_to_8bit=False)
    info, header = heif.info, vips.load(data, unlimited=True)
    is_avif = vips.field(header, "heif-compression") == "av1"
    channels = vips.to_array(header) if is_avif else np.atleast_3d(np.array(heif))[:, : heif.size[0]]
    bits = info["bit_depth"]
    if bits > 8:
        channels |= channels >> bits  # Both decoders only shift, which leaves white and opaque short of full.
    is_grey = channels.shape[2] < 3
    samples, alpha = split_alpha(channels, 1 if is_grey else 3)
    nclx = info.get("nclx_profile")
    cicp = (nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None
    implied = cicp_profile(cicp) if cicp else None
    auxiliary = " ".join(info.get("aux") or ())
    left_out = {
        losses.GAIN_MAP: "gainmap" in auxiliary or b"tmap" in data[: int.from_bytes(data[:4])],
        losses.DEPTH_MAP: info.get("depth_images"),
        losses.MATTE: any("gainmap" not in name for name in auxiliary.split()),
        losses.VIDEO: trailer.video_start(data) is not None,
        losses.FURTHER_FRAMES: len(heif) > 1,
    }
    return Raster(
        AVIF if is_avif else HEIC,
        samples,
        ColourModel.GREY if is_grey else ColourModel.RGB,
        alpha,
        premultiplied=heif.premultiplied_alpha,
        bits=bits,
        lossless=False,
        profile=info.get("icc_profile"),
        implied_profile=implied,
        cicp=cicp if implied else None,
        metadata=Metadata(exif.without_prefix(info.get("exif")), info.get("xmp") or b""),
        left_out=losses.those(left_out),
    )


def encode(raster: Raster, file: BinaryIO, quality: int | None) -> None:
    if raster.format is AVIF:
        file.write(_avif(raster, quality or AVIF_QUALITY))
        return
    channels = np.ascontiguousarray(with_alpha(raster.samples, raster.alpha))
    primaries, transfer = raster.cicp or ((UNSPECIFIED, UNSPECIFIED) if raster.profile else (1, SRGB))
    pillow_heif.encode(
        ("RGB" if raster.alpha is None else "RGBA") + (";16" if raster.bits > 8 else ""),
        raster.size,
        channels.tobytes(),
        file,
        quality=quality or HEIC_QUALITY,
        enc_params=dict(HEIC_SPEED),
        bit_depth=raster.bits,
        icc_profile=raster.profile,
        color_primaries=primaries,
        transfer_characteristics=transfer,
        matrix_coefficients=BT601,
        full_range_flag=FULL_RANGE,
        exif=exif.PREFIX + raster.metadata.exif if raster.metadata.exif else None,
        xmp=raster.metadata.xmp or None,
    )


def _avif(raster: Raster, quality: int) -> bytes:
    """libvips rewrites EXIF and cannot name a colour space, so it writes stand-ins that are then overwritten."""
    block = raster.metadata.exif
    named_space = None if raster.profile else raster.cicp
    blobs = {"icc-profile-data": ADOBE_RGB if named_space else raster.profile, "xmp-data": raster.metadata.xmp}
    image = vips.with_blobs(vips.from_array(raster.samples, raster.alpha), blobs)
    image.set_type(pyvips.GValue.gstr_type, "exif-ifd0-ImageDescription", "x" * len(block))
    keep = pyvips.ForeignKeep.ICC | pyvips.ForeignKeep.XMP | (pyvips.ForeignKeep.EXIF if block else 0)
    coded = image.heifsave_buffer(compression="av1", Q=quality, bitdepth=raster.bits, effort=AVIF_EFFORT, keep=keep)
    if block:
        stand_in = exif.without_prefix(pillow_heif.open_heif(coded).info["exif"])
        coded = coded.replace(stand_in, block.ljust(len(stand_in), b"\0"), 1)
    return _with_named_space(coded, named_space) if named_space else coded


def _with_named_space(coded: bytes, cicp: tuple[int, int]) -> bytes:
    """Put it in the profile's place among the properties. A filler after the last keeps every offset right."""
    properties, start = (coded.index(box) - 4 for box in (b"ipco", b"colr"))
    properties_end, end = (place + int.from_bytes(coded[place : place + 4]) for place in (properties, start))
    named = struct.pack(">I8s3HB", 19, b"colrnclx", *cicp, BT601, FULL_RANGE << 7)
    spare = end - start - len(named)
    filler = struct.pack(">I4s", spare, b"free").ljust(spare, b"\0")
    return b"".join([coded[:start], named, coded[end:properties_end], filler, coded[properties_end:]])

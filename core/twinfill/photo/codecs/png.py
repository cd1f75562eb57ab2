"""PNG. libvips codes the pixels; it overlooks chunks that follow them and rewrites EXIF, so chunks are carried here."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import PngImagePlugin

from twinfill.imaging.boxes import Size
from twinfill.photo import losses, vips
from twinfill.photo.codecs import trailer
from twinfill.photo.codecs.jpeg_segments import XMP_PREFIX
from twinfill.photo.formats import PNG
from twinfill.photo.metadata import Metadata, exif, photoshop
from twinfill.photo.profiles import REC_709, SRGB_CURVE, cicp_profile, rgb_profile
from twinfill.photo.raster import Raster, split_alpha

SIGNATURE_LENGTH, HEADER_END = 8, 33
COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cLLI", b"mDCV")
XMP_KEY, RAW_PROFILE = "XML:com.adobe.xmp", "Raw profile type "
INCHES_PER_METRE = 1 / 0.0254
MAX_TEXT_BYTES = 64_000_000  # Pillow's own limit, of one megabyte, is less than Photoshop's XMP can take.
COMPRESSION = 3  # Twice as fast as the usual 6, for a few percent more bytes.


def size_of(file: Path | bytes) -> Size:
    return vips.size_of(file, unlimited=True)


def decode(data: bytes) -> Raster:
    image = vips.load(data, unlimited=True)
    samples, alpha = split_alpha(vips.to_array(image), 1 if image.bands < 3 else 3)
    chunks = [(kind, bytes(body)) for kind, body in _chunks(data) if kind not in (b"IDAT", b"fdAT")]
    named = dict(chunks)
    text = _text_in(chunks)
    # ImageMagick, Exiv2 and older GIMPs keep metadata, thumbnails included, as text in hexadecimal.
    raw = {
        key[len(RAW_PROFILE) :].lower(): _unhexed(text.pop(key)) for key in list(text) if key.startswith(RAW_PROFILE)
    }
    app1 = raw.pop("app1", b"")
    blocks = named.get(b"eXIf"), named.get(b"exIf"), raw.pop("exif", None), app1
    block = next(filter(None, map(exif.without_prefix, blocks)), b"")
    packets = text.pop(XMP_KEY, "").encode(errors="surrogateescape"), raw.pop("xmp", b""), app1.partition(XMP_PREFIX)[2]
    resources = photoshop.parsed(raw.pop("8bim", b"")) | photoshop.parsed_either(raw.pop("iptc", b""))
    profile = vips.field(image, "icc-profile-data") or raw.get("icc") or raw.get("icm")
    left_out = [f'Its raw profile "{name}" is left out.' for name in sorted(raw.keys() - {"icc", "icm"})]
    left_out += losses.those(
        {losses.UNREADABLE_EXIF: any(blocks[:3]) and not block, losses.FURTHER_FRAMES: b"acTL" in named}
    )
    left_out += trailer.left_out(data, SIGNATURE_LENGTH + sum(len(body) + 12 for _, body in _chunks(data)))
    x, y, in_metres = struct.unpack(">IIB", named.get(b"pHYs", b"").ljust(9, b"\0")[:9])
    cicp = (named[b"cICP"][0], named[b"cICP"][1]) if len(named.get(b"cICP", b"")) == 4 else None
    metadata = Metadata(
        exif=block,
        xmp=next(filter(None, packets), b""),
        photoshop=resources,
        text=text,
        dpi=(x / INCHES_PER_METRE, y / INCHES_PER_METRE) if in_metres and x and y else None,
        colour_chunks=tuple(chunk for chunk in chunks if chunk[0] in COLOUR_CHUNKS),
    )
    return Raster(
        PNG,
        samples,
        vips.model_of(image),
        alpha,
        bits=8 * samples.itemsize,
        orientation=exif.orientation_of(block),
        profile=profile,
        implied_profile=cicp_profile(cicp) if cicp else _implied_profile(named),
        cicp=cicp,
        metadata=metadata,
        left_out=tuple(left_out),
    )


def encode(raster: Raster, file: BinaryIO, quality: int | None) -> None:
    image = vips.from_array(raster.samples, raster.alpha)
    coded = image.pngsave_buffer(compression=COMPRESSION, filter="up", keep="none")
    file.write(coded[:HEADER_END])
    for kind, body in _describing(raster):
        PngImagePlugin.putchunk(file, kind, body)
    for kind, pixels in _chunks(coded):
        if kind in (b"IDAT", b"IEND"):
            PngImagePlugin.putchunk(file, kind, bytes(pixels))


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    place, kind = SIGNATURE_LENGTH, b""
    while kind != b"IEND" and place + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, place)
        yield kind, memoryview(data)[place + 8 : place + 8 + length]
        place += length + 12


def _text_in(chunks: list[tuple[bytes, bytes]]) -> dict[str, str]:
    text, room = {}, MAX_TEXT_BYTES
    for kind, body in chunks:
        if kind in (b"tEXt", b"zTXt", b"iTXt") and room > 0:
            key, _, content = body.partition(b"\0")
            is_packed = kind == b"zTXt" or (kind == b"iTXt" and content[:1] == b"\1")
            # After its flags, international text has a language and a translated key.
            content = content[2:].split(b"\0", 2)[-1] if kind == b"iTXt" else content[is_packed:]
            with suppress(zlib.error):
                content = zlib.decompressobj().decompress(content, room) if is_packed else content
                is_utf8 = kind == b"iTXt" or key == XMP_KEY.encode()
                text[key.decode("latin-1")] = content.decode("utf-8" if is_utf8 else "latin-1", "surrogateescape")
                room -= len(content)
    return text


def _unhexed(raw_profile: str) -> bytes:
    """It has a line with its name, which may be several words, and a length before its digits."""
    _, _, body = raw_profile.lstrip().partition("\n")
    digits = re.sub(r"[^0-9a-fA-F]", "", "".join(body.split()[1:]))
    return bytes.fromhex(digits[: len(digits) // 2 * 2])


def _implied_profile(chunks: dict[bytes, bytes]) -> bytes | None:
    """Many programs write a gamma of 2.2 when they mean sRGB."""
    gamma = 100_000 / (int.from_bytes(chunks.get(b"gAMA", b"")) or 45_455)
    primaries = np.frombuffer(chunks[b"cHRM"], ">u4") / 100_000 if len(chunks.get(b"cHRM", b"")) == 32 else REC_709
    usual_gamma = abs(gamma - 2.2) < 0.05
    if b"sRGB" in chunks or (usual_gamma and np.allclose(primaries, REC_709, atol=0.01)) or not all(primaries[1::2]):
        return None
    return rgb_profile("PNG gamma and chromaticities", tuple(primaries), gamma if b"gAMA" in chunks else SRGB_CURVE)


def _describing(raster: Raster) -> list[tuple[bytes, bytes]]:
    metadata, info = raster.metadata, PngImagePlugin.PngInfo()
    if raster.cicp:
        info.add(b"cICP", bytes([*raster.cicp, 0, 1]))
    if raster.profile:
        info.add(b"iCCP", b"ICC profile\0\0" + zlib.compress(raster.profile))
    for kind, body in metadata.colour_chunks:
        if not (raster.profile and kind == b"sRGB"):
            info.add(kind, body)
    if metadata.dpi:
        info.add(b"pHYs", struct.pack(">IIB", *metadata.whole_dots(INCHES_PER_METRE), 1))
    if metadata.exif:
        info.add(b"eXIf", metadata.exif)
    if metadata.xmp:
        info.add(b"iTXt", XMP_KEY.encode() + bytes(5) + metadata.xmp.rstrip(b"\0"))
    if resources := photoshop.packed(metadata.photoshop):
        lines = resources.hex("\n", -36)
        info.add_text(f"{RAW_PROFILE}iptc", f"\niptc\n{len(resources):8}\n{lines}\n", zip=True)
    for key, value in metadata.text.items():
        # A JPEG's comment may not have been UTF-8.
        info.add_text(key, value if _is_unicode(value) else value.encode(errors="surrogateescape"))
    return [(kind, body) for kind, body, _ in info.chunks]


def _is_unicode(text: str) -> bool:
    return text.encode(errors="ignore").decode() == text

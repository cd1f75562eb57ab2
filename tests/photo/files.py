"""Test files, written and read by other libraries than the ones under test wherever that can be done."""

import io
import struct
import subprocess
import sys
from xml.etree import ElementTree

import av
import cv2
import numpy as np
import PIL.Image
import pillow_heif
import tifffile

from twinfill.imaging.boxes import Box, Tile
from twinfill.photo import cut_patch, export_photo, read_photo

EXIF_IFD, GPS_IFD, MAKER_NOTE, ORIENTATION = 0x8769, 0x8825, 0x927C, 0x0112
FILL_COLOUR = np.array([0.3, 0.55, 0.4])
# From upright to the rows that a file with each orientation stores.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def texture(width=96, height=64, channels=3, dtype=np.uint8, seed=0):
    """Smooth enough for lossy formats, with noise in the lowest bits."""
    random = np.random.default_rng(seed)
    coarse = random.uniform(0.2, 0.8, (height // 24 + 2, width // 24 + 2, channels))
    smooth = cv2.resize(coarse, (width, height)).reshape(height, width, channels)
    smooth += random.uniform(-0.004, 0.004, smooth.shape)
    return (smooth * white(dtype)).astype(dtype)


def white(dtype):
    return 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max


def save(path, pixels, mode=None, **options):
    pixels = np.ascontiguousarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    image = PIL.Image.frombytes(mode, pixels.shape[1::-1], pixels) if mode else PIL.Image.fromarray(pixels)
    image.save(path, **options)
    return path


def save_tiff(path, samples, orientation=1, **options):
    channels = samples.shape[2]
    options.setdefault("photometric", "rgb" if channels > 2 else "minisblack")
    if channels in (2, 4) and options["photometric"] != "separated":
        options.setdefault("extrasamples", ["unassalpha"])
    stored = STORED[orientation](samples[..., 0] if channels == 1 else samples)
    planar = {"planarconfig": "contig"} if channels > 1 else {}
    tifffile.imwrite(path, stored, extratags=[(274, "H", 1, orientation)], metadata=None, **planar, **options)
    return path


def save_heic(path, pixels, **options):
    mode = "RGBA"[: pixels.shape[2]] + (";16" if pixels.dtype == np.uint16 else "")
    pillow_heif.encode(
        mode, pixels.shape[1::-1], pixels.tobytes(), path, quality=90, enc_params={"preset": "ultrafast"}, **options
    )
    return path


def opened(path):
    """With Pillow, as stored."""
    if path.suffix == ".heic":
        return pillow_heif.open_heif(path).to_pillow()
    image = PIL.Image.open(io.BytesIO(path.read_bytes()))
    image.load()
    return image


def samples_of(path):
    """At full depth, as (height, width, channels)."""
    if path.suffix == ".tif":
        return np.atleast_3d(tifffile.imread(path, key=0))
    channels = np.atleast_3d(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED))
    return channels if channels.shape[2] == 1 else channels[..., [2, 1, 0, 3][: channels.shape[2]]]


def middle_hole(size):
    hole = np.zeros(size[::-1], bool)
    hole[size[1] // 3 : size[1] // 2 + 1, size[0] // 3 : size[0] // 2 + 1] = True
    return hole


def flat_patch(photo, hole):
    box, dtype = Box.around(hole), photo.pixels.dtype
    pixels = np.full((box.height, box.width, 3), FILL_COLOUR * white(dtype)).astype(dtype)
    return cut_patch(Tile(box, pixels), hole, photo.alpha)


def refill(source, suffix=None, hole=None, **options):
    """Fill a hole with FILL_COLOUR and export. Gives the new file, the hole and the notes."""
    photo = read_photo(source)
    hole = middle_hole(photo.size) if hole is None else hole
    path = source.with_name("filled" + (suffix or source.suffix))
    return path, hole, export_photo(photo, [flat_patch(photo, hole)], path, **options)


def camera_exif(orientation=1, maker_note=b"MAKER\0\x01\x02\x03 private bytes", **details):
    exif = PIL.Image.Exif()
    exif.update({0x010F: "Twin", 0x0110: "Model 2", 0x013B: "A. Photographer", ORIENTATION: orientation})
    exif.get_ifd(EXIF_IFD).update({0x9003: "2024:05:06 07:08:09", MAKER_NOTE: maker_note})
    exif.get_ifd(EXIF_IFD).update({int(tag[1:], 16): value for tag, value in details.items()})
    exif.get_ifd(GPS_IFD).update({1: "N", 2: (51.0, 30.0, 0.0)})
    return exif.tobytes()


def xmp_packet(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:my="http://example.org/my/" '
        f'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmp:Label="Grün" {attributes}>{elements}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def mean_error(first, second):
    return np.abs(np.asarray(first, float) - second).mean()


def write_dng(path):
    """A small preview in front of the sensor's data, as cameras do it."""
    sensor = (texture(128, 96, 1, np.uint16)[..., 0] >> 4).astype(np.uint16)
    identity = [number for row in np.eye(3, dtype=int).ravel() for number in (row, 1)]
    camera = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Twin"), (272, "s", 0, "Raw"), (50721, "2i", 9, identity)]
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 4095)]
    with tifffile.TiffWriter(path) as file:
        file.write(texture(32, 24), subfiletype=1, subifds=1, extratags=camera, metadata=None)
        file.write(sensor, photometric="cfa", extratags=mosaic, metadata=None)
    return path


def photoshop_block(resources):
    packed = (struct.pack(">4sH2xI", b"8BIM", key, len(data)) + data + bytes(len(data) % 2) for key, data in resources)
    return b"Photoshop 3.0\0" + b"".join(packed)


def with_thumbnail(exif, thumbnail):
    """Link a second directory, as cameras do."""
    block = bytearray(exif[6:])
    link = 10 + 12 * int.from_bytes(block[8:10])
    struct.pack_into(">I", block, link, len(block))
    entries = struct.pack(">H" + "HHII" * 2 + "I", 2, 513, 4, 1, len(block) + 30, 514, 4, 1, len(thumbnail), 0)
    return exif[:6] + block + entries + thumbnail


def xmp_description(packet):
    return ElementTree.fromstring(packet).find(".//{*}Description").attrib


def run_python(program, *arguments):
    return subprocess.run(
        [sys.executable, "-c", program, *arguments], check=True, capture_output=True, text=True
    ).stdout


def save_clip(path, frames, rate=10, *, rotation=0, layout="yuv420p", codec="libx264", **colours):
    """`colours` are the stream's tags, such as color_trc."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, {"crf": "14", "preset": "ultrafast", "g": "10"})
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.pix_fmt = layout
        for name, value in colours.items():
            setattr(stream.cctx, name, value)
        if rotation:
            stream.set_display_rotation(rotation)
        matrix = {1: "ITU709", 9: "BT2020"}.get(colours.get("colorspace"), "ITU601")
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            container.mux(stream.encode(frame.reformat(format=layout, dst_colorspace=matrix)))
        container.mux(stream.encode())
    return path

"""Opening a photo, and exporting it with one fill, in each format.

python -m tests.benchmarks.files
"""

import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.common import make_photos, parse_arguments, print_table, seconds, with_grain
from tests.scenes import make_hole
from twinfill.imaging.boxes import Box, Tile
from twinfill.photo import (
    EXPORT_FORMATS,
    Photo,
    as_reference,
    cut_patch,
    export_photo,
    read_mask,
    read_photo,
    write_mask,
)
from twinfill.photo.profiles import ADOBE_RGB, PROPHOTO_RGB


def measure(pixels, folder):
    hole = make_hole("large", *Box.of(pixels).size)
    box, figures = Box.around(hole), {}

    def export(title, photo, name, **options):
        patch = cut_patch(Tile(box, photo.pixels[box.slices][::-1]), hole, None)
        figures[f"export {title}"] = seconds(export_photo, photo, [patch], folder / name, **options)

    def export_and_open(title, photo, suffix):
        export(title, photo, f"photo{suffix}")
        if suffix != ".psd":
            figures[f"open {title}"] = seconds(read_photo, folder / f"photo{suffix}")

    # From a JPEG, as most photos are. From a lossless source, WebP is lossless too.
    lossless = Photo("made", b"", with_grain(pixels))
    export_and_open("JPEG", lossless, ".jpg")
    camera = read_photo(folder / "photo.jpg")
    export("JPEG from JPEG", camera, "patched.jpg")
    for title, (suffix, *_) in EXPORT_FORMATS.items():
        if suffix != ".jpg":
            export_and_open(title, camera, suffix)
    export_and_open("lossless WebP", lossless, ".webp")
    export("the fill alone", camera, "fill.png", fill_only=True)
    deep = Photo("made", b"", with_grain(pixels, np.uint16), profile=PROPHOTO_RGB)
    export_and_open("16-bit TIFF", deep, ".tif")
    export_and_open("16-bit PNG", deep, ".png")

    write_mask(hole, folder / "mask.png")
    figures["open a mask"] = seconds(read_mask, folder / "mask.png", camera.size)
    adobe = Photo("made", b"", camera.pixels, profile=ADOBE_RGB)
    figures["a reference into another profile"] = seconds(as_reference, adobe, camera)
    figures["the same at 16 bits"] = seconds(as_reference, adobe, deep)
    return dict(sorted(figures.items(), key=lambda figure: not figure[0].startswith("open")))


def main():
    arguments, columns = parse_arguments(__doc__), {}
    for megapixels in arguments.megapixels:
        with tempfile.TemporaryDirectory() as folder:
            columns[f"{megapixels:g} MP"] = measure(make_photos(megapixels, 0, arguments.photos)[0], Path(folder))
    print_table("Files, in seconds", columns)


if __name__ == "__main__":
    main()

"""GIF. It is read only."""

from twinfill.photo import losses, vips
from twinfill.photo.formats import GIF, ColourModel
from twinfill.photo.raster import Raster, split_alpha

size_of = vips.size_of


def decode(data: bytes) -> Raster:
    image = vips.load(data)
    samples, alpha = split_alpha(vips.to_array(image), 3)
    return Raster(GIF, samples, ColourModel.RGB, alpha, left_out=(losses.FURTHER_FRAMES,) * (image.get_n_pages() > 1))

"""What a swap works on: a place in the target, and what one reference offers for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask, Point, Tile
from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, Positions, area_scale, transform_points
from twinfill.imaging.pixels import as_bytes, grey
from twinfill.imaging.resampling import resample
from twinfill.imaging.sampling import sample_mask
from twinfill.inputs import Reference
from twinfill.objects.heads.figures import Disc
from twinfill.objects.heads.outlining import Bust

THUMBNAIL = 192


@dataclass(frozen=True, eq=False)
class Site:
    """One subject of the target. Maps cover `frame`."""

    point: Point
    frame: Frame
    picture: Image
    radius: float
    """Of the head or the patch, in the frame's pixels. Every other length is a multiple of it."""
    allowed: Mask
    """What may change."""
    core: Mask
    """What must change."""
    bust: Bust | None = None
    """None for a patch, which is taken with its background."""
    plate: Tile | None = None
    """The target without this person, at full size."""
    plate_share: np.ndarray | None = None
    """Where a patch shows the plate in place of the donor."""

    @property
    def portrait(self) -> Box:
        """What a thumbnail shows."""
        return Disc(*self.point, 1.9 * self.radius * self.frame.step).box

    @cached_property
    def original(self) -> Image:
        return self.thumbnail(self.picture)

    def thumbnail(self, picture: Image) -> Image:
        return as_bytes(self.frame.read(picture, Frame(self.portrait, (THUMBNAIL, THUMBNAIL)).points))


class Exposure(NamedTuple):
    """The difference between two shots. It is the same for every pixel, so a face keeps its own shading."""

    gains: tuple[float, ...] = (1.0, 1.0, 1.0)
    contrast: float = 1.0
    """An exponent on brightness, since a camera's tone curve moves with its exposure."""

    def applied(self, colours: Image) -> Image:
        if self.contrast != 1:
            colours = colours * ((np.maximum(grey(colours), 0) + 0.01) ** np.float32(self.contrast - 1))[..., None]
        return colours * np.array(self.gains, np.float32)

    def weakened(self, strength: float) -> "Exposure":
        return Exposure(tuple(gain**strength for gain in self.gains), 1 + strength * (self.contrast - 1))


AS_SHOT = Exposure()


@dataclass(frozen=True, eq=False)
class Donor:
    """A reference, laid over a site."""

    reference: Reference
    bust: Bust | None
    homography: Homography
    """From the target into the reference, in full-size pixels. For a person it is a similarity."""
    exposure: Exposure = AS_SHOT
    appeal: float = 0.0
    """See `Figure.appeal`."""

    def colours(self, frame: Frame) -> Image:
        return self.exposure.applied(
            resample(self.reference.image, self.places(frame), frame.step * self.zoom_in(frame))
        )

    def zoom_in(self, frame: Frame) -> float:
        """The reference's pixels for each of the target's."""
        return float(abs(area_scale(self.homography, frame.points[0, 0])) ** 0.5)

    def places(self, frame: Frame) -> Positions:
        return transform_points(self.homography, frame.points)

    def shown(self, frame: Frame) -> Mask:
        """In the reference's picture, and clear of what is excluded."""
        places, (height, width) = self.places(frame), self.reference.image.shape[:2]
        inside = np.asarray(((places > -1) & (places < (width, height))).all(2))
        exclude = self.reference.exclude
        return inside if exclude is None else inside & ~dilate(sample_mask(exclude, places), 2)

    def usable(self, frame: Frame) -> Mask:
        """Shown, and not behind someone else."""
        shown = self.shown(frame)
        return shown & ~self.bust.frame.read(self.bust.in_front, self.places(frame)) if self.bust else shown


def scaled_box(scaling: Homography, box: Box) -> Box:
    return Box(*transform_points(scaling, np.array(box, np.float32).reshape(2, 2)).round().astype(int).ravel().tolist())


def busts_of(site: Site, donor: Donor) -> tuple[Bust, Bust] | None:
    """The old and the new, both over the site's frame. None for a patch."""
    return (site.bust, donor.bust.warped(site.frame, donor.homography)) if site.bust and donor.bust else None

"""Masks that never change and share what they have in common, so that history costs only what each stroke touched."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Mask, Point, Size, Tile
from twinfill.imaging.filters import resize
from twinfill.photo import grow_mask

CELL = 256
"""The side of the squares in which masks and fills are stored. A power of two, so that they halve with the photo."""
CELL_BYTES = CELL * CELL // 8
EMPTY, FULL = bytes(CELL_BYTES), b"\xff" * CELL_BYTES

Cell = tuple[int, int]
"""(column, row)."""


def cells_over(box: Box, side: int = CELL) -> Iterator[Cell]:
    if box.area:
        for row in range(box.top // side, (box.bottom - 1) // side + 1):
            for column in range(box.left // side, (box.right - 1) // side + 1):
                yield column, row


def box_of(cell: Cell, side: int = CELL) -> Box:
    return Box(cell[0] * side, cell[1] * side, (cell[0] + 1) * side, (cell[1] + 1) * side)


def whole_cells(box: Box) -> Box:
    """The smallest box of them that holds this one."""
    return Box(*(at // CELL * CELL for at in box[:2]), *(-(-at // CELL) * CELL for at in box[2:]))


def paste(source: np.ndarray, source_box: Box, onto: np.ndarray, onto_box: Box, where: Mask | None = None) -> None:
    """Copy the pixels that two boxes of one photo have in common. `where` has the source's size."""
    shared = source_box.clipped(onto_box)
    if not shared.area:
        return
    part, destination = shared.within(source_box).slices, onto[shared.within(onto_box).slices]
    if where is None:
        destination[...] = source[part]
    else:
        cv2.copyTo(source[part], where[part].view(np.uint8), destination)


def unpacked(bits: bytes) -> Mask:
    return np.unpackbits(np.frombuffer(bits, np.uint8)).reshape(CELL, CELL).view(bool)


def _box_in(cell: Cell, bits: bytes) -> Box:
    return box_of(cell) if bits == FULL else Box.around(unpacked(bits)).shifted(*box_of(cell)[:2])


@dataclass(frozen=True)
class TiledMask:
    """A set of a photo's pixels. `cells` holds the packed bits of each cell that has any."""

    size: Size
    cells: Mapping[Cell, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, mask: Mask) -> "TiledMask":
        return cls.of_tile(Box.of(mask).size, Tile(Box.of(mask), mask))

    @classmethod
    def of_tile(cls, size: Size, tile: Tile) -> "TiledMask":
        """The set pixels of a full-size boolean tile, which may reach past the photo's edges."""
        inside = tile.box.clipped(Box(0, 0, *size))
        pixels, box, cells = tile.pixels[inside.within(tile.box).slices], whole_cells(inside), {}
        for top in range(box.top, box.bottom, CELL) if inside.area else ():
            row_box, row = Box(box.left, top, box.right, top + CELL), np.zeros((CELL, box.width), bool)
            paste(pixels, inside, row, row_box)
            squares = np.packbits(row).reshape(CELL, -1, CELL // 8).swapaxes(0, 1)
            for cell, bits in zip(cells_over(row_box), map(np.ndarray.tobytes, squares), strict=True):
                if bits != EMPTY:
                    cells[cell] = FULL if bits == FULL else bits
        return cls(size, cells)

    @classmethod
    def of_tiles(cls, size: Size, tiles: Iterable[Tile]) -> "TiledMask":
        """Of boolean tiles that may be smaller than their boxes, and stretch."""
        stretched = (Tile(tile.box, resize(tile.pixels * np.uint8(255), tile.box.size) > 127) for tile in tiles)
        return reduce(cls.__or__, (cls.of_tile(size, tile) for tile in stretched), cls(size))

    @classmethod
    def of_box(cls, size: Size, box: Box) -> "TiledMask":
        return cls.of_tile(size, Tile(box, np.broadcast_to(True, (box.height, box.width))))

    def __bool__(self) -> bool:
        return bool(self.cells)

    def __or__(self, other: "TiledMask") -> "TiledMask":
        return self._combined(other, erase=False)

    def __sub__(self, other: "TiledMask") -> "TiledMask":
        return self._combined(other, erase=True)

    def __and__(self, other: "TiledMask") -> "TiledMask":
        shared = TiledMask(self.size, {cell: self.cells[cell] for cell in self.cells.keys() & other.cells.keys()})
        return shared - (shared - other)

    def __contains__(self, point: Point) -> bool:
        x, y = round(point[0]), round(point[1])
        return bool(self.crop(Box(x, y, x + 1, y + 1)).any())

    @property
    def bounds(self) -> Box:
        return Box(0, 0, *self.size)

    @cached_property
    def box(self) -> Box:
        """The smallest box that holds it."""
        if not self.cells:
            return Box(0, 0, 0, 0)
        rough = reduce(Box.joined, map(box_of, self.cells))
        outer = (cell for cell in self.cells if box_of(cell).clipped(rough.grown(-1)) != box_of(cell))
        return reduce(Box.joined, (_box_in(cell, self.cells[cell]) for cell in outer))

    @cached_property
    def area(self) -> int:
        return int(np.bitwise_count(np.frombuffer(b"".join(self.cells.values()), np.uint64)).sum())

    def cells_within(self, reach: int) -> set[Cell]:
        """Those that hold a pixel no farther than this from it, and perhaps a corner more."""
        boxes = (_box_in(cell, bits).grown(reach).clipped(self.bounds) for cell, bits in self.cells.items())
        return {cell for box in boxes for cell in cells_over(box)}

    def crop(self, box: Box) -> Mask:
        mask = np.zeros((box.height, box.width), bool)
        for cell in cells_over(box):
            if cell in self.cells:
                paste(unpacked(self.cells[cell]), box_of(cell), mask, box)
        return mask

    def to_array(self) -> Mask:
        return self.crop(self.bounds)

    def tile(self) -> Tile:
        return Tile(self.box, self.crop(self.box))

    def inverted(self) -> "TiledMask":
        return TiledMask.of_box(self.size, self.bounds) - self

    def dilated(self, pixels: int) -> "TiledMask":
        """Widened by a disc, or narrowed if `pixels` is negative."""
        if not (self and pixels):
            return self
        box = self.box.grown(abs(pixels) + 1).clipped(self.bounds)
        return TiledMask.of_tile(self.size, Tile(box, grow_mask(self.crop(box), pixels)))

    def _combined(self, other: "TiledMask", *, erase: bool) -> "TiledMask":
        cells = dict(self.cells)
        for cell, bits in other.cells.items():
            old = cells.get(cell, EMPTY)
            mine, theirs = np.frombuffer(old, np.uint8), np.frombuffer(bits, np.uint8)
            new = (mine & ~theirs if erase else mine | theirs).tobytes()
            if new == EMPTY:
                cells.pop(cell, None)
            elif new != old:
                cells[cell] = bits if new == bits else new
        return TiledMask(self.size, cells)

"""What a fill measured, for the next one to start from when a stroke has changed the hole only a little."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from twinfill.align.matching import PairMatches
from twinfill.align.window import Window
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.inputs import Reference
from twinfill.proposals.proposing import ProposalSet

MAX_CHANGE = 0.2
"""Of a hole's area. Past it, too much of what was aligned on may have been the thing to remove."""
MAX_COVERED = 0.1
"""The same, as a part of a reference's matches."""
MIN_RIM = 0.08
"""In widths of the window's context: how much of its close frame must be left around the hole."""


@dataclass(frozen=True, eq=False)
class Alignments:
    pairs: Sequence[PairMatches] = ()
    proposal_sets: Sequence[ProposalSet] = ()
    """Each as it was first aligned, so that many small strokes count as one large one."""

    def for_fill(self, target: Image, hole: Mask, references: list[Reference]) -> "Alignments":
        """These, less the matches that the hole now covers. Empty if they do not hold for those photos."""
        windows = [each.window for each in self.proposal_sets]
        is_plain = bool(windows) and windows[0].has_rim
        if not is_plain or len(references) != len(self.pairs) or not _same(windows[0].target, target):
            return NO_ALIGNMENTS
        pairs = []
        for pair, reference in zip(self.pairs, references, strict=True):
            columns, rows = pair.matches.target_points.clip(0, np.subtract(hole.shape[::-1], 1)).astype(int).T
            covered = hole[rows, columns]
            # One that did not match may do so now that more of the subject is left out.
            if pair.problem or covered.mean() > MAX_COVERED or not _same_reference(pair.reference, reference):
                return NO_ALIGNMENTS
            pairs.append(replace(pair, reference=reference, inliers=pair.inliers & ~covered))
        return Alignments(pairs, self.proposal_sets)

    def window_for(self, hole: Mask, box: Box) -> Window | None:
        """An earlier one whose frames still suit the holes in `box`."""
        return next((each.window for each in self.proposal_sets if _suits(each.window, hole, box)), None)

    def basis_of(self, window: Window) -> ProposalSet | None:
        return next((each for each in self.proposal_sets if each.window.close.frame is window.close.frame), None)


NO_ALIGNMENTS = Alignments()


def _suits(window: Window, hole: Mask, box: Box) -> bool:
    needed = box.grown(round(MIN_RIM * window.context)).clipped(Box.of(hole))
    if needed.clipped(window.close.frame.box) != needed:
        return False
    both = box.joined(window.box).slices
    inside = np.count_nonzero(hole[box.slices])
    changed = np.count_nonzero(hole[both] != window.hole[both])
    return bool(max(changed, abs(inside - window.area)) <= MAX_CHANGE * window.area)


def _same_reference(first: Reference, second: Reference) -> bool:
    arrays = ((each.image, each.exclude, each.allow) for each in (first, second))
    return first.pins == second.pins and all(map(_same, *arrays))


def _same(first: np.ndarray | None, second: np.ndarray | None) -> bool:
    if first is None or second is None:
        return first is second
    return first is second or (first.dtype == second.dtype and np.array_equal(first, second))

"""One reference as the target's camera would have seen it, to paint from or to hand on as a layer."""

import numpy as np

from twinfill.align.coarse import align_coarsely
from twinfill.align.matching import PairMatches
from twinfill.align.window import open_window
from twinfill.fusion.images import draw_proposal
from twinfill.fusion.residuals import ResidualMaps
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.sampling import sample
from twinfill.networks.device import Runtime
from twinfill.progress import CancelToken
from twinfill.proposals.from_reference import align_densely, propose_from_dense
from twinfill.proposals.pins import propose_from_pins
from twinfill.proposals.spec import Kind
from twinfill.render.fused import alone


def draw_aligned(
    target: Image, hidden: Mask, pair: PairMatches, box: Box, longest: int | None, runtime: Runtime, token: CancelToken
) -> tuple[Image, Mask] | None:
    """The reference over `box`, in the target's type, and where it is valid. `hidden` is not aligned on."""
    everything = np.zeros(hidden.shape, bool)
    everything[box.slices] = True
    window, spec = open_window(target, everything, box, hidden), None
    if coarse := align_coarsely(pair, window):
        specs = propose_from_dense(window, align_densely(window, [coarse])[0], runtime, is_best=True).specs
        # The smooth depth map never tears, which matters more here than following every edge.
        spec = next((each for each in specs if each.kind is Kind.SMOOTH), specs[0])
    if pair.reference.pins:
        spec = propose_from_pins(window, pair, spec.warp if spec else None)
    if spec is None:
        return None
    proposal = draw_proposal(ResidualMaps.of(window), spec)
    [tile] = alone(window, proposal).draw(box.scale_to(longest), runtime, token)
    places = transform_points(window.close.frame.from_photo, Frame(box, Box.of(tile.pixels).size).points)
    return tile.pixels, sample(proposal.valid.astype(np.float32), places) > 0.999

"""Where proposals of one reference nearly coincide, the chosen one moves to their mean position.

That averages out their errors as a blend would, but it is still one sharp reading of the photo.
"""

from dataclasses import replace

import numpy as np

from twinfill.fusion.residuals import ResidualMaps
from twinfill.imaging.filters import gaussian_blur
from twinfill.proposals.spec import Kind, ProposalSpec

NEAR = 2.5
"""In working pixels. Farther averages more, and strays more from the picture on which the seams were cut."""
SMOOTHING = 1.5
"""At the networks' size. Less follows the weights more closely, and bends lines."""
MIN_SHARE = 0.03


def move_to_mean(maps: ResidualMaps, specs: list[ProposalSpec], soft: np.ndarray, index: int) -> ProposalSpec:
    """`soft` holds every proposal's weight, at the networks' size."""
    chosen, step = specs[index], maps.crop.frame.step
    pull, total = np.zeros((*soft.shape[1:], 2), np.float32), soft[index] + MIN_SHARE
    for spec, share in zip(specs, soft, strict=False):
        if spec is not chosen and spec.source is chosen.source and share.max() > MIN_SHARE:
            way = maps.downsample(chosen.warp.flow_to(spec.warp))
            share = share * np.exp(-0.5 * np.square(way / (NEAR * step)).sum(2))
            pull, total = pull + way * share[..., None], total + share
    if chosen.kind is Kind.PINS or not pull.any():
        return chosen
    flow = chosen.warp.flow + maps.upsample(gaussian_blur(pull / total[..., None], SMOOTHING))
    return replace(chosen, warp=replace(chosen.warp, flow=flow))

"""Multi-proposal fusion (TransFill, Section 3.4 and Table 7), for any number of proposals in any order."""

import torch
from torch import Tensor, nn

from twinfill.networks.layers import UNet, zero_init
from twinfill.networks.spf import PACKED, merge

BARRED = -40.0
"""The logit of a proposal where it is not allowed."""


class MultiProposalFusion(nn.Module):
    """The paper's width is 32."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.body = UNet(7 + PACKED, [width, width * 3 // 2, *[width * 2] * 3], pooled=True)
        self.scores = zero_init(nn.Conv2d(width, 2, 3, padding=1))

    def forward(self, images: Tensor, single: Tensor, hole: Tensor, logit: Tensor, packed: Tensor) -> Tensor:
        """What to add to the logit of each proposal, and last of the single-photo fill."""
        confidence, preference = logit.sigmoid(), logit.softmax(1)
        merged = merge(images, confidence, single)
        dissent = merged - (preference * merged).sum(1, keepdim=True)
        standing = [confidence, preference * 2, (preference + 1e-3).log() / 3, hole.expand_as(logit)]
        channels = torch.cat([3 * dissent, *standing, packed], 2).flatten(0, 1)
        features = self.body(channels, present=logit.flatten(2).amax(2) > BARRED)
        own, of_single = (2 * self.scores(features)).unflatten(0, logit.shape[:2]).split(1, 2)
        return torch.cat([own, (preference * of_single).sum(1, keepdim=True)], 1)


def predict_log_weights(
    network: MultiProposalFusion | None,
    images: Tensor,
    single: Tensor,
    hole: Tensor,
    logit: Tensor,
    packed: Tensor,
    allowed: Tensor,
) -> Tensor:
    """(batch, proposals + 1, 1, h, w): the logarithms of eq. 5's weights; the last is the single-photo fill's.

    Where a proposal is not allowed its confidence is zeroed, so that the rest take over (Appendix A.2).
    """
    logit = torch.where(allowed > 0.5, logit.clamp(min=BARRED / 2), BARRED)
    scores = torch.cat([logit, torch.zeros_like(hole)], 1)
    if network is not None:
        scores = scores + network(images, single, hole, logit, packed)
    return scores.log_softmax(1)

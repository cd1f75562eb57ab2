"""Multi-proposal fusion (TransFill, Section 3.4 and Table 7), for any number of proposals in any order."""

import torch
from torch import Tensor, nn

from twinfill.networks.fusion_inputs import EVIDENCE, FusionInputs
from twinfill.networks.layers import UNet, zero_init
from twinfill.networks.spf import PACKED, merge

TINY = 1e-6


class MultiProposalFusion(nn.Module):
    """The paper's width is 32."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.body = UNet(7 + PACKED + EVIDENCE, [width, width * 3 // 2, *[width * 2] * 3], pooled=True)
        self.scores = zero_init(nn.Conv2d(width, 2, 3, padding=1))

    def forward(self, inputs: FusionInputs, confidence: Tensor, packed: Tensor, preference: Tensor) -> Tensor:
        """What to add to the score of each proposal, and last of the single-photo fill."""
        merged = merge(inputs.images, confidence, inputs.single)
        dissent = merged - (preference * merged).sum(0)
        standing = [confidence, preference * 2, (preference + 1e-3).log() / 3, inputs.shared(inputs.hole)]
        own, single = (
            2 * self.scores(self.body(torch.cat([3 * dissent, *standing, packed, inputs.evidence], 1)))
        ).split(1, 1)
        return torch.cat([own, (preference * single).sum(0, keepdim=True)])


def predict_weights(
    inputs: FusionInputs, confidence: Tensor, packed: Tensor, network: MultiProposalFusion | None
) -> Tensor:
    """(proposals + 1, 1, h, w) weights that sum to one (eq. 5); the last is the single-photo fill's.

    Without the network, proposals share by their solved scores, and each hands on what it is not confident of.
    """
    preference = (inputs.score + (confidence + TINY**2).log()).softmax(0)
    doubt = (preference * (1 - confidence)).sum(0, keepdim=True)
    scores = (torch.cat([preference * confidence, doubt]) + TINY).log()
    return (scores if network is None else scores + network(inputs, confidence, packed, preference)).softmax(0)

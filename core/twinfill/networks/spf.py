"""Single-proposal fusion (TransFill, Section 3.3 and Table 6): each proposal against the single-photo fill."""

import torch
from torch import Tensor, nn

from twinfill.networks.case import EVIDENCE, Case
from twinfill.networks.layers import UNet, convolutions, silent

PACKED = 3


class SingleProposalFusion(nn.Module):
    """The paper's width is 32."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.body = UNet(7 + EVIDENCE, [width, width * 3 // 2, width * 2])
        self.confidence = silent(nn.Conv2d(width, 1, 3, padding=1))
        self.pack = nn.Sequential(convolutions(width, width // 2), silent(nn.Conv2d(width // 2, PACKED, 1)))

    def forward(self, case: Case) -> tuple[Tensor, Tensor]:
        """What to add to the solved confidence's logit, and the packed features."""
        inputs = [case.images / 2, (case.images - case.single), case.shared(case.hole), case.evidence]
        features = self.body(torch.cat(inputs, 1))
        return 2 * self.confidence(features), self.pack(features)


def merge(images: Tensor, confidence: Tensor, single: Tensor) -> Tensor:
    """Eq. 2."""
    return confidence * images + (1 - confidence) * single

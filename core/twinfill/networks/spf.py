"""Single-proposal fusion (TransFill, Section 3.3 and Table 6): each proposal against the single-photo fill."""

import torch
from torch import Tensor, nn

from twinfill.networks.fusion_inputs import EVIDENCE, FusionInputs
from twinfill.networks.layers import UNet, convolutions, zero_init

PACKED = 3


class SingleProposalFusion(nn.Module):
    """The paper's width is 32."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.body = UNet(7 + EVIDENCE, [width, width * 3 // 2, width * 2])
        self.confidence = zero_init(nn.Conv2d(width, 1, 3, padding=1))
        self.pack = nn.Sequential(convolutions(width, width // 2), zero_init(nn.Conv2d(width // 2, PACKED, 1)))

    def forward(self, inputs: FusionInputs) -> tuple[Tensor, Tensor]:
        """What to add to the solved confidence's logit, and the packed features."""
        channels = [inputs.images / 2, (inputs.images - inputs.single), inputs.shared(inputs.hole), inputs.evidence]
        features = self.body(torch.cat(channels, 1))
        return 2 * self.confidence(features), self.pack(features)


def merge(images: Tensor, confidence: Tensor, single: Tensor) -> Tensor:
    """Eq. 2."""
    return confidence * images + (1 - confidence) * single

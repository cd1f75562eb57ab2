"""Single-proposal fusion (TransFill, Section 3.3 and Table 6): each proposal against the single-photo fill."""

import torch
from torch import Tensor, nn

from twinfill.networks.fusion_inputs import Evidence, FusionInputs
from twinfill.networks.layers import UNet, zero_init

PACKED = 8
"""The paper packs 3 features. They are all that MPF learns of the evidence, so it gets more."""


class SingleProposalFusion(nn.Module):
    """The paper's width is 32."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.body = UNet(8 + len(Evidence), [width, width * 3 // 2, width * 2, width * 2])
        self.head = zero_init(nn.Conv2d(width, 2 + PACKED, 1))

    def forward(self, inputs: FusionInputs, images: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of each image's confidence, and its packed features."""
        channels = inputs.stack(images / 2, images - inputs.single, inputs.hole, inputs.score / 6, inputs.evidence)
        scale, shift, packed = inputs.unstack(self.head(self.body(channels))).split((1, 1, PACKED), 2)
        return inputs.score * 2 * torch.sigmoid(scale) + 2 * shift, packed


def merge(images: Tensor, confidence: Tensor, single: Tensor) -> Tensor:
    """Eq. 2."""
    return confidence * images + (1 - confidence) * single

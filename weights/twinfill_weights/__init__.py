"""The trained networks. See MODEL_CARD.md."""

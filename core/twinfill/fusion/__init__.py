"""From proposals to weights: evidence, confidence, steering and seams (TransFill, Sections 3.3 and 3.4)."""

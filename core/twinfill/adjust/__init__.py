"""Each proposal's warp, colour, sharpness and grain, solved on the known pixels (TransFill, Section 3.2)."""

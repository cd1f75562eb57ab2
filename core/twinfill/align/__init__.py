"""Where each pixel of the target lies in a reference: matches, planes and dense parallax."""

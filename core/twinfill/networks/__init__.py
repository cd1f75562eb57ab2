"""The networks, and the differentiable steps that they share with the solved path. Needs torch alone."""

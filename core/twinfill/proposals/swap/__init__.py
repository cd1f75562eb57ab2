"""Best take: a person's head, or a painted patch, taken whole from one other shot."""

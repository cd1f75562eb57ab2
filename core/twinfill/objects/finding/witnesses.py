"""Which shots are like enough to the target for a difference to mean that something stands there."""

from dataclasses import replace

import numpy as np

from twinfill.objects.regions import Region
from twinfill.objects.stack.alignment import Stack
from twinfill.objects.stack.layer import VISIBLE

MAX_DIFFERING = 0.35
"""A shot that differs in more of the frame is misaligned, or in other light. Lower takes a crowd for that."""


class Witnesses:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        # Each pixel votes against its shot by 1 - MAX_DIFFERING, or for it by MAX_DIFFERING.
        self._votes = [
            ((stack.target.difference(shot.layer) > VISIBLE) - np.float32(MAX_DIFFERING)) * shot.layer.valid
            for shot in stack.shots
        ]
        self._totals = [votes.sum() for votes in self._votes]

    def of(self, thing: Region) -> Stack:
        """With only those that agree with most of the target around the thing."""
        tallies = zip(self._stack.shots, self._votes, self._totals, strict=True)
        shots = [shot for shot, votes, total in tallies if total <= thing.values(votes).sum()]
        return replace(self._stack, shots=shots)

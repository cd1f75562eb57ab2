"""In swap mode: one person's head from every shot, the original included, to choose from."""

import math
from functools import partial

from twinfill.imaging.boxes import Box, Point
from twinfill.proposals.swap.takes import Subject, Take
from twinfill_editor.canvas.area import CanvasArea
from twinfill_editor.context import AppContext
from twinfill_editor.model.view import ToolName
from twinfill_editor.panels.strip import Strip, StripChoice


class SwapStrip(Strip):
    def __init__(self, over: CanvasArea, context: AppContext) -> None:
        super().__init__(over, context, "This person in every shot")

    def subject(self) -> Box:
        return self._nearest(self._session.view.person).box

    def choices(self) -> list[StripChoice]:
        session, preview = self._session, self._result.preview
        if not (preview and preview.subjects and self._result.steered) or session.view.tool is ToolName.PAINT:
            return []
        subject = self._nearest(session.view.person)
        keep = partial(self._take, subject, None)
        original = StripChoice("Original", "Leave this as it is", subject.original, keep, subject.chosen is None)
        return [original, *(self._choice(subject, take) for take in subject.takes)]

    def _choice(self, subject: Subject, take: Take) -> StripChoice:
        name = self._session.state.shot(take.reference).photo.name
        verdict = name if take.problem is None else "no match" if take.thumbnail is None else "⚠ poor fit"
        tip = f"{name} {take.problem}" if take.problem else f"Take this from {name}"
        choose = None if take.thumbnail is None else partial(self._take, subject, take.name)
        chosen, doubtful = take.name == subject.chosen, take.problem is not None
        return StripChoice(f"{take.reference + 1} · {verdict}", tip, take.thumbnail, choose, chosen, doubtful)

    def _take(self, subject: Subject, name: str | None) -> None:
        steering = self._session.state.steering
        earlier = [point for point in steering.takes if self._nearest(point) is subject]
        self._session.steer("Choose a Take", steering.taking(subject.point, name, earlier))

    def _nearest(self, point: Point | None) -> Subject:
        subjects = self._result.preview.subjects if self._result.preview else ()
        return min(subjects, key=lambda each: math.dist(each.point, point or each.point))

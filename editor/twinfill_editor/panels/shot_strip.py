"""With Paint From a Shot in hand: what each reference has at the spot, aligned."""

from functools import partial

from twinfill.imaging.boxes import Box
from twinfill_editor.canvas.area import CanvasArea
from twinfill_editor.context import AppContext
from twinfill_editor.panels.strip import Strip, StripChoice


class ShotStrip(Strip):
    def __init__(self, over: CanvasArea, context: AppContext) -> None:
        super().__init__(over, context, "What each reference has here")
        self._spot = context.spot
        context.spot.changed.connect(self.refresh)

    def subject(self) -> Box | None:
        return self._spot.box

    def choices(self) -> list[StripChoice]:
        session, choices = self._session, []
        for index, shot in enumerate(session.state.job.references if self._spot.box else ()):
            leading = self._result.leading(index)
            thumbnail = self._result.thumbnails.get(leading.name) if leading else None
            pixels = thumbnail.image if thumbnail else self._spot.pictures.get(shot.key)
            name, matches = shot.photo.name, pixels is not None or shot.key not in self._spot.pictures
            tip = f"Paint from {name}" if matches else f"{name} does not match the target"
            choose = partial(session.set_view, reference=index) if matches else None
            title = f"{index + 1} · {name if matches else 'no match'}"
            choices.append(StripChoice(title, tip, pixels, choose, index == session.reference))
        return choices

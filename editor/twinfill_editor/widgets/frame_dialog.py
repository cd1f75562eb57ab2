"""The choice of one frame of a video, to be the target."""

import math

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QSlider, QWidget

from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import resize
from twinfill.photo import Clip, for_display, frame_at
from twinfill_editor.model.tasks import LatestRequest, Tasks, describe
from twinfill_editor.widgets.controls import ThumbnailView, label
from twinfill_editor.widgets.dialogs import buttons_of
from twinfill_editor.widgets.layouts import column, configured, row
from twinfill_editor.worker.channel import TaskContext

STEPS_PER_SECOND = 30
PREVIEW = 560, 320


class FrameDialog(QDialog):
    def __init__(self, parent: QWidget, tasks: Tasks, clip: Clip) -> None:
        super().__init__(parent)
        configured(self, windowTitle="Choose a Frame")
        self._clip = clip
        self.picture, self._time = ThumbnailView(*PREVIEW, "The frame"), label(style="faint")
        self.slider = configured(QSlider(Qt.Orientation.Horizontal), accessibleName="Time in the clip")
        configured(
            self.slider, maximum=max(math.ceil(clip.seconds * STEPS_PER_SECOND) - 1, 0), pageStep=STEPS_PER_SECOND
        )
        self._reading: LatestRequest[np.ndarray] = LatestRequest(tasks, self._show, self._fail, patient=True)
        buttons = buttons_of(self, "Use This Frame")
        advice = label(f"Which frame of {clip.name} do you want to mend? The others are its references.", wrap=True)
        self.setLayout(column(advice, self.picture, row(self.slider, self._time), buttons, margin=16, spacing=10))
        self.finished.connect(lambda _: self._reading.drop())
        self.slider.valueChanged.connect(lambda _: self._read())
        self._read()

    @property
    def seconds(self) -> float:
        return self.slider.value() / STEPS_PER_SECOND

    def _read(self) -> None:
        clip, seconds = self._clip, self.seconds

        def read(task: TaskContext) -> np.ndarray:
            frame = frame_at(clip, seconds)
            return for_display(
                resize(frame.pixels, Box.of(frame.pixels).scaled_size(2 * PREVIEW[0] / max(frame.size))), frame
            )

        self._time.setText(f"{seconds:.2f} s")
        self._reading.ask(seconds, "", read)

    def _show(self, seconds: float, pixels: np.ndarray) -> None:
        self.picture.set_pixels(pixels)
        self._read()

    def _fail(self, error: Exception) -> None:
        self._time.setText(describe(error))

"""The status bar: how to use the tool, what is going on, the zoom and the device."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QStatusBar

from twinfill_editor.canvas.pane import Pane
from twinfill_editor.context import AppContext
from twinfill_editor.model.tasks import Lane
from twinfill_editor.tools.catalogue import hint
from twinfill_editor.widgets.actions import ActionId
from twinfill_editor.widgets.controls import Elided, action_button, label
from twinfill_editor.widgets.layouts import configured
from twinfill_editor.widgets.wording import DEVICES

PROGRESS_STEPS = 100
MAX_STAGE_WIDTH = 320


class StatusBar(QStatusBar):
    def __init__(self, context: AppContext, pane: Pane) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session, self._result, self._pane = context.session, context.result, pane
        self.hint = Elided("faint", Qt.TextElideMode.ElideRight)
        self.stage, self.zoom, self.device = label(), label(style="faint"), label(style="faint")
        self.progress = configured(QProgressBar(), textVisible=False, accessibleName="Progress")
        self.progress.setFixedWidth(140)
        self.cancel = action_button(context.actions[ActionId.CANCEL])
        self.cancel.setFixedSize(26, 26)
        self.zoom.setAccessibleName("Zoom")
        self.device.setAccessibleName("Device")
        self.device.setToolTip("Where the engine runs. Change it under Fill, Device.")
        self.setContentsMargins(8, 0, 8, 0)
        self.setFixedHeight(max(32, self.fontMetrics().height() + 10))
        self.addPermanentWidget(self.hint, 1)
        for widget in (self.stage, self.progress, self.cancel, self.zoom, self.device):
            self.addPermanentWidget(widget)
        context.follow_work(self._refresh, context.session.engine_changed, context.session.tasks.changed, pane.moved)

    def _refresh(self) -> None:
        session, summary = self._session, self._result.summary
        self.hint.setText(hint(session.view.tool, session.state) if session.is_open else "")
        width, height = self._pane.viewport.photo
        self.zoom.setText(f"  {width} x {height}    {self._pane.viewport.zoom:.0%}    " if session.is_open else "")
        device = summary.device if summary else session.status and session.status.device
        self.device.setText(DEVICES.get(device.partition(":")[0], device) if device else "")
        tasks = session.tasks.named(Lane.FILES, Lane.PHOTOS, Lane.UPKEEP, Lane.ENGINE)
        for widget in (self.stage, self.progress):
            widget.setVisible(bool(tasks))
        self.cancel.setVisible(any(task.cancellable for task in tasks))
        if tasks:
            stage, done = tasks[0].stage, tasks[0].done
            stage = self.fontMetrics().elidedText(stage, Qt.TextElideMode.ElideMiddle, MAX_STAGE_WIDTH)
            self.stage.setText(f"{stage[:1].upper()}{stage[1:]}…")
            self.progress.setMaximum(0 if done is None else PROGRESS_STEPS)
            self.progress.setValue(round((done or 0) * PROGRESS_STEPS))

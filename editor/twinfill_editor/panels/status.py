"""The status bar: how to use the tool, what is going on, the zoom and the device."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QStatusBar

from twinfill_editor.canvas.pane import Pane
from twinfill_editor.commands.tool_list import OFFERS
from twinfill_editor.tasks import Lane
from twinfill_editor.widgets import Elided, action_button, configured, label
from twinfill_editor.wording import DEVICES
from twinfill_editor.workshop import Workshop

PROGRESS_STEPS = 100
WIDEST_STAGE = 320


class StatusBar(QStatusBar):
    def __init__(self, shop: Workshop, pane: Pane) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session, self._filler, self._pane = shop.session, shop.filler, pane
        self.hint = Elided("faint", Qt.TextElideMode.ElideRight)
        self.stage, self.zoom, self.device = label(), label(style="faint"), label(style="faint")
        self.progress = configured(QProgressBar(), textVisible=False, accessibleName="Progress")
        self.progress.setFixedWidth(140)
        self.cancel = action_button(shop.actions["Cancel"])
        self.cancel.setFixedSize(26, 26)
        self.zoom.setAccessibleName("Zoom")
        self.device.setAccessibleName("Device")
        self.device.setToolTip("Where the engine runs. Change it under Fill, Device.")
        self.setContentsMargins(8, 0, 8, 0)
        self.setFixedHeight(max(32, self.fontMetrics().height() + 10))
        self.addPermanentWidget(self.hint, 1)
        for widget in (self.stage, self.progress, self.cancel, self.zoom, self.device):
            self.addPermanentWidget(widget)
        for signal in (shop.session.changed, shop.session.tasks.changed, pane.moved):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        session, outline = self._session, self._filler.outline
        self.hint.setText(OFFERS[session.look.tool].hint if session.is_open else "")
        width, height = self._pane.view.photo
        self.zoom.setText(f"  {width} x {height}    {self._pane.view.zoom:.0%}    " if session.is_open else "")
        device = outline.device if outline else session.devices and session.devices.in_use
        self.device.setText(DEVICES.get(device.partition(":")[0], device) if device else "")
        tasks = session.tasks.named(Lane.FILES) + session.tasks.named(Lane.ENGINE)
        for widget in (self.stage, self.progress):
            widget.setVisible(bool(tasks))
        self.cancel.setVisible(bool(tasks) and tasks[0].lane is Lane.ENGINE)
        if tasks:
            stage, done = tasks[0].stage, tasks[0].done
            stage = self.fontMetrics().elidedText(stage, Qt.TextElideMode.ElideMiddle, WIDEST_STAGE)
            self.stage.setText(f"{stage[:1].upper()}{stage[1:]}…")
            self.progress.setMaximum(0 if done is None else PROGRESS_STEPS)
            self.progress.setValue(round((done or 0) * PROGRESS_STEPS))

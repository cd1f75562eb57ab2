"""The tools at the left, and the bar at the top with the tool's settings and the next step."""

import itertools
import math

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QSlider, QToolBar, QWidget

from twinfill.document.job import MAX_FEATHER
from twinfill_editor.context import AppContext
from twinfill_editor.model.session import listen
from twinfill_editor.model.view import MAX_BRUSH, MAX_GROWTH, TOOLS_OF_A_STROKE, ToolName
from twinfill_editor.tools.brush import Brush
from twinfill_editor.tools.catalogue import TOOL_GROUPS
from twinfill_editor.widgets.actions import ActionId
from twinfill_editor.widgets.controls import Number, action_button, label, text_button
from twinfill_editor.widgets.layouts import configured, holding, row

SLIDER_STEPS_PER_DOUBLING = 12
TOOL_SIDE, GROUP_GAP = 30, 10
TAB_FOCUS = Qt.FocusPolicy.TabFocus


class ToolStrip(QWidget):
    """One column of tools, or more where the window is too low for one, so that none is hidden."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(accessibleName="Tools")
        self.groups = [[action_button(context.actions[tool]) for tool in group] for group in TOOL_GROUPS]
        for button in itertools.chain(*self.groups):
            configured(button, parent=self, fixedSize=QSize(TOOL_SIDE, TOOL_SIDE), focusPolicy=TAB_FOCUS)

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.height() - GROUP_GAP * len(self.groups)
        rows = (sum(math.ceil(len(group) / count) for group in self.groups) for count in (1, 2))
        columns, top = 1 + sum(count * TOOL_SIDE > room for count in rows), GROUP_GAP // 2
        for group in self.groups:
            for index, button in enumerate(group):
                button.move(GROUP_GAP // 2 + index % columns * TOOL_SIDE, top + index // columns * TOOL_SIDE)
            top += math.ceil(len(group) / columns) * TOOL_SIDE + GROUP_GAP
        self.setFixedWidth(columns * TOOL_SIDE + GROUP_GAP)


class TopBar(QToolBar):
    def __init__(self, context: AppContext) -> None:
        super().__init__("Main")
        configured(self, objectName="Main", movable=False, iconSize=QSize(22, 22))
        self.toggleViewAction().setVisible(False)
        self._context, session = context, context.session
        self.brush = Number("Brush size", 1, MAX_BRUSH, " px")
        self.brush.setToolTip("Brush size ([ and ])")
        self.slider = configured(
            QSlider(Qt.Orientation.Horizontal), accessibleName="Brush size", focusPolicy=Qt.FocusPolicy.NoFocus
        )
        self.slider.setMaximum(_slider_step(MAX_BRUSH))
        self.slider.setFixedWidth(110)
        self.margin = Number("Grow selected objects", 0, MAX_GROWTH, " px")
        self.margin.setToolTip("Grow each selected object, so that no halo of it stays")
        self.smaller, self.larger, self.people = (
            text_button(context.actions[id]) for id in (ActionId.SMALLER, ActionId.LARGER, ActionId.SELECT_PEOPLE)
        )
        self.feather = Number("Feather", 0, MAX_FEATHER, " px")
        self.feather.setToolTip("Widen the hole, and fade the fill out across the added band")
        self.softness = Number("Softness", 0, 100, "%", step=5)
        self.softness.setToolTip("How far a stroke fades out past the brush")
        self.softness.edited.connect(lambda percent: session.set_view(softness=int(percent)))
        self.brush.edited.connect(session.set_brush)
        self.slider.actionTriggered.connect(self._on_slide)
        self.margin.edited.connect(lambda pixels: session.set_view(object_margin=int(pixels)))
        self.feather.edited.connect(session.set_feather)

        self._add(ActionId.OPEN, ActionId.SAVE_PROJECT)
        self.addSeparator()
        self._add(ActionId.UNDO, ActionId.REDO)
        self._before_settings = self.addSeparator()
        self._brush_setting = self._add_setting("Size", self.slider, self.brush)
        self._margin_setting = self._add_setting("Grow", self.margin, self.smaller, self.larger, self.people)
        self._feather_setting = self._add_setting("Feather", self.feather)
        self._softness_setting = self._add_setting("Softness", self.softness)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        self._add(ActionId.ORIGINAL, ActionId.WIPE, ActionId.SIDE_BY_SIDE)
        self.addSeparator()
        self.fill, self.apply = (
            action_button(context.actions[id], Qt.ToolButtonStyle.ToolButtonTextOnly)
            for id in (ActionId.FILL, ActionId.APPLY)
        )
        for button in (self.fill, self.apply):
            button.setObjectName("primary")
            button.setMinimumWidth(110)
        self._fill_step, self._apply_step = self.addWidget(self.fill), self.addWidget(self.apply)
        self.export = action_button(context.actions[ActionId.EXPORT], Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.addWidget(self.export)
        listen(self._refresh, session.document_changed, session.view_changed)

    def _add(self, *ids: ActionId) -> None:
        for action in map(self._context.actions.__getitem__, ids):
            self.addAction(action)
            configured(self.widgetForAction(action), accessibleName=action.iconText(), focusPolicy=TAB_FOCUS)

    def _add_setting(self, name: str, *widgets: QWidget) -> QAction:
        setting = holding(row(label(name), *widgets))
        setting.setContentsMargins(4, 0, 10, 0)
        setting.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        return self.addWidget(setting)

    def _on_slide(self) -> None:
        self._context.session.set_brush(2 ** (self.slider.sliderPosition() / SLIDER_STEPS_PER_DOUBLING))

    def _refresh(self) -> None:
        session, tool = self._context.session, self._context.session.view.tool
        self.brush.show_value(session.view.brush)
        if not self.slider.isSliderDown():
            self.slider.setValue(_slider_step(session.view.brush))
        self.margin.show_value(session.view.object_margin)
        self.feather.show_value(session.state.job.feather)
        self._brush_setting.setVisible(session.is_open and isinstance(self._context.toolbox.tool, Brush))
        self._margin_setting.setVisible(tool is ToolName.OBJECT)
        self._before_settings.setVisible(session.is_open)
        self.softness.show_value(session.view.softness)
        self._softness_setting.setVisible(tool in TOOLS_OF_A_STROKE and tool is not ToolName.SPOT)
        self._feather_setting.setVisible(session.is_open and tool not in (ToolName.OBJECT, *TOOLS_OF_A_STROKE))
        self._fill_step.setVisible(not session.state.filling)
        self._apply_step.setVisible(session.state.filling)
        self.fill.setEnabled(bool(session.state.job.hole))  # A toolbar enables each widget that it shows.


def _slider_step(size: int) -> int:
    return round(math.log2(size) * SLIDER_STEPS_PER_DOUBLING)

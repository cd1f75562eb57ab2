"""The tools at the left, and the bar at the top with the tool's settings and the next step."""

import math

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QSlider, QToolBar, QWidget

from twinfill.document.state import MOST_FEATHER
from twinfill_editor.commands.holes import MOST_GROWTH
from twinfill_editor.commands.menus import MOST_BRUSH
from twinfill_editor.commands.tool_list import TOOL_GROUPS
from twinfill_editor.look import ToolName
from twinfill_editor.tools.brush import Brush
from twinfill_editor.widgets import Number, action_button, configured, holding, label, row
from twinfill_editor.workshop import Workshop

SLIDER_STEPS_PER_DOUBLING = 12


class Bar(QToolBar):
    def __init__(self, shop: Workshop, name: str) -> None:
        super().__init__(name)
        configured(self, objectName=name, movable=False, iconSize=QSize(22, 22))
        self._shop = shop
        self.toggleViewAction().setVisible(False)

    def add(self, *names: str) -> None:
        for name in names:
            self.addAction(self._shop.actions[name])
            button = self.widgetForAction(self._shop.actions[name])
            button.setAccessibleName(name)
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)


class ToolStrip(Bar):
    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop, "Tools")
        for group in TOOL_GROUPS:
            if group is not TOOL_GROUPS[0]:
                self.addSeparator()
            self.add(*(tool.value for tool in group))


class TopBar(Bar):
    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop, "Main")
        session = shop.session
        self.brush = Number("Brush size", 1, MOST_BRUSH, " px")
        self.brush.setToolTip("Brush size ([ and ])")
        self.slider = configured(
            QSlider(Qt.Orientation.Horizontal), accessibleName="Brush size", focusPolicy=Qt.FocusPolicy.NoFocus
        )
        self.slider.setMaximum(_slider_step(MOST_BRUSH))
        self.slider.setFixedWidth(110)
        self.margin = Number("Grow selected objects", 0, MOST_GROWTH, " px")
        self.margin.setToolTip("Grow each selected object, so that no halo of it stays")
        self.feather = Number("Feather", 0, MOST_FEATHER, " px")
        self.feather.setToolTip("Widen the hole, and fade the fill out across the added band")
        self.brush.edited.connect(lambda size: session.set_look(brush=int(size)))
        self.slider.actionTriggered.connect(self._on_slide)
        self.margin.edited.connect(lambda pixels: session.set_look(object_margin=int(pixels)))
        self.feather.edited.connect(shop.holes.set_feather)

        self.add("Open", "Save Project")
        self.addSeparator()
        self.add("Undo", "Redo")
        self._before_settings = self.addSeparator()
        self._brush_setting = self._add_setting("Size", self.slider, self.brush)
        self._margin_setting = self._add_setting("Grow", self.margin)
        self._feather_setting = self._add_setting("Feather", self.feather)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        self.add("Original", "Before and After Wipe", "Side by Side")
        self.addSeparator()
        self.fill, self.apply = (
            action_button(shop.actions[name], Qt.ToolButtonStyle.ToolButtonTextOnly) for name in ("Fill", "Apply Fill")
        )
        for button in (self.fill, self.apply):
            button.setObjectName("primary")
            button.setMinimumWidth(110)
        self._fill_step, self._apply_step = self.addWidget(self.fill), self.addWidget(self.apply)
        self.addWidget(action_button(shop.actions["Export"], Qt.ToolButtonStyle.ToolButtonTextBesideIcon))
        session.changed.connect(self._refresh)

    def _add_setting(self, name: str, *widgets: QWidget) -> QAction:
        setting = holding(row(label(name), *widgets))
        setting.setContentsMargins(4, 0, 10, 0)
        setting.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        return self.addWidget(setting)

    def _on_slide(self) -> None:
        self._shop.session.set_look(
            brush=min(round(2 ** (self.slider.sliderPosition() / SLIDER_STEPS_PER_DOUBLING)), MOST_BRUSH)
        )

    def _refresh(self) -> None:
        session = self._shop.session
        self.brush.show_value(session.look.brush)
        if not self.slider.isSliderDown():
            self.slider.setValue(_slider_step(session.look.brush))
        self.margin.show_value(session.look.object_margin)
        self.feather.show_value(session.state.job.feather)
        self._brush_setting.setVisible(session.is_open and isinstance(self._shop.toolbox.tool, Brush))
        self._margin_setting.setVisible(session.look.tool is ToolName.OBJECT)
        self._before_settings.setVisible(session.is_open)
        self._feather_setting.setVisible(session.is_open)
        self._fill_step.setVisible(not session.state.filling)
        self._apply_step.setVisible(session.state.filling)


def _slider_step(size: int) -> int:
    return round(math.log2(size) * SLIDER_STEPS_PER_DOUBLING)

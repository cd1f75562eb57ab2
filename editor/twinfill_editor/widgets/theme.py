"""Light and dark colours, and icons that follow them."""

from functools import cache
from typing import NamedTuple

import qtawesome
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

THEMES = ("System", "Light", "Dark")
ICON_SIDE = 72
"""Enough for a toolbar at 300%."""


class Colours(NamedTuple):
    window: str
    base: str
    canvas: str
    """Neutral grey, so that it does not colour one's judgement of the photo."""
    line: str
    text: str
    faint: str
    accent: str
    warning: str


LIGHT = Colours("#f1f1f3", "#ffffff", "#d2d2d2", "#cdced3", "#1e2024", "#62666e", "#1f6fd6", "#b3300f")
DARK = Colours("#2b2c2f", "#37383c", "#1b1b1b", "#4a4c52", "#e9eaec", "#a4a8b0", "#3481e4", "#ff9a76")

STYLE = """
QToolBar {{ background: {window}; border: none; padding: 3px; spacing: 2px; }}
QToolBar:top {{ border-bottom: 1px solid {line}; }}
QToolBar::separator {{ background: {line}; width: 1px; height: 1px; margin: 4px 6px; }}
QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 4px; }}
QToolButton[framed="true"]:!checked:!focus {{ border-color: {line}; }}
QToolButton:hover, QToolButton:pressed {{ background: {line}; }}
QToolButton:checked {{ background: {line}; border-color: {accent}; }}
QToolButton:focus {{ border-color: {text}; }}
QToolButton#primary, QPushButton#primary {{
    background: {accent}; color: white; font-weight: 600; padding: 5px 14px;
    border: 1px solid {accent}; border-radius: 5px;
}}
QToolButton#primary:focus, QPushButton#primary:focus {{ border-color: {text}; }}
QToolButton#primary:disabled {{ background: {base}; border-color: {line}; color: {faint}; }}
QToolButton#section {{ background: none; font-weight: 600; padding: 4px 0; }}
QToolButton#section:!focus {{ border-color: transparent; }}
QToolButton#tab {{ background: none; color: {faint}; font-weight: 600; border-radius: 0; border-bottom-width: 2px; }}
QToolButton#tab:checked {{ color: {text}; }}
QToolButton#tab:checked:!focus {{ border-color: transparent transparent {accent} transparent; }}
QListView {{ background: {window}; border: none; }}
QFrame#card {{ background: {base}; border: 2px solid {base}; border-radius: 7px; }}
QFrame#card:hover {{ border-color: {line}; }}
QFrame#card[chosen="true"] {{ border-color: {accent}; }}
QFrame#card:focus {{ border-color: {text}; }}
QFrame#floating {{ background: {window}; border: 1px solid {line}; border-radius: 7px; }}
QFrame#floating[alarming="true"] {{ border: 2px solid {warning}; }}
QLabel#heading {{ font-weight: 600; }}
QLabel#title {{ font-size: 20pt; font-weight: 600; }}
QLabel#faint {{ color: {faint}; }}
QLabel[alarming="true"], QLabel#faint[alarming="true"] {{ color: {warning}; }}
QWidget#welcome {{ background: {base}; }}
QStatusBar {{ border-top: 1px solid {line}; }}
QMainWindow::separator {{ background: {window}; width: 4px; height: 4px; }}
QMainWindow::separator:horizontal {{ border-bottom: 1px solid {line}; }}
QMainWindow::separator:hover {{ background: {line}; }}
QStatusBar::item {{ border: none; }}
QScrollBar {{ background: none; border: none; }}
QScrollBar:vertical {{ width: 11px; padding-left: 3px; }}
QScrollBar:horizontal {{ height: 11px; padding-top: 3px; }}
QScrollBar::handle {{ background: {line}; border-radius: 4px; min-width: 8px; min-height: 8px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::handle:hover {{ background: {faint}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QCheckBox::indicator:unchecked {{ background: {base}; border: 1px solid {faint}; border-radius: 2px; }}
QCheckBox::indicator:unchecked:focus {{ border-color: {accent}; }}
QProgressBar {{ background: {line}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px; }}
"""

_current = DARK


def colours() -> Colours:
    return _current


def apply_theme(name: str, window: QWidget) -> None:
    global _current
    system_is_light = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
    _current = LIGHT if name == "Light" or (name == "System" and system_is_light) else DARK
    if QApplication.style().name() != "fusion":
        QApplication.setStyle("Fusion")
    QApplication.setPalette(_palette(_current))
    window.setStyleSheet(STYLE.format(**_current._asdict()))
    for item in window.findChildren(QObject):
        if isinstance(item, QAction | QAbstractButton) and item.property("glyph"):
            set_glyph(item, item.property("glyph"))


def set_glyph(item: QAction | QAbstractButton, glyph: str) -> None:
    """Give it one of the Material Design icons, now and after every change of theme."""
    item.setProperty("glyph", glyph)
    if item.icon().cacheKey() != (drawn := icon(glyph, _current.text)).cacheKey():  # Setting one lays out anew.
        item.setIcon(drawn)


@cache
def icon(glyph: str, colour: str) -> QIcon:
    """Drawn once. qtawesome's own icons run Python at every repaint."""
    font = qtawesome.icon(f"mdi6.{glyph}", color=colour, color_disabled=_dimmed(_current))
    drawn = QIcon()
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Disabled):
        drawn.addPixmap(font.pixmap(ICON_SIDE, mode), mode)
    return drawn


def _dimmed(colours: Colours) -> QColor:
    colour = QColor(colours.faint)
    colour.setAlphaF(0.55)
    return colour


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.base), QColor(colours.window))
    for roles, colour in (
        ((role.Base, role.ToolTipBase), colours.base),
        ((role.AlternateBase,), colours.window),
        ((role.Highlight, role.Accent, role.Link), colours.accent),
        ((role.HighlightedText,), "#ffffff"),
        ((role.PlaceholderText,), colours.faint),
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), colours.text),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, _dimmed(colours))
    return palette

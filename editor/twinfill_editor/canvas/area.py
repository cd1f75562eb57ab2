"""The middle of the window: the target, a reference beside it, and the legend."""

from dataclasses import replace

import cv2
import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from twinfill.imaging.boxes import Size
from twinfill.photo import Photo
from twinfill.reports import ReferenceReport
from twinfill_editor.canvas.legend import Legend
from twinfill_editor.canvas.reference import ReferencePane
from twinfill_editor.canvas.target import TargetPane
from twinfill_editor.context import AppContext
from twinfill_editor.widgets.layouts import row
from twinfill_editor.widgets.viewport import Viewport


class CanvasArea(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._session, self._result = context.session, context.result
        self.target = TargetPane(context)
        self.reference = ReferencePane(context)
        self.legend = Legend(self, context)
        self._photos: list[Photo | None] = [None, None]
        self._transform: np.ndarray | None = None
        self._matched = False
        self.setLayout(row(self.target, self.reference, spacing=2))
        self.legend.raise_()
        self.target.moved.connect(lambda: context.overlay.set_zoom(self.target.viewport.zoom))
        self.target.navigated.connect(self._lead_reference)
        self.reference.navigated.connect(self._lead_target)
        context.follow_work(self._refresh)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.legend.refresh()

    def _refresh(self) -> None:
        session, index = self._session, self._session.reference
        self.reference.setVisible(session.view.side_by_side and index is not None)
        target = session.state.job.target.photo
        reference = None if index is None else session.state.shot(index).photo
        if [target, reference] != self._photos:
            self._transform = None
            for pane, photo, shown in zip(
                (self.target, self.reference), (target, reference), self._photos, strict=True
            ):
                if photo is not None and photo is not shown:
                    pane.set_photo_size(photo.size)
            self._photos = [target, reference]
        if index is None or reference is None or not (session.view.side_by_side and session.view.linked):
            self._transform = None
            return
        report = self._result.summary.references[index] if self._result.summary else None
        matched = report is not None and report.problem is None
        # The first matches are kept, so that the view does not jump with every fill.
        if self._transform is None or (matched and not self._matched):
            self._transform = _similarity(target.size, reference.size, report)
            self._matched = matched
            self._lead_reference()

    def _lead_reference(self) -> None:
        if self._transform is not None:
            leader, viewport = self.target, self.reference.viewport
            viewport = viewport.fitted() if leader.fitted else _following(viewport, leader.viewport, self._transform)
            self.reference.show_viewport(viewport, fitted=leader.fitted)

    def _lead_target(self) -> None:
        if self._transform is not None:
            back = cv2.invertAffineTransform(self._transform)
            self.target.show_viewport(_following(self.target.viewport, self.reference.viewport, back))


def _similarity(target: Size, reference: Size, report: ReferenceReport | None) -> np.ndarray:
    """(2, 3), target to reference: by the matches if there are any, and otherwise frame to frame."""
    if report is not None and report.problem is None and report.matches >= 3:
        transform = cv2.estimateAffinePartial2D(report.target_points, report.reference_points, method=cv2.LMEDS)[0]
        if transform is not None and np.linalg.det(transform[:, :2]) > 0:
            return transform
    return np.diag([*np.divide(reference, target), 0])[:2]


def _following(viewport: Viewport, leader: Viewport, transform: np.ndarray) -> Viewport:
    x, y = transform @ (*leader.centre, 1)
    return replace(
        viewport, centre=(float(x), float(y)), zoom=leader.zoom / float(np.linalg.det(transform[:, :2])) ** 0.5
    )

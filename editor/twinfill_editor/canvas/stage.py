"""The middle of the window: the target, a reference beside it, and the legend."""

import cv2
import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from twinfill.photo import Photo
from twinfill_editor.canvas.legend import Legend
from twinfill_editor.canvas.link import following, link_between
from twinfill_editor.canvas.reference import ReferencePane
from twinfill_editor.canvas.target import TargetPane
from twinfill_editor.filler import Filler
from twinfill_editor.inspector import Inspector
from twinfill_editor.session import Session
from twinfill_editor.tools.toolbox import Toolbox
from twinfill_editor.widgets import row


class Stage(QWidget):
    def __init__(self, session: Session, filler: Filler, inspector: Inspector, toolbox: Toolbox) -> None:
        super().__init__()
        self._session, self._filler = session, filler
        self.target = TargetPane(session, filler, inspector, toolbox)
        self.reference = ReferencePane(session, filler, toolbox)
        self.legend = Legend(self, session, filler, inspector)
        self._photos: list[Photo | None] = [None, None]
        self._link: np.ndarray | None = None
        self._matched = False
        self.setLayout(row(self.target, self.reference, spacing=2))
        self.legend.raise_()
        self.target.moved.connect(lambda: inspector.set_zoom(self.target.view.zoom))
        self.target.navigated.connect(self._lead_reference)
        self.reference.navigated.connect(self._lead_target)
        session.changed.connect(self._refresh)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.legend.refresh()

    def _refresh(self) -> None:
        session, index = self._session, self._session.reference
        self.reference.setVisible(session.look.side_by_side and index is not None)
        target = session.state.job.target.photo
        reference = None if index is None else session.state.shot(index).photo
        if [target, reference] != self._photos:
            self._link = None
            for pane, photo, shown in zip(
                (self.target, self.reference), (target, reference), self._photos, strict=True
            ):
                if photo is not None and photo is not shown:
                    pane.set_photo_size(photo.size)
            self._photos = [target, reference]
        if index is None or reference is None or not (session.look.side_by_side and session.look.linked):
            self._link = None
            return
        report = self._filler.outline.references[index] if self._filler.outline else None
        matched = report is not None and report.problem is None
        # The first matches are kept, so that the view does not jump with every fill.
        if self._link is None or (matched and not self._matched):
            self._link = link_between(target.size, reference.size, report)
            self._matched = matched
            self._lead_reference()

    def _lead_reference(self) -> None:
        if self._link is not None:
            leader, view = self.target, self.reference.view
            view = view.fitted() if leader.fitted else following(view, leader.view, self._link)
            self.reference.show_view(view, fitted=leader.fitted)

    def _lead_target(self) -> None:
        if self._link is not None:
            back = cv2.invertAffineTransform(self._link)
            self.target.show_view(following(self.target.view, self.reference.view, back))

"""In swap mode: this spot as each reference shows it, to choose from."""

from functools import partial

from PySide6.QtWidgets import QWidget

from twinfill_editor.context import AppContext
from twinfill_editor.panels.strip import Strip, StripChoice
from twinfill_editor.widgets.wording import match_summary


class SwapStrip(Strip):
    def __init__(self, over: QWidget, context: AppContext) -> None:
        super().__init__(over, context, "This spot in every reference")

    def choices(self) -> list[StripChoice]:
        summary, preview = self._result.summary, self._result.preview
        if not (summary and preview and self._session.state.job.swap and self._result.steered):
            return []
        taken, choices = max(preview.shares, key=preview.shares.__getitem__), []
        for index, report in enumerate(summary.references):
            name = next((each.name for each in summary.proposals if each.reference == index), None)
            thumbnail = self._result.thumbnails.get(name or "")
            title, tip = (
                f"{index + 1} · {report.name if name else 'no match'}",
                f"{report.name}: {match_summary(report)}",
            )
            choose = partial(self._take, name) if name else None
            choices.append(StripChoice(title, tip, thumbnail.image if thumbnail else None, choose, name == taken))
        return choices

    def _take(self, name: str) -> None:
        self._session.steer("Choose Swap", self._session.state.steering.soloed(name))
        self._session.set_view(chosen=name)

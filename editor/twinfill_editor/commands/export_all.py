"""Exporting every finished photo of a folder, each from its saved project."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from twinfill.errors import InputError
from twinfill.photo import check_not_input
from twinfill_editor.commands.exporting import WRITABLE_SUFFIXES
from twinfill_editor.context import AppContext
from twinfill_editor.model.shoot import project_of
from twinfill_editor.model.tasks import Lane
from twinfill_editor.widgets.dialogs import show_modally, unused_name
from twinfill_editor.widgets.export_dialog import ExportDialog
from twinfill_editor.worker.channel import EngineError, TaskContext
from twinfill_editor.worker.service import Service

KEEP_BOTH = "Keep Both"


def export_finished(context: AppContext) -> None:
    session, dialogs, photos = context.session, context.dialogs, context.shoot.finished
    if not photos:
        session.notify("No photo in this folder is finished yet.")
        return
    dialog = ExportDialog(dialogs.window, session.settings, None)
    if not show_modally(dialog):
        return
    options, suffixes = dialog.options(), dialog.suffixes()
    folder = dialogs.folder(f"Export {len(photos)} Photos To")
    if folder is None:
        return
    outputs = _outputs(photos, folder, suffixes)
    answer: str | None = KEEP_BOTH
    if taken := sum(map(os.path.lexists, outputs)):
        question = f"{taken} of these photos have been exported to {folder.name} before."
        answer = dialogs.ask("Replace Earlier Exports?", question, KEEP_BOTH, "Replace")
    if answer is None:
        return

    def export(task: TaskContext) -> tuple[list[str], list[str]]:
        notes, problems = [], []
        for done, (photo, output) in enumerate(zip(photos, outputs, strict=True)):
            task.progress(f"Exporting {photo.name}", done / len(photos))
            output = unused_name(output) if answer == KEEP_BOTH else output
            try:
                check_not_input(output, photos)
                notes += session.request(Service.export_project, project_of(photo), output, options)(task)
            except (InputError, EngineError) as error:
                problems.append(f"{photo.name}: {error}")
        return list(dict.fromkeys(notes)), problems

    def exported(outcome: tuple[list[str], list[str]]) -> None:
        notes, problems = outcome
        count = f"Exported {len(photos) - len(problems)} of {len(photos)} finished photos to {folder.name}."
        (session.complain if problems else session.notify)("\n".join([count, *problems, *notes]))

    session.run(Lane.FILES, "Exporting", export, exported).cancellable = True


def _outputs(photos: Sequence[Path], folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """Photos that differ only in their suffix, as a RAW file and its JPEG do, keep it in their names."""
    stems = Counter(photo.stem.casefold() for photo in photos)
    outputs = []
    for photo in photos:
        own = photo.suffix if photo.suffix.lower() in WRITABLE_SUFFIXES else ".tif"
        stem = photo.stem if stems[photo.stem.casefold()] == 1 else f"{photo.stem}-{photo.suffix[1:]}"
        outputs.append(folder / f"{stem}-filled{suffixes[0] if suffixes else own}")
    return outputs

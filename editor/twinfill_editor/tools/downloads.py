"""Asking before the pretrained models are downloaded, and downloading them."""

from collections.abc import Callable

from twinfill.networks.pretrained import MODELS
from twinfill_editor.model.session import Session
from twinfill_editor.model.tasks import Lane, Task
from twinfill_editor.widgets.dialogs import Dialogs
from twinfill_editor.worker.service import Service

ASKED_SETTING = "asked_for_models"
CONSENT = "\n".join(
    [
        "Twinfill uses these models from huggingface.co:\n",
        *(f"• {spec.title} ({spec.megabytes} MB), to {spec.purpose}" for spec in MODELS),
        "\nDownload them now? They are fetched only once, and your photos never leave this computer.",
    ]
)


class Downloads:
    def __init__(self, session: Session, dialogs: Dialogs) -> None:
        self._session, self._dialogs = session, dialogs
        self._asking = False
        self._download: Task | None = None

    def offer(self, then: Callable[[], object] = lambda: None) -> None:
        """For work that cannot go on without a model."""
        session = self._session
        if self._download in session.tasks.running:
            session.notify("The models are still being downloaded.")
            return
        if self._asking:
            return
        self._asking = True
        answer = self._dialogs.ask("Download the Models?", CONSENT, "Download", "Choose a Folder…", cancel="Not Now")
        self._asking = False
        session.settings.setValue(ASKED_SETTING, True)
        if answer == "Download":
            download = session.request(Service.download, session.config)
            self._download = session.run(
                Lane.ENGINE, "Downloading", download, lambda _: session.use_models(session.config.models, then)
            )
        elif answer is not None:
            self.choose_folder(then)

    def choose_folder(self, then: Callable[[], object] = lambda: None) -> None:
        if folder := self._dialogs.folder("Choose the Models' Folder"):
            self._session.use_models(str(folder), then)

    def use_usual_folder(self) -> None:
        self._session.use_models(None)

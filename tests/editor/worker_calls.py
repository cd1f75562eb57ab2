"""For the engine's process to import, without Qt."""

import logging

from twinfill_editor.worker.service import Service


class EngineInThisProcess(Service):
    """For a test that replaces the models."""

    pid = None


def leave_the_gpu(service, task):
    logging.getLogger("twinfill.networks").warning("%s failed on the GPU.", "SAM 2")

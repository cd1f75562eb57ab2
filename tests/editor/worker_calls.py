"""For the engine's process to import, without Qt."""

import gc
import logging

from twinfill_editor.worker.service import Service

_fills = {}


class EngineInThisProcess(Service):
    """For a test that replaces the models."""

    pid = None


def reuse_the_next_fill(service, task):
    """Some forty tests begin with one and the same fill. The engine makes it for the first of them."""

    def fill(task, config, job, follows):
        del service._fill  # Only this once.
        key = job.hole.box, *(shot.photo.pixels.tobytes() for shot in (job.target, *job.references))
        if key not in _fills:
            _fills[key] = service._fill(task, config, job)
        return _fills[key]

    service._fill = fill
    gc.freeze()  # As after the warm-up that tests do without.


def leave_the_gpu(service, task):
    logging.getLogger("twinfill.networks").warning("%s failed on the GPU.", "SAM 2")

"""For the engine's process to import, without Qt."""

import logging


def leave_the_gpu(service, task):
    logging.getLogger("twinfill.networks").warning("%s failed on the GPU.", "SAM 2")

"""The first step of training: solve each scene once, and store what the loop needs."""

import multiprocessing
import sys
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.numpy import save_file
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from twinfill.errors import InputError
from twinfill.imaging.boxes import Image
from twinfill.training.scenes import Scene

Solver = Callable[[list[Image], np.random.Generator], Iterable[dict[str, np.ndarray]]]


def prepare(scenes: list[Scene], solver: Solver, folder: Path, seed: int) -> None:
    """Store each scene's samples under `folder`/train or /validation. Scenes that are already done are skipped."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(torch.get_num_threads(), context, initializer=_use_one_core) as pool:
        work = pool.map(partial(_store_samples, solver=solver, folder=folder, seed=seed), scenes)
        for problem in tqdm(work, f"Preparing {folder.name}", len(scenes), unit="scene", disable=None):
            if problem:
                tqdm.write(f"Left out {problem}", sys.stderr)


def _use_one_core() -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    threadpool_limits(1)


def _store_samples(scene: Scene, solver: Solver, folder: Path, seed: int) -> str | None:
    code = zlib.crc32(scene.name.encode())
    done = folder / scene.split / f"{code:08x}.done"
    if done.exists():
        return None
    done.parent.mkdir(parents=True, exist_ok=True)
    try:
        photos = scene.photos()
    except InputError as error:
        return str(error)
    for number, arrays in enumerate(solver(photos, np.random.default_rng([seed, code]))):
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        save_file(contiguous, done.with_name(f"{code:08x}-{number}.safetensors"))
    done.touch()
    return None

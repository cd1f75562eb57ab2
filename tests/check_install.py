"""Install a wheel or a git address outside the checkout, fill from the command line, and open the demo.

python tests/check_install.py TORCH_REQUIREMENT WHEEL_OR_ADDRESS
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

USE = """
import importlib.metadata
from pathlib import Path
from PySide6.QtCore import QTimer
import twinfill_resources as resources
from twinfill.cli import main
from twinfill.photo import read_photo

names = {file.parts[0] for file in importlib.metadata.files("twinfill")} - {".."}
assert all(name.startswith("twinfill") for name in names), names

photos = [resources.SAMPLE_TARGET, "--mask", resources.SAMPLE_HOLE, "--ref", resources.SAMPLE_REFERENCE]
assert main(["fill", *map(str, photos), "-o", "filled.png"]) == 0
truth = read_photo(resources.SAMPLE_TRUTH).pixels.astype(float)
paths = resources.SAMPLE_TARGET, Path("filled.png")
before, after = (((read_photo(path).pixels - truth) ** 2).mean() for path in paths)
assert after < before / 10, (before, after)

from twinfill_editor.app import prepare_application
application, titles = prepare_application(), []
QTimer.singleShot(8000, lambda: titles.extend(widget.windowTitle() for widget in application.topLevelWidgets()))
QTimer.singleShot(8100, lambda: application.exit(0))
assert main(["demo"]) == 0
assert any(resources.SAMPLE_TARGET.stem in title for title in titles), titles
"""


def check_install(torch, source):
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        python = Path(folder, "Scripts" if os.name == "nt" else "bin", "python")
        for requirement in (torch.split(), [source]):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *requirement], check=True)
        private = {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": folder, "XDG_DATA_HOME": folder}
        subprocess.run([python, "-c", USE], check=True, cwd=folder, env=os.environ | private)
    print(f"{source} installs, fills and opens the demo")


if __name__ == "__main__":
    check_install(*sys.argv[1:])

"""Install each wheel or git address outside the checkout, fill from the command line, and open the demo.

python tests/check_install.py TORCH_REQUIREMENT WHEEL_OR_ADDRESS...
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

USE = """
import importlib.metadata
import shutil, sysconfig
from pathlib import Path
from PySide6.QtCore import QTimer
import twinfill_resources as resources
from twinfill.cli import main
from twinfill.photo import read_photo

names = {file.parts[0] for file in importlib.metadata.files("twinfill")} - {".."}
assert all(name.startswith("twinfill") for name in names), names
assert shutil.which("twinfill-editor", path=sysconfig.get_path("scripts"))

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


def check_install(torch, *sources):
    """They take turns in one environment, so that the dependencies are installed once."""
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        python = Path(folder, "Scripts" if os.name == "nt" else "bin", "python")
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

        def run(*arguments):
            with tempfile.TemporaryDirectory() as home:
                private = {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home}
                subprocess.run([python, *arguments], check=True, cwd=home, env=environment | private)

        run("-m", "pip", "install", "--quiet", *torch.split())
        for source in sources:
            run("-m", "pip", "install", "--quiet", Path(source).resolve() if Path(source).exists() else source)
            run("-c", USE)
            run("-m", "pip", "uninstall", "--quiet", "--yes", "twinfill")
            print(f"{source} installs, fills and opens the demo")


if __name__ == "__main__":
    check_install(*sys.argv[1:])

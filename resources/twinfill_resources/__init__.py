"""The icon, the desktop entry and the sample photos."""

from pathlib import Path

FOLDER = Path(__file__).parent
ICON = FOLDER / "twinfill.svg"
DESKTOP_ENTRY = FOLDER / "twinfill.desktop"
PROJECT_TYPE = FOLDER / "twinfill.xml"

SAMPLE_TARGET = FOLDER / "sample" / "target.png"
SAMPLE_REFERENCE = FOLDER / "sample" / "reference.png"
SAMPLE_HOLE = FOLDER / "sample" / "hole.png"
SAMPLE_TRUTH = FOLDER / "sample" / "truth.png"
"""The target before the cone was drawn into it."""
SAMPLE_CREDIT = "Sample photos: Middlebury 2014 stereo data set (Scharstein et al.), with a cone drawn in."

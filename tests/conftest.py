import os

import pytest
from hypothesis import settings

from twinfill.networks.pretrained import ModelStore

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _models():
    """Fetched before any test, so that none sees the line that announces a download."""
    ModelStore().fetch()

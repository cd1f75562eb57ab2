import pytest

from twinfill import Engine
from twinfill.networks.pretrained import ModelStore, Pretrained


@pytest.fixture
def offline(tmp_path):
    return Engine(models=Pretrained(ModelStore(tmp_path)))

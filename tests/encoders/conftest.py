import shutil
from pathlib import Path

import pytest

MODELS_DIRECTORY = Path(__file__).parent / "models"


@pytest.fixture
def copy_model(tmp_path):
    """Copies a tiny model of a family to a temporary directory, and returns that."""
    return lambda family="bert", name="model": shutil.copytree(
        MODELS_DIRECTORY / family, tmp_path / name
    )

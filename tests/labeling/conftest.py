import pytest

from askless.labeling.service import LabelingService


@pytest.fixture
def service(project):
    """A service without background threads: tests call `trainer.refill_queues` themselves."""
    return LabelingService(project)
